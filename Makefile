# `make run` and `make test` do all of their own set-up. They need Python 3.11 to 3.14 and Node 20+.

PYTHON ?= python3
BIN := .venv/bin
PAGE := gateway/static/index.html
NODE_MODULES := frontend/node_modules/.package-lock.json
PAGE_SOURCES := $(shell find frontend -name node_modules -prune -o -type f -print)
BY_FILE := --dist loadfile --no-loadscope-reorder
FAST := -m "not slow and not long"

.PHONY: run test-quick test test-slow test-long test-kubernetes lint hard-bot format schema lock dev

run: .venv/.run $(PAGE)
	@exec $(BIN)/copas serve $(ARGS)

test-quick: dev
	$(BIN)/pytest $(FAST) -n 2 --ignore tests/browser --without-ray $(ARGS)

test: dev
	$(MAKE) --no-print-directory -j 2 lint hard-bot
	$(BIN)/pytest $(FAST) -n 2 $(BY_FILE) $(ARGS)

# Three processes for two cores, since these tests spend much of their time waiting on timeouts.
test-slow: dev
	$(BIN)/pytest -m "slow and not long" -n 3 $(BY_FILE) $(ARGS)

# What CI has no time for, and the deployment checks at full size. They need root and 16 GB.
test-long: test-kubernetes
	$(BIN)/pytest -m long --ignore tests/kubernetes -n 2 $(BY_FILE)
	POWER_CUTS=20 $(BIN)/pytest -s tests/recovery/test_power_cuts.py
	$(BIN)/python -m tests.failover.measure
	$(BIN)/python -m tests.hosts.silent_node
	$(BIN)/python -m tests.hosts.chaos --kills 1000

# Three real nodes on this machine. docs/deployment-checks.md says what that needs.
test-kubernetes: dev
	$(BIN)/pytest -s -rs tests/kubernetes $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix frontend run check

# Fills Numba's cache on the core that the linters leave idle. Each test process would compile it.
hard-bot: .venv/.dev
	$(BIN)/python -c 'from engine.bots.hard.player import warm_up; warm_up()'

format: dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	npm --prefix frontend run format

# After a change to the protocol's models, a setting or a metric.
schema: .venv/.dev $(NODE_MODULES)
	$(BIN)/python -m gateway.schema > docs/protocol.schema.json
	$(BIN)/python -m gateway.manual docs
	npm --prefix frontend run types

# After a change to the dependencies in pyproject.toml.
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --extra dev -o requirements/dev.txt
	$(COMPILE) -c requirements/dev.txt -o requirements/run.txt

dev: .venv/.dev $(PAGE)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "Copas needs Python 3.11 to 3.14 (Ray has no build for a later one). Name one with: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run .venv/.dev: .venv/.%: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r $<
	$(BIN)/pip install --quiet --no-deps -e .
	@touch $@

$(NODE_MODULES): frontend/package-lock.json
	@node -e 'process.exit(+(parseInt(process.versions.node) < 20))' 2>/dev/null || \
		{ echo "Building the page needs Node.js 20 or later, with npm, on PATH."; exit 1; }
	npm --prefix frontend ci --no-audit --no-fund

$(PAGE): $(NODE_MODULES) $(PAGE_SOURCES)
	npm --prefix frontend run build

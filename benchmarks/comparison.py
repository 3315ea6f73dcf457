"""How often `--max-regression 20` fails an unchanged server, and one whose saves are delayed."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from itertools import permutations, product

from benchmarks.bench import Bench, Figures
from copas.loadtest import baseline
from copas.loadtest.results import Report

_FLAGS = "--mode players --rooms 30 --pace 0.2 --warm-up 1 --repeat 3 --json -"
_DELAY_MS = 3


async def comparison(bench: Bench) -> Figures:
    """Each test is compared with each of the others, as a whole and by its first run alone."""
    unchanged = await _tests(bench, 7)
    delayed = await _tests(replace(bench, sync_ms=_DELAY_MS), 2)
    figures = {}
    for name, runs in (("one run", 1), ("three runs", 3)):
        figures[name] = {
            "unchanged": _failures(permutations(unchanged, 2), runs),
            "delayed": _failures(product(delayed, unchanged), runs),
        }
    return figures


async def _tests(bench: Bench, count: int) -> list[Report]:
    async with bench.server(packed=True) as (target, _):
        command = [sys.executable, "-m", "copas", "loadtest", "--url", target.url, *_FLAGS.split()]
        command += ["--seconds", str(bench.seconds / 3)]
        variables = os.environ | {"COPAS_OPERATOR_TOKEN": target.operator_token or ""}

        def test() -> Report:
            done = subprocess.run(command, env=variables, capture_output=True, check=True)
            return Report.from_json(done.stdout)

        return [await asyncio.to_thread(test) for _ in range(count)]


def _failures(pairs: Iterable[tuple[Report, Report]], runs: int) -> Figures:
    failed = []
    for now, before in map(deepcopy, pairs):
        now.runs, before.runs = now.runs[:runs], before.runs[:runs]
        baseline.compare(now, before, {"": 20})
        failed.append(list(now.result.exceeded))
    names = {name for each in failed for name in each}
    by_figure = {name: sum(name in each for each in failed) for name in sorted(names)}
    return {"failed": sum(map(bool, failed)), "of": len(failed), **by_figure}

# One image runs every part: the Ray head, the room workers and the gateways.
# From the repository's root: docker build -f deploy/Dockerfile -t copas:0.2.0 .

# For a mirror of these, use --build-arg. Both Python images must have the same Python.
ARG NODE_IMAGE=node:22-bookworm-slim
ARG BUILD_IMAGE=python:3.11-bookworm
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM $NODE_IMAGE AS node

FROM $BUILD_IMAGE AS build
# Building the wheel builds the page.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY requirements/run.txt requirements/
RUN python -m venv /opt/copas && /opt/copas/bin/pip install --no-cache-dir --no-compile -r requirements/run.txt
COPY . .
# Only for sources with no .git folder, such as a worktree: --build-arg COPAS_COMMIT=...
ARG COPAS_COMMIT=
# Bytecode that goes by hash. Some builders round files' times, which would make half of it stale:
# on a read-only root, each actor would then compile its own, and keep 25 MB more.
RUN /opt/copas/bin/pip install --no-cache-dir --no-compile --no-deps . \
 && python -m compileall -q -f -j 0 --invalidation-mode checked-hash /opt/copas/lib

FROM $BASE_IMAGE
# The base image has no bytecode.
RUN python -m compileall -q -f --invalidation-mode checked-hash -x '/(test|tests|lib2to3|site-packages)/' \
      "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
 && useradd --uid 10001 --user-group --create-home copas \
 && install -d -o copas -g copas /data \
 # Without this file Ray asks cloud metadata addresses where it runs, even with statistics off.
 && echo '{}' > /home/copas/ray_bootstrap_config.yaml
COPY --from=build /opt/copas /opt/copas
# The root is read-only, and the hard bot needs somewhere to keep its compiled code.
ENV PATH=/opt/copas/bin:$PATH \
    HOME=/home/copas \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/tmp/numba \
    COPAS_HOST=0.0.0.0 \
    COPAS_DATA_DIR=/data
USER 10001:10001
WORKDIR /home/copas
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["copas", "serve"]

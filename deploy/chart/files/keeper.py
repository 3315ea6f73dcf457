"""The command of the head pod's autoscaler container: `python keeper.py NAMESPACE CLUSTER`.

It runs Ray's autoscaler, and starts it again when it exits, because KubeRay forbids that pod's
containers to restart. It also keeps two numbers in step with the workers that the autoscaler wants:

- Their disruption budget lets one go at a time.
- `maxReplicas` falls to the chart's `workers.max` only as fast as they do.

And it evicts a gateway whose node has gone silent. Kubernetes would send players there for a minute
more. The gateways' disruption budget allows one at a time, in case it is the head that is cut off.

The chart carries this file in a ConfigMap, so that it runs in the image of any release.
"""

import itertools
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

ACCOUNT = Path(os.environ.get("KEEPER_ACCOUNT", "/var/run/secrets/kubernetes.io/serviceaccount"))
PAUSE_SECONDS = 1
SILENT_SECONDS = 3.5  # Three tries of TCP's. The kernel answers, however busy the gateway is.


def ask(path: str, method: str = "GET", body: object = None) -> Any:
    server = HTTPSConnection(
        os.environ["KUBERNETES_SERVICE_HOST"],
        int(os.environ["KUBERNETES_SERVICE_PORT_HTTPS"]),
        timeout=10,
        context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt"),
    )
    headers = {
        "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",  # The kubelet renews it.
        "Content-Type": "application/json-patch+json" if method == "PATCH" else "application/json",
    }
    try:
        server.request(method, path, json.dumps(body) if body else None, headers)
        answer = server.getresponse()
        if answer.status >= 300:
            raise HTTPException(f"{answer.status} for {path}: {answer.read().decode()}")
        return json.load(answer)
    finally:
        server.close()


def keep_in_step(namespace: str, name: str) -> None:
    ray = f"/apis/ray.io/v1/namespaces/{namespace}/rayclusters/{name}"
    cluster = ask(ray)
    workers = cluster["spec"]["workerGroupSpecs"][0]
    wanted = workers["replicas"]

    most = max(wanted, int(cluster["metadata"]["annotations"]["copas/max-workers"]))
    if workers["maxReplicas"] != most:
        group = "/spec/workerGroupSpecs/0"
        unchanged = {"op": "test", "path": f"{group}/replicas", "value": wanted}
        ask(ray, "PATCH", [unchanged, {"op": "add", "path": f"{group}/maxReplicas", "value": most}])

    budget = f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets/{name}-worker"
    least = max(0, wanted - 1)
    if ask(budget)["spec"]["minAvailable"] != least:
        ask(budget, "PATCH", [{"op": "add", "path": "/spec/minAvailable", "value": least}])


def is_silent(pod: Any) -> bool:
    try:
        socket.create_connection((pod["status"]["podIP"], 8000), SILENT_SECONDS).close()
    except OSError as error:
        return not isinstance(error, ConnectionRefusedError)  # Its kubelet sees to that.
    return False


def is_serving(pod: Any) -> bool:
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


def evict_silent_gateways(namespace: str, name: str) -> None:
    pods = f"/api/v1/namespaces/{namespace}/pods"
    # From the API server's cache.
    found = ask(f"{pods}?labelSelector=app.kubernetes.io/component=gateway&resourceVersion=0")
    ours = [pod for pod in found["items"] if cluster_of(pod) == name and is_serving(pod)]
    with ThreadPoolExecutor(32) as pool:
        silent = list(itertools.compress(ours, pool.map(is_silent, ours)))
    for gateway in (pod["metadata"]["name"] for pod in silent):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": gateway}}
        ask(f"{pods}/{gateway}/eviction", "POST", eviction)
        print(f"The gateway {gateway} cannot be reached, and is evicted")


def cluster_of(pod: Any) -> str:
    labels = pod["metadata"]["labels"]
    return f"{labels.get('app.kubernetes.io/instance')}-{labels.get('copas/cluster')}"


def main(namespace: str, name: str, *flags: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # A container's first process ignores it.
    command = ["ray", "kuberay-autoscaler", "--cluster-namespace", namespace]
    command += ["--cluster-name", name, *flags]
    while True:
        autoscaler = subprocess.Popen(command)
        try:
            while autoscaler.poll() is None:
                for duty in (keep_in_step, evict_silent_gateways):
                    try:
                        duty(namespace, name)
                    except Exception as error:  # Nothing would start this process again.
                        print(f"The keeper will try again: {error!r}")
                time.sleep(PAUSE_SECONDS)
        finally:
            autoscaler.kill()
        print(f"Ray's autoscaler exited with status {autoscaler.returncode}, and starts again")
        time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Takes the place of `ray start` in a local pod: `python -m tests.deploy.ray_start FLAGS`.

`ray start` adds no node to a cluster that is kept on loopback, and `ray.cluster_utils` does. So
Ray's own parser reads the flags, and the head's process starts each node with that pod's variables
and log. The node's pids are left in the pod's folder.
"""

import json
import os
import signal
import sys
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

import psutil
from ray.cluster_utils import Cluster
from ray.scripts.scripts import start

from tests.servers.supervisor import add_node

_ARGUMENTS = {
    "include_dashboard": "include_dashboard",
    "include_log_monitor": "include_log_monitor",
    "memory": "memory",
    "no_monitor": "no_monitor",
    "node_manager_port": "node_manager_port",
    "num_cpus": "num_cpus",
    "object_store_memory": "object_store_memory",
    "port": "gcs_server_port",
}
# RAY_USAGE_STATS_ENABLED=0 does what the last of these does.
_NOT_OF_THE_NODE = {"address", "block", "head", "disable_usage_stats"}


def main() -> None:
    context = start.make_context("start", sys.argv[1:])
    flags = {
        name: value
        for name, value in context.params.items()
        if context.get_parameter_source(name).name == "COMMANDLINE"
    }
    node = {"resources": json.loads(flags.pop("resources", "{}"))}
    node |= {_ARGUMENTS[name]: flags[name] for name in flags.keys() - _NOT_OF_THE_NODE}
    port = flags["port"] if flags.get("head") else flags["address"].rpartition(":")[2]
    door = str(Path(os.environ["RAY_TMPDIR"], f"head-{port}"))
    if flags.get("head"):
        _keep_cluster(door, node)
    else:
        _join(door, node, block=flags.get("block", False))


def _keep_cluster(door: str, head: dict[str, Any]) -> None:
    cluster = Cluster(shutdown_at_exit=False)
    Path(door).unlink(missing_ok=True)  # A killed head's.
    with Listener(door, backlog=16) as listener:
        cluster.add_node(**head)
        while True:
            with listener.accept() as pod:
                options, env = pod.recv()
                os.environ.clear()
                os.environ.update(env)
                folder = Path(env["POD_FOLDER"])
                with (folder / "log").open("ab") as log:
                    os.dup2(log.fileno(), 1)
                    os.dup2(log.fileno(), 2)
                node = add_node(cluster, **options)
                pids = [info.process.pid for some in node.all_processes.values() for info in some]
                pod.send(pids)


def _join(door: str, node: dict[str, Any], *, block: bool) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    with Client(door) as head:
        head.send((node, dict(os.environ)))
        pids = head.recv()
    Path(os.environ["POD_FOLDER"], "pids").write_text(" ".join(map(str, pids)))
    if block:
        daemons = [psutil.Process(pid) for pid in pids]
        signal.sigwait({signal.SIGTERM})
        for daemon in daemons:
            daemon.terminate()
        psutil.wait_procs(daemons, timeout=2)


if __name__ == "__main__":
    main()

"""Makes a Ray that Copas starts run only the processes that Copas needs.

`ray.init` has no option for any of this, so it leans on Ray's insides, and `pyproject.toml` caps
Ray's version. Each process that is left out is a Python of about 50 MB.
"""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any

# A raylet insists on two agents, and dies with them. This one waits until the raylet's pipe closes,
# ignores the raylet's further arguments, and needs nothing on PATH.
_IDLE_AGENT = "/bin/sh -c 'read line'"
_RAYLET_FLAGS = {
    "--dashboard_agent_command": _IDLE_AGENT,
    "--runtime_env_agent_command": _IDLE_AGENT,
    # With any real port, the raylet and the head would each log that no exporter answers there.
    "--metrics-agent-port": "-1",
    # With a port of 0, it would wait for the agents to choose one.
    "--metrics_export_port": "1",
    "--dashboard_agent_listen_port": "1",
    "--runtime_env_agent_port": "1",
}
_WORKER_SCRIPT = Path(__file__).with_name("worker.py")


def trim_ray() -> None:
    """Call it once, before Ray is started."""
    from ray._common import utils
    from ray._private import node, services

    start_process = services.start_ray_process

    def start_trimmed(command: list[str], kind: str, **options: Any) -> Any:
        return start_process(_trim(command) if kind == "raylet" else command, kind, **options)

    def leave_out(*_: object, **__: object) -> None:
        pass

    os.environ["RAY_enable_pipe_based_agent_to_parent_health_check"] = "1"  # noqa: SIM112
    services.start_ray_process = start_trimmed  # type: ignore[assignment]
    # A signal for the server's whole group would end Ray under a gateway that is still using it.
    services.ConsolePopen = partial(services.ConsolePopen, process_group=0)  # type: ignore[assignment, misc]
    utils.try_make_directory_shared = leave_out  # It would let anyone write to Ray's folders.
    node.Node.start_monitor = leave_out  # type: ignore[method-assign]  # The autoscaler's.
    node.Node.start_api_server = leave_out  # type: ignore[method-assign]  # The dashboard's.


def _trim(raylet: list[str]) -> list[str]:
    flags = dict(_RAYLET_FLAGS)
    for flag, _, value in (argument.partition("=") for argument in raylet):
        if flag == "--python_worker_command":
            python, _setup, *worker = shlex.split(value)
            options = [worker.pop(0)] if worker[0].startswith("-") else []  # Such as -s.
            flags[flag] = shlex.join([python, *options, str(_WORKER_SCRIPT), *worker])
    kept = [argument for argument in raylet if argument.partition("=")[0] not in flags]
    return kept + [f"{flag}={value}" for flag, value in flags.items()]

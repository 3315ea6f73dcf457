"""Whoever the embedded Ray lets in can run code as the server's user, so it must want its token."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from cluster.ray_internals.environment import ray_environment
from tests.servers.gateway import Gateway

CLIENT = """
import os, sys, ray
try:
    ray.init(address=sys.argv[1])
    print("let in", flush=True)
except Exception as error:
    print(type(error).__name__, flush=True)
os._exit(0)
"""


@pytest.mark.slow
def test_the_embedded_ray_lets_in_only_a_client_with_its_token(tmp_path: Path) -> None:
    # As in the shell of someone who also works with an open cluster.
    with Gateway(tmp_path / "data", env={"RAY_AUTH_MODE": "disabled"}) as server:
        [raylet] = [process for process in server.processes() if process.name() == "raylet"]
        [address] = [word[14:] for word in raylet.cmdline() if word[:14] == "--gcs-address="]

        def answer(**variables: str) -> str:
            env = {name: text for name, text in os.environ.items() if name[:8] != "RAY_AUTH"}
            env |= ray_environment(tmp_path / "stranger") | variables
            command = [sys.executable, "-c", CLIENT, address]
            return subprocess.check_output(command, env=env, text=True).splitlines()[-1]

        assert answer(RAY_AUTH_MODE="disabled") == "AuthenticationError"
        assert answer(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="0" * 64) == "AuthenticationError"
        token = server.data_dir / "home/.ray/auth_token"
        assert answer(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token.read_text()) == "let in"
    assert stat.S_IMODE(token.stat().st_mode) == 0o600

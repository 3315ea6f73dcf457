"""Ports for servers that must be told theirs."""

import random
import socket
from contextlib import ExitStack, suppress

_claims: list[socket.socket] = []


def free_port() -> int:
    """It stays free until it is used: the system hands out only higher ports, and a socket that is
    named after it keeps other test processes away."""
    for port in random.sample(range(20_000, 32_768), 1_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)), ExitStack() as failing:
            claim = failing.enter_context(socket.socket(socket.AF_UNIX))
            claim.bind(f"\0copas-test-port-{port}")
            failing.pop_all()
            _claims.append(claim)
            return port
    raise OSError("No port is free.")

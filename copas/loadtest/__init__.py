"""Loads a server with rooms, and reports latency, throughput, CPU and memory.

Without --url it starts its own server. The exit status is 0 if every threshold was met, 1 if one
was not, and 2 if the test could not run.
"""

from copas.loadtest.command import run
from copas.loadtest.flags import add_arguments

__all__ = ["add_arguments", "run"]

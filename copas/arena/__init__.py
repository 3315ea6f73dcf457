"""Compare two bots on the same deals, with the luck of the cards taken out.

A bot is random, easy, medium, hard, FILE.py:FUNCTION, or exec:COMMAND, an outside program that
reads and writes lines of JSON (see docs/bots.md). Each deal is played several times, so that both
bots hold every hand equally often. Ctrl-C reports the deals that are finished.
"""

from copas.arena.command import add_arguments, run

__all__ = ["add_arguments", "run"]

"""The counters of a load test, which are kept apart so that other rooms do not add to them.

A bot-only room whose name begins with "Load test " also counts under that name. Only an operator
can make such a room, so no visitor can fill the store with counters.
"""

from collections import defaultdict
from collections.abc import Mapping

from engine.room.state import Options

NAME_PREFIX = "Load test "
_SEPARATOR = "|"


def prefix_of(options: Options) -> str:
    """What goes before the name of this room's own counters. Empty if it has none."""
    apart = options.bot_only and options.name.startswith(NAME_PREFIX)
    return options.name + _SEPARATOR if apart else ""


def split(counters: Mapping[str, int]) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """The cluster's counters, and those of each load test by its name."""
    tests: dict[str, dict[str, int]] = defaultdict(dict)
    for key, count in counters.items():
        test, _, name = key.rpartition(_SEPARATOR)
        tests[test][name] = count
    return tests.pop("", {}), dict(tests)


def finished(before: Mapping[str, int], now: Mapping[str, int]) -> list[str]:
    """The counters of the tests that have counted nothing between two readings."""
    earlier, later = split(before)[1], split(now)[1]
    over = (test for test in later if later[test] == earlier.get(test))
    return [test + _SEPARATOR + name for test in over for name in later[test]]

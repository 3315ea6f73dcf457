"""What an actor has counted since it last renewed its lease, which adds it to the store's counters.

A load test's rooms also count under the test's own name, and only this file knows of that.
"""

from collections import Counter
from collections.abc import Iterable

from cluster.protocol import load_tests
from engine.room.room import Room


class Counts(Counter[str]):
    def __init__(self) -> None:
        super().__init__()
        self._moves_due: list[tuple[Room, int, int]] = []
        self._put_off: dict[str, int] = {}

    def add(self, room: Room, name: str, count: int = 1) -> None:
        self[name] += count
        if test := load_tests.prefix_of(room.options):
            self[test + name] += count

    def note_outage(self, room: Room) -> None:
        """A load test's next move stays late by all the time that was lost."""
        if load_tests.prefix_of(room.options) and (due := room.deadline()) is not None:
            self._put_off.setdefault(room.code, due)

    def note_timer(self, room: Room, due: int, moves: int) -> None:
        due = self._put_off.pop(room.code, due)
        if moves:
            self._moves_due.append((room, due, moves))

    def note_save(self, began: int, now: int) -> None:
        self[f"save_ms:{_two_digits(now - began)}"] += 1
        for room, due, moves in self._moves_due:
            self.add(room, f"late_ms:{_two_digits(now - due)}", moves)
        self._moves_due.clear()

    def forget(self, room: Room) -> None:
        self._put_off.pop(room.code, None)


def with_the_save(moves: Iterable[tuple[Room, int]]) -> Counter[str]:
    """Moves are counted in the write that saves them. The store itself counts them all."""
    apart = Counter[str]()
    for room, count in moves:
        if count and (test := load_tests.prefix_of(room.options)):
            apart[test + "moves"] += count
    return apart


def _two_digits(ms: int) -> int:
    """Rounded up to two significant digits, which keeps the number of counters small."""
    step: int = 10 ** max(0, len(str(ms)) - 2)
    return -(-ms // step) * step

"""How hard the cluster is pressed, by how late its moves are and how full its memory is. No Ray.

There are two degrees. A *strained* node starts no more processes, which leaves what it has for
rooms that share. A cluster with a cause for *refusal* opens no more rooms.
"""

import math
from collections import Counter, deque
from collections.abc import Collection, Mapping

from cluster.protocol.reports import Memory

LATE_MS = 60
LATE_SECONDS = 15
# These are past sooner and for longer, so processes stop starting before rooms are refused.
SLOW_MS = 40
SLOW_SECONDS = 30
# Of all the moves in those seconds. A hiccup of half a second stays under it.
_SHARE = 0.05
# With so few rooms, lateness has some other cause, and turning people away would not cure it.
FEW_ROOMS_A_CORE = 50
# Opening a room costs as much as many moves, so after a late spell the door opens by degrees.
_FIRST_ROOMS_A_CORE = 2
_GROWTH_A_SECOND = 1.1
_WIDE_OPEN = 1000

_RAY_KILLS_AT = 0.95
_LEAST_FREE_BYTES = 100 * 10**6
_KEPT_FOR_SHARING_BYTES = 800 * 10**6
_KEPT_FOR_SHARING_SHARE = 1 / 3
_MOST_RESERVED_SHARE = 0.25
"""A small node starts fewer thinkers instead."""


class Pressure:
    def __init__(self) -> None:
        self.memory: dict[str, Memory] = {}
        """By node."""
        self.reserved_bytes = 0
        """For thinkers that have yet to start, on any of the nodes."""
        self._moves: Counter[int] = Counter()
        self._readings: deque[Counter[int]] = deque(maxlen=SLOW_SECONDS)
        self._slow = self._late = False
        self._rooms_a_second = self._rooms_left = math.inf

    def note_moves(self, lateness: Mapping[int, int]) -> None:
        """How many moves took each number of milliseconds."""
        self._moves.update(lateness)

    def note_new_rooms(self, count: int) -> None:
        self._rooms_left -= count

    def take_reading(self, rooms: int, cores: int) -> None:
        """Call it once a second."""
        self._readings.append(self._moves)
        self._moves = Counter()
        if rooms < FEW_ROOMS_A_CORE * cores:
            self._readings.clear()
            self._rooms_a_second = math.inf
        self._slow = self._many_past(SLOW_MS, SLOW_SECONDS)
        self._late = self._many_past(LATE_MS, LATE_SECONDS)
        rate = _FIRST_ROOMS_A_CORE * cores if self._late else self._rooms_a_second
        self._rooms_a_second = rate * _GROWTH_A_SECOND if rate < _WIDE_OPEN else math.inf
        self._rooms_left = min(0, self._rooms_left) + rate

    @property
    def out_of_memory(self) -> set[str]:
        return {
            node for node, memory in self.memory.items() if self._spare(memory) < _LEAST_FREE_BYTES
        }

    def has_free(self, node: str, size: int) -> bool:
        return node not in self.memory or _free(self.memory[node]) >= size + _LEAST_FREE_BYTES

    def strained(self, nodes: Collection[str]) -> set[str]:
        if self._slow:
            return set(nodes)
        return {
            node
            for node, memory in self.memory.items()
            if self._spare(memory)
            < min(_KEPT_FOR_SHARING_BYTES, _KEPT_FOR_SHARING_SHARE * memory.total)
        }

    def refusal(self, nodes: Collection[str]) -> str:
        """Why these nodes should take no new room, or nothing if they may."""
        if nodes and self.out_of_memory.issuperset(nodes):
            return "The server is nearly out of memory."
        if self._late or self._rooms_left <= 0:
            return "The server is so busy that moves are running late."
        return ""

    def _spare(self, memory: Memory) -> float:
        share = self.reserved_bytes / len(self.memory)
        return _free(memory) - min(share, _MOST_RESERVED_SHARE * memory.total)

    def _many_past(self, limit_ms: int, seconds: int) -> bool:
        readings = list(self._readings)[-seconds:]
        past = sum(count for moves in readings for ms, count in moves.items() if ms > limit_ms)
        return past > _SHARE * sum(moves.total() for moves in readings)


def _free(memory: Memory) -> float:
    return _RAY_KILLS_AT * memory.total - memory.used

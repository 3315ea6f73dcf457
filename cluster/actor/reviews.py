"""One room's reviews: how far each has got, who waits for it, and how often one may ask."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from cluster.actor.errands import Errand, Findings, Judge, Progress
from engine.coach import coaching
from engine.refusal import Refusal
from engine.room.room import Room

REVIEWS_A_MINUTE = 6
"""Those that were refused count too, since each read and replayed a round."""
# So did one that found the thinkers busy, but that is not the asker's fault. It has a looser limit,
# which the page stays under by asking every three seconds.
_BUSY_TRIES = 10
_BUSY_MS = 20_000
_BUSY = "The thinkers are busy or warming up. Try again soon."

ReviewReply: TypeAlias = Callable[[Findings | Refusal], None]
ReviewWatcher: TypeAlias = Callable[[Progress], None]


@dataclass(slots=True)
class _Review:
    findings: Findings | None = None
    so_far: Progress | None = None
    """Kept when the thinkers are busy, for the next asking to go on from."""
    waiting: list[tuple[ReviewReply, ReviewWatcher | None]] = field(default_factory=list)
    """Empty unless it is under way."""


class Reviews:
    def __init__(self, room: Room, send: Callable[[Errand], None]) -> None:
        self._room = room
        self._send = send
        self._match = room.match_number
        self._reviews: dict[tuple[str, int], _Review] = {}
        """By person and round, in that match."""
        self._reviewing: set[str] = set()
        self._reviewed: list[tuple[int, str]] = []
        """When, and for whom, in the last minute."""
        self._found_busy: list[tuple[int, str]] = []

    def ask(
        self, person: str, number: int, reply: ReviewReply, now: int, watcher: ReviewWatcher | None
    ) -> None:
        room = self._room
        totals = coaching.totals_before(room.match, number)
        if self._match != room.match_number:
            self._match, self._reviews = room.match_number, {}
        review = self._reviews.get((person, number)) or _Review()
        if review.findings:
            reply(review.findings)
            return
        if not review.waiting:
            lately = _count_since(now - 60_000, person, self._reviewed)
            if person in self._reviewing or lately >= REVIEWS_A_MINUTE:
                raise Refusal("rate_limited", "Too many reviews. Wait a moment.")
            if _count_since(now - _BUSY_MS, person, self._found_busy) >= _BUSY_TRIES:
                raise Refusal("busy", _BUSY)
            self._reviews[person, number] = review
            self._reviewing.add(person)
            errand = partial(
                Judge,
                room.code,
                room.match_number,
                number,
                person,
                totals,
                target=room.match.target,
            )
            self._go_on(review, person, errand)
        review.waiting.append((reply, watcher))

    def _go_on(self, review: _Review, person: str, errand: Callable[..., Judge]) -> None:
        self._send(errand(partial(self._judged, review, person, errand), so_far=review.so_far))

    def _judged(
        self,
        review: _Review,
        person: str,
        errand: Callable[..., Judge],
        found: Findings | Progress | Refusal | None,
        now: int,
    ) -> None:
        if isinstance(found, Progress):
            review.so_far = found
            for watcher in filter(None, (watcher for _, watcher in review.waiting)):
                watcher(found)
            self._go_on(review, person, errand)
            return
        self._reviewing.remove(person)
        (self._found_busy if found is None else self._reviewed).append((now, person))
        if isinstance(found, Findings):
            review.findings, review.so_far = found, None
            self._room.counts["reviews"] += 1
        elif not review.so_far:
            self._reviews = {key: each for key, each in self._reviews.items() if each is not review}
        for reply, _ in review.waiting:
            reply(found or Refusal("busy", _BUSY))
        review.waiting.clear()


def _count_since(start: int, person: str, tries: list[tuple[int, str]]) -> int:
    """Also forgets everyone's earlier tries."""
    tries[:] = [(when, who) for when, who in tries if when > start]
    return sum(who == person for _, who in tries)

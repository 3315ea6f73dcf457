"""One room's hints and reviews: who waits for which, and those already worked out. Not saved."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from cluster.actor.errands import Choose, Cold, Compare, Errand, Findings, Judge, Progress
from engine import coaching
from engine.advice import Odds
from engine.bots import quick
from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.refusal import Refusal
from engine.room import Room
from engine.thinking import is_allowed, is_forced, patience_ms

REVIEWS_A_MINUTE = 6
"""Those that were refused count too, since each read and replayed a round."""
# So did one that found the thinkers busy, but that is not the asker's fault. It has a looser limit,
# which the page stays under by asking every three seconds.
_BUSY_TRIES = 10
_BUSY_MS = 20_000
_BUSY = "The thinkers are busy or warming up. Try again soon."

HintReply: TypeAlias = Callable[[coaching.Advice | Refusal], None]
ReviewReply: TypeAlias = Callable[[Findings | Refusal], None]
ReviewWatcher: TypeAlias = Callable[[Progress], None]


@dataclass(slots=True)
class _Hint:
    known: Knowledge
    advice: coaching.Advice | None = None
    waiting: list[tuple[str, HintReply]] = field(default_factory=list)


@dataclass(slots=True)
class _Review:
    findings: Findings | None = None
    so_far: Progress | None = None
    """Kept when the thinkers are busy, for the next asking to go on from."""
    waiting: list[tuple[ReviewReply, ReviewWatcher | None]] = field(default_factory=list)
    """Empty unless it is under way."""


class Coach:
    """A question is refused at once by raising, or else `reply` is called once, now or later."""

    def __init__(self, room: Room, send: Callable[[Errand], None]) -> None:
        self._room = room
        self._send = send
        self._hints: dict[int, _Hint] = {}
        """The latest of each seat."""
        self._match = room.match_number
        self._reviews: dict[tuple[str, int], _Review] = {}
        """By person and round, in that match."""
        self._reviewing: set[str] = set()
        self._reviewed: list[tuple[int, str]] = []
        """When, and for whom, in the last minute."""
        self._found_busy: list[tuple[int, str]] = []

    def hint(self, person: str, reply: HintReply) -> None:
        known = coaching.position_for_hint(self._room, person)
        hint = self._hints.get(known.seat)
        if hint is None or hint.known != known:
            hint = self._hints[known.seat] = _Hint(known)
            self._room.counts["hints"] += 1
            if is_forced(known):
                hint.advice = coaching.Advice(known, list(known.legal), "hard")
            else:
                done = partial(self._hinted, hint)
                self._send(Choose(known, patience_ms(known) / 1000, done, hint=True))
        hint.waiting.append((person, reply))
        if hint.advice:
            self._give(hint, hint.advice)

    def review(
        self,
        person: str,
        number: int,
        reply: ReviewReply,
        now: int,
        watcher: ReviewWatcher | None = None,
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

    def _hinted(self, hint: _Hint, cards: list[Card] | Cold | None, now: int) -> None:
        known, room = hint.known, self._room
        # A table with a hard bot has to wait for a thinker anyway. Any other is answered at once.
        waits = cards == Cold() and any(seat.bot == "hard" for seat in room.seating.seats)
        if waits and (left := room.warm_up_left(now)):
            done = partial(self._hinted, hint)
            self._send(Choose(known, left / 1000, done, patient=True, hint=True))
        elif not (isinstance(cards, list) and is_allowed(known, cards)):
            self._give(hint, coaching.Advice(known, quick.choose(known), "medium"))
        elif (advice := coaching.Advice(known, cards, "hard")).reason == "best_odds" and any(
            self._is_pending(hint, person) for person, _ in hint.waiting
        ):
            compared = partial(self._compared, hint, cards)
            self._send(Compare(known, cards, patience_ms(known) / 1000, compared))
        else:
            self._give(hint, advice)

    def _compared(self, hint: _Hint, cards: list[Card], odds: Odds | None, now: int) -> None:
        self._give(hint, coaching.Advice(hint.known, cards, "hard", odds))

    def _give(self, hint: _Hint, advice: coaching.Advice) -> None:
        hint.advice = advice
        for person, reply in hint.waiting:
            if pending := self._is_pending(hint, person):
                coaching.note_hint(self._room, person, advice)
            reply(advice if pending else Refusal("stale", "That decision is no longer pending."))
        hint.waiting.clear()

    def _is_pending(self, hint: _Hint, person: str) -> bool:
        try:
            return coaching.position_for_hint(self._room, person) == hint.known
        except Refusal:
            return False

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

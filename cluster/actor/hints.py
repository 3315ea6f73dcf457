"""One room's hints: who waits for which, and the latest that was worked out for each seat."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from cluster.actor.errands import Choose, Cold, Compare, Errand
from engine.bots import quick
from engine.bots.advice import Odds
from engine.bots.knowledge import Knowledge
from engine.cards import Card
from engine.coach import coaching
from engine.refusal import Refusal
from engine.room.room import Room
from engine.room.thinking import is_allowed, is_forced, patience_ms

HintReply: TypeAlias = Callable[[coaching.Advice | Refusal], None]


@dataclass(slots=True)
class _Hint:
    known: Knowledge
    advice: coaching.Advice | None = None
    waiting: list[tuple[str, HintReply]] = field(default_factory=list)


class Hints:
    def __init__(self, room: Room, send: Callable[[Errand], None]) -> None:
        self._room = room
        self._send = send
        self._hints: dict[int, _Hint] = {}
        """The latest of each seat."""

    def ask(self, person: str, reply: HintReply) -> None:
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

    def _hinted(self, hint: _Hint, cards: list[Card] | Cold | None, now: int) -> None:
        known, room = hint.known, self._room
        # A table with a hard bot has to wait for a thinker anyway. Any other is answered at once.
        waits = cards == Cold() and any(seat.bot == "hard" for seat in room.seating.seats)
        wanted = any(self._is_pending(hint, person) for person, _ in hint.waiting)
        if waits and (left := room.warm_up_left(now)):
            done = partial(self._hinted, hint)
            self._send(Choose(known, left / 1000, done, patient=True, hint=True))
        elif not (isinstance(cards, list) and is_allowed(known, cards)):
            self._give(hint, coaching.Advice(known, quick.choose(known), "medium"))
        elif (advice := coaching.Advice(known, cards, "hard")).reason == "best_odds" and wanted:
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

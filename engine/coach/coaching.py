"""Which positions a person may have a hint or a review of, and what a review then says.

A position is the `Knowledge` of the asker's own seat, so nothing worked out from it can tell
them more than they knew.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.bots.advice import AnyReason, Decision, Judgement, Odds, Outlook
from engine.bots.knowledge import Knowledge, knowledge_of
from engine.cards import SEATS, Card, Level, by_suit
from engine.coach.reasons import reason_for
from engine.coach.rules_of_thumb import explain
from engine.match import END_SCORE, Match
from engine.refusal import Refusal
from engine.room.room import Room
from engine.room.state import THE_PASS, FinishedRound, OwnMoves
from engine.room.thinking import is_forced
from engine.round import Round

DECISIONS_SHOWN = 3
HINTS_REMEMBERED = 4
"""For one decision."""


@dataclass(frozen=True, slots=True)
class Choice:
    known: Knowledge
    cards: list[Card]


@dataclass(frozen=True, slots=True)
class Advice(Choice):
    """A hint."""

    level: Level
    outlook: Outlook | None = None

    @property
    def reason(self) -> AnyReason:
        return reason_for(self.known, self.cards, self.outlook)

    @property
    def odds(self) -> Odds | None:
        """Only where no rule of thumb words them."""
        odds = self.outlook and self.outlook.odds
        return odds if odds and odds["of"] == self.reason else None

    @property
    def moon(self) -> float | None:
        """The chance of the moon that the reason speaks of."""
        if not self.outlook:
            return None
        chances = {"try_moon": self.outlook.own_moon, "risk_moon": self.outlook.others_moon}
        return chances.get(self.reason)


def position_for_hint(room: Room, person: str) -> Knowledge:
    seat = room.seating.own_seat(person)
    if not room.hints:
        raise Refusal("hints_off", "The host has not allowed hints.")
    if room.match.phase not in ("passing", "playing"):
        raise Refusal("wrong_phase", "No card is being passed or played now.")
    if room.match.current().duty(seat) is None:
        raise Refusal("not_your_turn", "Nothing is awaited from you now.")
    return knowledge_of(room.match, seat)


def is_pending(room: Room, person: str, known: Knowledge) -> bool:
    try:
        return position_for_hint(room, person) == known
    except Refusal:
        return False


def note_hint(room: Room, person: str, hint: Choice) -> None:
    """Saved with the room, so that no review faults it, whichever bot or release gave it."""
    own = room.own_moves.setdefault(person, OwnMoves(hint.known.seat, []))
    given = own.hints.setdefault(_play(hint) or THE_PASS, [])
    if by_suit(hint.cards) not in given:
        given.append(by_suit(hint.cards))
        del given[:-HINTS_REMEMBERED]


def without_hints(finished: FinishedRound, person: str, choices: Sequence[Choice]) -> list[Choice]:
    """Leaves out the choices that were just what a hint had said."""
    hints = own.hints if (own := finished.own_moves.get(person)) else {}
    return [c for c in choices if by_suit(c.cards) not in hints.get(_play(c) or THE_PASS, ())]


def no_such_round() -> Refusal:
    return Refusal("wrong_phase", "This match has no such finished round.")


def totals_before(match: Match, number: int) -> list[int]:
    """The totals at the deal of a finished round."""
    if not 1 <= number <= len(match.sheet):
        raise no_such_round()
    earlier = match.sheet[: number - 1]
    return [sum(score.points[seat - 1] for score in earlier) for seat in SEATS]


def own_choices(
    finished: FinishedRound, person: str, totals: Sequence[int], target: int = END_SCORE
) -> tuple[int, list[Choice]]:
    """The person's seat in that round, and what they chose by themselves while it mattered."""
    if own := finished.own_moves.get(person):
        choices = _choices(finished, own.seat, Match(finished.number, totals, target))
        return own.seat, [choice for choice in choices if (_play(choice) or THE_PASS) in own.plays]
    dealt = [player.person for player in finished.players]
    if person in dealt:
        return dealt.index(person) + 1, []
    raise Refusal("not_seated", "You had no seat in that round.")


def costliest(choices: Sequence[Choice], judgements: Sequence[Judgement]) -> list[Decision]:
    decisions = [
        _decision(choice, judgement)
        for choice, judgement in zip(choices, judgements, strict=True)
        if set(judgement.best) != set(choice.cards)
    ]
    clear = [decision for decision in decisions if decision["points"] > decision["noise"]]
    return sorted(clear, key=lambda decision: -decision["points"])[:DECISIONS_SHOWN]


def _choices(finished: FinishedRound, seat: int, match: Match) -> Iterator[Choice]:
    log = finished.log
    round_ = match.round = Round(log.hands, log.pass_to)
    if round_.phase == "passing":
        yield Choice(knowledge_of(match, seat), log.passes[seat - 1])
        for giver, cards in zip(SEATS, log.passes, strict=True):
            round_.pass_cards(giver, cards)
    for card in log.plays:
        if not (round_.points_remain and round_.turn):
            return
        if round_.turn == seat and not is_forced(known := knowledge_of(match, seat)):
            yield Choice(known, [card])
        round_.play(round_.turn, card)
        if round_.phase == "collecting":
            round_.collect()


def _decision(choice: Choice, judgement: Judgement) -> Decision:
    odds = judgement.outlook and judgement.outlook.odds
    reason = reason_for(choice.known, judgement.best, judgement.outlook)
    # What is just as true of the cards that were chosen explains nothing, and nor does a warning.
    if reason in ("all_alike", "risk_moon", explain(choice.known, choice.cards)):
        reason = odds["of"] if odds else "best_odds"
    decision = Decision(
        play=_play(choice),
        chosen=choice.cards,
        better=judgement.best,
        points=round(judgement.points, 2),
        noise=round(judgement.noise, 2),
        reason=reason,
    )
    if odds:
        decision["odds"] = odds
    return decision


def _play(choice: Choice) -> int | None:
    return len(choice.known.plays) + 1 if choice.known.legal else None

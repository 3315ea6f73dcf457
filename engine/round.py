"""One deal of Hearts, from the pass to the thirteenth trick.

    passing ──► playing ◄──► collecting ──► round_over

A round without a pass starts in `playing`. A full trick rests in `collecting` until `collect`
is called, so that the caller decides how long it stays on the table.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from engine.cards import (
    ALL_POINTS,
    DECK,
    HEARTS,
    SEATS,
    TWO_OF_CLUBS,
    Card,
    Played,
    by_suit,
    points,
    rank,
    seat_after,
    suit,
)
from engine.refusal import Refusal

RoundPhase: TypeAlias = Literal["passing", "playing", "collecting", "round_over"]
PassTo: TypeAlias = Literal["left", "right", "across", "none"]
Duty: TypeAlias = Literal["pass", "play"]

PASS_CYCLE: tuple[PassTo, ...] = ("left", "right", "across", "none")
PASS_STEPS: dict[PassTo, int] = {"left": 1, "right": 3, "across": 2, "none": 0}
# Shared by every round, which keeps thousands of rooms' plays in the processor's cache.
_PLAYS = {(seat, card): Played(seat, card) for seat in SEATS for card in DECK}


class Score(Struct, frozen=True):
    points: tuple[int, ...]
    """One entry a seat, after any moon."""
    moon: int | None


class RoundLog(Struct, frozen=True):
    """All that happened in a round, hidden cards included. Replaying it gives the round back."""

    pass_to: PassTo
    hands: list[list[Card]]
    passes: list[list[Card]]
    """Empty for a seat that has not passed."""
    plays: list[Card]
    collecting: bool


def allowed(
    hand: Sequence[Card], trick: Sequence[Played], first_trick: bool, hearts_broken: bool
) -> tuple[list[Card], str]:
    """The cards that may be played, and the rule that excludes the others."""
    if trick:
        led = suit(trick[0].card)
        if following := [card for card in hand if suit(card) == led]:
            return following, "You must follow the suit that was led."
        if first_trick and (harmless := [card for card in hand if not points(card)]):
            return harmless, "Point cards cannot be discarded on the first trick."
    elif first_trick:
        return [TWO_OF_CLUBS], "The round opens with the two of clubs."
    elif not hearts_broken and (others := [card for card in hand if suit(card) != HEARTS]):
        return others, "Hearts cannot be led until they are broken."
    return list(hand), ""


def winning(trick: Sequence[Played]) -> Played:
    """The highest card of the suit that was led."""
    best = trick[0]
    for play in trick:
        if suit(play.card) == suit(best.card) and rank(play.card) > rank(best.card):
            best = play
    return best


class Round:
    def __init__(self, hands: Sequence[Sequence[Card]], pass_to: PassTo) -> None:
        self.pass_to = pass_to
        self.dealt = [by_suit(hand) for hand in hands]
        self.hands = {seat: list(self.dealt[seat - 1]) for seat in SEATS}
        self.passes: dict[int, list[Card]] = {}
        self.plays: list[Played] = []
        self.trick: list[Played] = []
        self.last_trick: list[Played] = []
        self.last_winner = 0
        self.taken: dict[int, list[Card]] = {seat: [] for seat in SEATS}
        """The point cards that each seat has collected."""
        self.points = dict.fromkeys(SEATS, 0)
        self.tricks_collected = 0
        self.hearts_broken = False
        self.turn: int | None = None
        self.phase: RoundPhase = "passing"
        self._cards_played: list[Card] = []
        if pass_to == "none":
            self._open()

    @classmethod
    def replay(cls, log: RoundLog) -> "Round":
        round_ = cls(log.hands, log.pass_to)
        for seat, cards in zip(SEATS, log.passes, strict=True):
            if cards:
                round_.pass_cards(seat, cards)
        for card in log.plays:
            if round_.phase == "collecting":
                round_.collect()
            round_.play(round_.turn or 0, card)
        if round_.phase == "collecting" and not log.collecting:
            round_.collect()
        return round_

    def log(self) -> RoundLog:
        return RoundLog(
            self.pass_to,
            self.dealt,
            [self.passes.get(seat, []) for seat in SEATS],
            self._cards_played.copy(),
            self.phase == "collecting",
        )

    @property
    def points_remain(self) -> bool:
        return sum(self.points.values()) < ALL_POINTS

    def duty(self, seat: int) -> Duty | None:
        """What the round awaits from this seat."""
        if self.phase == "passing":
            return None if seat in self.passes else "pass"
        return "play" if seat == self.turn else None

    def awaited(self) -> Sequence[int]:
        """The seats that have a duty."""
        if self.phase == "passing":
            return [seat for seat in SEATS if seat not in self.passes]
        return (self.turn,) if self.turn else ()

    def legal(self, seat: int) -> list[Card]:
        return self._allowed(seat)[0] if seat == self.turn else []

    def received(self, seat: int) -> list[Card]:
        """The cards passed to this seat, once they have been delivered."""
        if self.phase == "passing":
            return []
        return self.passes.get(seat_after(seat, -PASS_STEPS[self.pass_to]), [])

    def score(self) -> Score:
        moon = next((seat for seat in SEATS if self.points[seat] == ALL_POINTS), None)
        if moon is None:
            return Score(tuple(self.points.values()), None)
        return Score(tuple(0 if seat == moon else ALL_POINTS for seat in SEATS), moon)

    def pass_cards(self, seat: int, cards: Sequence[Card]) -> None:
        if self.phase != "passing":
            raise Refusal("wrong_phase", "No cards are being passed now.")
        if seat in self.passes:
            raise Refusal("illegal_pass", "A confirmed pass cannot be changed.")
        if len(cards) != 3 or len(set(cards) & set(self.hands[seat])) != 3:
            raise Refusal("illegal_pass", "A pass is three different cards from your own hand.")
        self.passes[seat] = by_suit(cards)
        if len(self.passes) == len(SEATS):
            self._deliver()

    def play(self, seat: int, card: Card) -> None:
        if self.phase != "playing":
            raise Refusal("wrong_phase", "No card can be played now.")
        if seat != self.turn:
            raise Refusal("not_your_turn", "It is not your turn.")
        if card not in self.hands[seat]:
            raise Refusal("illegal_play", "That card is not in your hand.")
        legal, rule = self._allowed(seat)
        if card not in legal:
            raise Refusal("illegal_play", rule)
        self.hands[seat].remove(card)
        played = _PLAYS[seat, card]
        self.plays.append(played)
        self._cards_played.append(played.card)
        self.trick.append(played)
        self.hearts_broken |= suit(card) == HEARTS
        if len(self.trick) == len(SEATS):
            self.phase, self.turn = "collecting", None
        else:
            self.turn = seat_after(seat)

    def collect(self) -> None:
        if self.phase != "collecting":
            raise Refusal("wrong_phase", "There is no full trick to collect.")
        winner = self.last_winner = winning(self.trick).seat
        for _, card in self.trick:
            if points(card):
                self.taken[winner].append(card)
                self.points[winner] += points(card)
        self.last_trick, self.trick = self.trick, []
        self.tricks_collected += 1
        if self.tricks_collected == 13:
            self.phase = "round_over"
        else:
            self.phase, self.turn = "playing", winner

    def _allowed(self, seat: int) -> tuple[list[Card], str]:
        return allowed(self.hands[seat], self.trick, self.tricks_collected == 0, self.hearts_broken)

    def _deliver(self) -> None:
        for giver, cards in self.passes.items():
            taker = seat_after(giver, PASS_STEPS[self.pass_to])
            self.hands[giver] = [card for card in self.hands[giver] if card not in cards]
            self.hands[taker] = by_suit(self.hands[taker] + cards)
        self._open()

    def _open(self) -> None:
        self.phase = "playing"
        self.turn = next(seat for seat in SEATS if TWO_OF_CLUBS in self.hands[seat])

"""What an attentive player works out from their own cards and the plays so far."""

from bisect import bisect

from engine.bots.knowledge import Knowledge
from engine.cards import DECK, QUEEN_OF_SPADES, SEATS, SPADES, SUITS, Card, rank, seat_after, suit
from engine.round import PASS_STEPS

_RANKS_OF = {name: [(card, rank(card)) for card in DECK if suit(card) == name] for name in SUITS}


class Count:
    def __init__(self, known: Knowledge) -> None:
        seen = set(known.hand)
        self.voids: dict[str, set[int]] = {name: set() for name in SUITS}
        """For each suit, the seats that have failed to follow it."""
        led = ""
        for index, (seat, card) in enumerate(known.plays):
            seen.add(card)
            if index % 4 == 0:
                led = suit(card)
            elif suit(card) != led:
                self.voids[led].add(seat)
        self.out = {
            name: [value for card, value in cards if card not in seen]
            for name, cards in _RANKS_OF.items()
        }
        """For each suit, the ranks that the other seats still hold, lowest first."""
        self.others = [seat for seat in SEATS if seat != known.seat]
        self.below = {card: bisect(self.out[suit(card)], rank(card)) for card in known.hand}
        """How many cards in other hands each of one's own beats."""
        self.queen_played = QUEEN_OF_SPADES in seen and QUEEN_OF_SPADES not in known.hand
        self.queen_suspects: list[int] = []
        """The other seats that may hold the queen of spades."""
        if QUEEN_OF_SPADES not in seen:
            taker = seat_after(known.seat, PASS_STEPS[known.pass_to])
            self.queen_suspects = (
                [taker] if QUEEN_OF_SPADES in known.passed else self.holders(SPADES)
            )

    def holders(self, name: str) -> list[int]:
        """The other seats that may still hold this suit."""
        voids = self.voids[name]
        return [seat for seat in self.others if seat not in voids] if self.out[name] else []

    def chance_void(self, seat: int, name: str) -> float:
        holders = self.holders(name)
        return (1 - 1 / len(holders)) ** len(self.out[name]) if seat in holders else 1.0

    def chance_to_hold(self, card: Card, behind: list[int]) -> float:
        """The chance that none of these seats is forced to play over this card."""
        holders, lower = self.holders(suit(card)), self.below[card]
        higher = len(self.out[suit(card)]) - lower
        if not higher:
            return 1.0
        rivals = sum(seat in holders for seat in behind)
        if not lower:
            return (1 - rivals / len(holders)) ** higher
        elsewhere = 1 - 1 / len(holders)
        forced = elsewhere**lower * (1 - elsewhere**higher)
        return (1 - forced) ** rivals

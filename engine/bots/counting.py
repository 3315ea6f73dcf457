"""What an attentive player works out from their own cards and the plays so far."""

from engine.bots.knowledge import Knowledge
from engine.cards import DECK, QUEEN_OF_SPADES, SEATS, SPADES, SUITS, Card, rank, seat_after, suit
from engine.round import PASS_STEPS

# A set of cards is a number with one bit for each card.
_BIT = {card: 1 << place for place, card in enumerate(DECK)}
_ALL = sum(_BIT.values())
_OF_SUIT = {name: sum(_BIT[card] for card in DECK if suit(card) == name) for name in SUITS}
_BEATEN_BY = {card: _BIT[card] - (_BIT[card] >> rank(card)) for card in DECK}
_OTHERS = {seat: [other for other in SEATS if other != seat] for seat in SEATS}


class Count:
    def __init__(self, known: Knowledge) -> None:
        unseen = _ALL - sum(map(_BIT.__getitem__, known.hand))
        self.voids: dict[str, list[int]] = {name: [] for name in SUITS}
        """For each suit, the seats that have failed to follow it."""
        led = ""
        for index, (seat, card) in enumerate(known.plays):
            unseen &= ~_BIT[card]
            if index % 4 == 0:
                led = suit(card)
            elif suit(card) != led:
                self.voids[led].append(seat)
        self.out = {name: (unseen & cards).bit_count() for name, cards in _OF_SUIT.items()}
        """For each suit, how many cards the other seats still hold."""
        self.others = _OTHERS[known.seat]
        self.below = {card: (unseen & _BEATEN_BY[card]).bit_count() for card in known.hand}
        """How many cards in other hands each of one's own beats."""
        self._holders: dict[str, list[int]] = {}
        queen_is_out = unseen & _BIT[QUEEN_OF_SPADES]
        self.queen_played = not queen_is_out and QUEEN_OF_SPADES not in known.hand
        self.queen_suspects: list[int] = []
        """The other seats that may hold the queen of spades."""
        if queen_is_out:
            taker = seat_after(known.seat, PASS_STEPS[known.pass_to])
            self.queen_suspects = (
                [taker] if QUEEN_OF_SPADES in known.passed else self.holders(SPADES)
            )

    def holders(self, name: str) -> list[int]:
        """The other seats that may still hold this suit."""
        if name not in self._holders:
            voids, seats = self.voids[name], self.others if self.out[name] else []
            self._holders[name] = [seat for seat in seats if seat not in voids]
        return self._holders[name]

    def chance_void(self, seat: int, name: str) -> float:
        holders = self.holders(name)
        return (1 - 1 / len(holders)) ** self.out[name] if seat in holders else 1.0

    def chance_to_hold(self, card: Card, behind: list[int]) -> float:
        """The chance that none of these seats is forced to play over this card."""
        holders, lower = self.holders(suit(card)), self.below[card]
        higher = self.out[suit(card)] - lower
        if not higher:
            return 1.0
        rivals = sum(map(holders.__contains__, behind))
        if not lower:
            return (1 - rivals / len(holders)) ** higher
        elsewhere = 1 - 1 / len(holders)
        forced = elsewhere**lower * (1 - elsewhere**higher)
        return (1 - forced) ** rivals

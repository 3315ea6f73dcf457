"""Stacked decks and short ways to play them."""

from random import Random

from engine.cards import DECK, SEATS, Card, suit
from engine.match import Match, shuffled_hands
from engine.round import PassTo, Round


def cards(text: str) -> list[Card]:
    return text.split()


def stacked(*wanted: str) -> list[list[Card]]:
    """Four hands that hold these cards, filled from the rest of the deck.

    A word such as `-C` keeps a suit out of the filling of that hand.
    """
    words = [cards(text) for text in (*wanted, "", "", "")[:4]]
    hands = [[word for word in hand if word in DECK] for hand in words]
    barred = [{word[1] for word in hand if word[0] == "-"} for hand in words]
    rest = [card for card in DECK if not any(card in hand for hand in hands)]
    for index in sorted(range(4), key=lambda index: -len(barred[index])):
        fitting = [card for card in rest if suit(card) not in barred[index]]
        hands[index] += fitting[: 13 - len(hands[index])]
        rest = [card for card in rest if card not in hands[index]]
    assert [len(hand) for hand in hands] == [13] * 4
    assert not rest
    return hands


def one_suit_each(order: str = "CDHS") -> list[list[Card]]:
    """Without a pass, whoever has the clubs takes every trick."""
    return [[card for card in DECK if suit(card) == name] for name in order]


def lopsided_hands(chance: Random) -> list[list[Card]]:
    """Long suits and voids, where the rare rules apply. The queen often sits with the hearts."""
    place = dict(zip("CDHS", chance.sample(range(4), 4), strict=True))
    blur = chance.choice([0.01, 0.2, 0.4, 0.8])
    keys = {card: chance.gauss(place[suit(card)], blur) for card in DECK}
    if chance.random() < 0.5:
        keys["QS"] = place["H"]
    deck = sorted(DECK, key=keys.__getitem__)
    return [deck[start : start + 13] for start in range(0, 52, 13)]


def any_hands(chance: Random) -> list[list[Card]]:
    return chance.choice([shuffled_hands, lopsided_hands])(chance)


def after(hands: list[list[Card]], plays: str = "", pass_to: PassTo = "none") -> Round:
    """The round after these plays, with every full trick collected."""
    round_ = Round(hands, pass_to)
    for card in cards(plays):
        round_.play(round_.turn, card)
        if round_.phase == "collecting":
            round_.collect()
    return round_


def play_out(match: Match, chance: Random | None = None) -> None:
    """Finishes the round with the first legal card each time, or with random ones."""
    round_ = match.current()
    if round_.phase == "passing":
        for seat in SEATS:
            hand = round_.hands[seat]
            round_.pass_cards(seat, chance.sample(hand, 3) if chance else hand[:3])
    while match.in_round:
        if round_.phase == "collecting":
            match.collect()
        else:
            legal = round_.legal(round_.turn)
            round_.play(round_.turn, chance.choice(legal) if chance else legal[0])

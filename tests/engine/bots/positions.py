"""A seat's knowledge, from a few short strings."""

from engine.bots.knowledge import Knowledge
from engine.cards import Played, by_suit, points, seat_after
from engine.round import allowed, winning
from tests.engine.deals import cards

OPENING = "1: 2C 3C 4C 5C"
# Seat 2 has taken the queen and five hearts, and nobody else has a point.
MOON_UNDER_WAY = ("3: 2C 3C 4C 5C", "2: AS QS 2S 3S", "2: KC 7C 8C 2H", "2: QH 3H 4H 5H")


def position(hand: str, *tricks: str, passed: str = "", pass_to: str = "left") -> Knowledge:
    """Each trick is its leader and its cards, as in `2: KS 3S`. The next seat holds `hand`."""
    plays, taken, trick = [], [0, 0, 0, 0], []
    for text in tricks:
        leader, played = text.split(":")
        trick = [Played(seat_after(int(leader), n), card) for n, card in enumerate(cards(played))]
        plays += trick
        if len(trick) == 4:
            taken[winning(trick).seat - 1] += sum(points(play.card) for play in trick)
    seat = seat_after(int(leader), len(trick)) if tricks else 1
    held = by_suit(cards(hand))
    broken = any(play.card[1] == "H" for play in plays)
    legal = allowed(held, trick, len(plays) < 4, broken)[0] if tricks else []
    return Knowledge(
        seat, (*held,), (*legal,), pass_to, (*cards(passed),), (), (*plays,), (*taken,), (0,) * 4
    )

"""How the medium bot sees that another seat is going for the moon, and what it does about it."""

from engine.bots.counting import Count
from engine.bots.knowledge import Knowledge
from engine.cards import (
    DECK,
    HEARTS,
    QUEEN_CATCHERS,
    QUEEN_OF_SPADES,
    SEATS,
    Card,
    points,
    rank,
    suit,
)
from engine.round import winning

# A seat that alone has taken this many hearts is going for the moon, however it came by them.
MOON_ALARM_WITH_QUEEN = 4
MOON_ALARM_WITHOUT_QUEEN = 7

# Most shooters show themselves sooner, by leading cards that anyone else would be afraid to.
_SIGNS_FOR_ALARM = 4
_SIGN_OF_A_HEART, _SIGN_OF_THE_QUEEN = 0.3, 1
_SIGN_OF_A_LEAD = {
    card: 2 if points(card) or card in QUEEN_CATCHERS else 1
    for card in DECK
    if rank(card) >= rank("JC")
}
_QUEEN_POINTS = points(QUEEN_OF_SPADES)


def find_shooter(known: Knowledge) -> int | None:
    """Another seat that could still take every point, and seems to mean to."""
    taken = max(known.points)
    if taken != sum(known.points):
        return None
    signs = dict.fromkeys(SEATS, 0.0)
    for seat, card in known.plays[::4]:
        signs[seat] += _SIGN_OF_A_LEAD.get(card, 0)
    seat = known.points.index(taken) + 1 if taken else max(signs, key=signs.__getitem__)
    queen, hearts = divmod(taken, _QUEEN_POINTS)
    shown = signs[seat] + hearts * _SIGN_OF_A_HEART + queen * _SIGN_OF_THE_QUEEN
    plain = hearts >= (MOON_ALARM_WITH_QUEEN if queen else MOON_ALARM_WITHOUT_QUEEN)
    return seat if seat != known.seat and (plain or shown >= _SIGNS_FOR_ALARM) else None


def defend(shooter: int, known: Knowledge, count: Count) -> Card | None:
    """A card that puts a heart in another pile or keeps that possible, if the trick offers one."""
    trick = known.trick
    hearts = [card for card in known.legal if suit(card) == HEARTS]
    if not trick:
        master = hearts and count.below[hearts[-1]] == count.out[HEARTS]
        return hearts[-1] if master and not count.queen_suspects else None
    best = winning(trick)
    following = suit(known.legal[0]) == suit(best.card)
    if QUEEN_OF_SPADES in known.legal and (not following or best.card in QUEEN_CATCHERS):
        return QUEEN_OF_SPADES  # She either ends the moon, or is its price when it fails.
    has_played = any(play.seat == shooter for play in trick)
    if best.seat != shooter and (has_played or shooter in count.voids[suit(best.card)]):
        return hearts[-1] if hearts and not following else None
    cards = [card for card in known.legal if card != QUEEN_OF_SPADES]
    if not following:
        # Points would feed the moon, and the highest card of a suit may be needed to stop it.
        tops = {suit(card): card for card in cards if count.below[card]}.values()
        return min(cards, key=lambda card: (points(card), card in tops, -count.below[card]))
    on_table = sum(points(play.card) for play in trick)
    if 0 < on_table < _QUEEN_POINTS and rank(cards[-1]) > rank(best.card):
        return cards[-1]
    # Its highest card is kept for a trick with a heart in it, and the next highest may go.
    under = [card for card in cards[:-1] if rank(card) < rank(best.card)]
    return under[-1] if under else cards[0]

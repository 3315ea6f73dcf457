"""What holds for more than one level: fairness, and the plays that a player expects."""

from random import Random

import pytest
from msgspec.structs import asdict

from benchmarks.ismcts import imagine
from copas.arena.contestants import BUILT_IN
from engine.bots.hard import player
from engine.bots.hard.model import shipped
from engine.bots.hard.playouts import Playouts
from engine.bots.hard.position import Position, bits_of
from engine.bots.hard.table import HAND
from engine.bots.knowledge import knowledge_of, seed_of
from engine.bots.steps import finish
from engine.cards import DECK, SEATS
from engine.coach.coaching import Advice, Choice, costliest
from engine.match import Match
from engine.room.thinking import is_allowed
from tests.engine.bots.positions import MOON_UNDER_WAY, OPENING, position
from tests.engine.deals import any_hands

GOOD_LEVELS = pytest.mark.parametrize("level", ["medium", "hard"])


def advance(match: Match, cards: list[str]) -> None:
    round_ = match.current()
    while cards:
        seat = next(seat for seat in SEATS if round_.duty(seat))
        if round_.phase == "passing":
            round_.pass_cards(seat, cards[:3])
            cards = cards[3:]
        else:
            round_.play(seat, cards[0])
            cards = cards[1:]
        if round_.phase == "collecting":
            match.collect()


def positions_and_their_twins(chance: Random):
    """A seat's knowledge in a match, and in one whose hidden cards and passes are dealt anew."""
    redealt = 0
    for number in range(1, 25):
        real = Match(number)
        round_ = real.deal(any_hands(chance))
        for _ in range(chance.choice([0, 2, *range(4, 40, 5)])):
            seat = next(seat for seat in SEATS if round_.duty(seat))
            legal = round_.legal(seat)
            advance(real, chance.sample(legal or round_.hands[seat], 1 if legal else 3))
        seat = next(seat for seat in SEATS if round_.duty(seat))
        known = knowledge_of(real, seat)
        question = asdict(known) | {
            "type": "play" if known.legal else "pass",
            "plays": [play._asdict() for play in known.plays],
            "passed": list(known.passed),
            "received": list(known.received),
        }
        hands, moves = imagine(question)
        other = Match(number)
        other.deal(hands)
        advance(other, moves)
        redealt += other.current().hands != round_.hands
        yield known, knowledge_of(other, seat)
    assert redealt >= 18


@pytest.mark.parametrize("level", ["easy", "medium", "hard"])
def test_no_choice_changes_when_the_hidden_cards_are_redealt(level):
    for known, twin in positions_and_their_twins(Random(level)):
        choice = BUILT_IN[level](known, seed_of(known))
        assert BUILT_IN[level](twin, seed_of(twin)) == choice
        assert is_allowed(known, choice)


def test_no_reason_figure_or_verdict_changes_when_the_hidden_cards_are_redealt():
    def said(known):
        seed, made = seed_of(known), list(known.legal[-1:] or known.hand[:3])
        verdict = finish(player.weigh(known, made, seed))
        outlook = finish(player.foresee(known, verdict.best, seed))
        hint = Advice(known, verdict.best, "hard", outlook)
        return (hint.reason, hint.moon), outlook.odds, costliest([Choice(known, made)], [verdict])

    answers = [(said(known), said(twin)) for known, twin in positions_and_their_twins(Random(1))]
    assert all(real == redealt for real, redealt in answers)
    assert sum(bool(odds and decisions) for (_, odds, decisions), _ in answers) >= 3


def test_no_effort_and_no_answer_on_the_way_changes_when_the_hidden_cards_are_redealt():
    def on_the_way(known):
        seed, first = seed_of(known), player.choose_uncompiled(known)
        return first, list(player.search(known, seed)), list(player.foresee(known, first, seed))

    steps = [tuple(map(on_the_way, pair)) for pair in positions_and_their_twins(Random(3))]
    assert all(real == redealt for real, redealt in steps)
    assert len({len(searched) for (_, searched, _), _ in steps}) > 2


def test_the_compiled_search_reads_nothing_of_the_other_hands_even_if_they_are_on_its_table():
    for known, _ in positions_and_their_twins(Random(2)):
        seen = Position(known)
        filled = seen.table.copy()
        filled[HAND : HAND + 3] = bits_of(set(DECK) - set(known.hand))
        cards = [bits_of(known.legal[:1] or known.hand[:3])]
        honest, tempted = (
            Playouts(shipped(), table, seen.opener, seen.history, 0).outcomes(cards, 10)
            for table in (seen.table, filled)
        )
        assert all((one == other).all() for one, other in zip(honest, tempted, strict=True))


def plays(level: str, hand: str, *tricks: str) -> set[str]:
    known = position(hand, *tricks, pass_to="none")
    assert len(known.hand) == 13 - len(known.plays) // 4
    return {BUILT_IN[level](known, seed)[0] for seed in range(3)}


@GOOD_LEVELS
@pytest.mark.parametrize(
    "rest",
    ["7C 9C 2D 5D 9D JD 3H 7H TH", "6C KC 3D 4D 8D KD 2H 4H QH", "TC 6D 7D QD 2H 3H 5H 8H 9H"],
)
def test_last_to_play_it_ducks_the_queen(level, rest):
    assert plays(level, f"4S JS AS {rest}", OPENING, "4: 5S QS 2S") <= {"4S", "JS"}


@GOOD_LEVELS
@pytest.mark.parametrize("trick", ["4: AS", "4: 5S AS", "4: 5S AS 2S"])
@pytest.mark.parametrize("rest", ["3S 7C 9C 2D 5D 9D JD 3H 7H TH", "6C 8C KC 3D 4D 8D KD 2H 4H QH"])
def test_holding_the_king_and_queen_it_drops_the_queen_under_the_ace(level, trick, rest):
    assert plays(level, f"QS KS {rest}", OPENING, trick) == {"QS"}


@GOOD_LEVELS
def test_it_takes_a_heart_to_stop_a_moon_that_is_about_to_succeed(level):
    # Only the shooter can hold the last diamond, which would win the last trick.
    black = "2: AC 6C 9C 2D", "2: QC TC JC 3D", "2: KS 4S 5S 6S", "2: JS 7S 8S 9S"
    red = "2: AD 4D 5D 6D", "2: KD 7D 8D 9D", "2: QD 9H TH TD"
    assert plays(level, "6H AH", *MOON_UNDER_WAY, *black, *red, "2: KH 7H 8H") == {"AH"}
    late = *MOON_UNDER_WAY, "2: AH 7H 8H 9H", "2: AC 9C TC 6H"
    assert plays(level, "2D AD 4D 5D 4S 5S 6S", *late, "2: KD TH 3D") == {"AD"}


@GOOD_LEVELS
def test_it_ducks_the_same_trick_when_no_moon_is_possible(level):
    split = *MOON_UNDER_WAY, "2: 6C AC 9C 9H", "3: 4D 5D 6D QD"
    assert plays(level, "6H AH 2D 3D 7D 4S 5S", *split, "2: KH 7H 8H") == {"6H"}


@GOOD_LEVELS
@pytest.mark.parametrize("rest", ["5D 9D 3S 8S 2H 6H", "6D KD 2S JS 3H 9H"])
def test_it_does_not_keep_leading_a_suit_in_which_everyone_else_is_void(level, rest):
    earlier = OPENING, "4: AC KC QC JC", "4: TC 2D 3D 4D"
    assert all(card[1] != "C" for card in plays(level, f"6C 7C 8C 9C {rest}", *earlier, "4:"))

import math
from collections import Counter
from random import Random

import numpy as np
from msgspec.structs import replace

from engine.bots import quick
from engine.bots.advice import Judgement
from engine.bots.hard import belief, player, table
from engine.bots.hard.model import shipped
from engine.bots.hard.position import NUMBERS, Position, bits_of, cards_of
from engine.bots.hard.reading import Reader
from engine.bots.knowledge import knowledge_of
from engine.bots.steps import finish
from engine.cards import SEATS, seat_after
from engine.match import Match, shuffled_hands
from engine.room.thinking import is_allowed
from engine.round import PASS_STEPS, Round
from tests.engine.bots.positions import OPENING, position
from tests.engine.deals import any_hands


def decisions(hands, number, choose):
    """Plays a round, and stops at each card to be played."""
    match = Match(number)
    round_ = match.deal(hands)
    for seat in SEATS if round_.phase == "passing" else ():
        round_.pass_cards(seat, choose(knowledge_of(match, seat)))
    while match.in_round:
        known = knowledge_of(match, round_.turn)
        yield round_, known
        round_.play(known.seat, choose(known)[0])
        if round_.phase == "collecting":
            match.collect()


def at_random(chance):
    return lambda known: chance.sample(known.legal or known.hand, 1 if known.legal else 3)


def sampled(known, factors, count):
    """Each deal is the hands of the next three seats."""
    seen, mind = Position(known), belief.new_belief()
    belief.infer(factors, seen.table, seen.opener, seen.history, mind)
    deals = np.zeros((count, 3), np.int64)
    for luck, hands in zip(np.random.default_rng(0).random((count, 39)), deals, strict=True):
        belief.sample(seen.table, mind, luck, hands)
    return [[cards_of(int(bits)) for bits in hands] for hands in deals]


def test_the_compiled_rules_agree_with_the_engine():
    chance, moons = Random(1), 0
    for number in range(1, 401):
        hands, fast = any_hands(chance), table.new_table()
        fast[table.HAND : table.HAND + 4] = [bits_of(hand) for hand in hands]
        for round_, known in decisions(hands, number, at_random(chance)):
            if not round_.plays:
                fast[table.PASS_STEP] = PASS_STEPS[round_.pass_to]
                table.begin(fast)
            passed = [card for seat in SEATS for card in round_.passes.get(seat, ())]
            for card in [round_.plays[-1].card] if round_.plays else passed:
                table.move(fast, NUMBERS[card])
            assert fast[table.TURN] == known.seat - 1
            assert cards_of(table.legal(fast)) == list(known.legal)
        table.move(fast, NUMBERS[round_.plays[-1].card])
        assert table.decided(fast)
        assert tuple(table.score(fast, seat) for seat in range(4)) == round_.score().points
        moons += round_.score().moon is not None
    assert moons >= 5


def test_cards_that_nothing_separates_are_one_choice():
    def choices(hand, *tricks):
        return cards_of(table.choices(Position(position(hand, *tricks)).table))

    assert choices("3D 4D 6D 2H", OPENING, "4: 9D") == ["4D", "6D"]
    assert choices("3D 4D 6D 2H", OPENING, "4: 9D 5D") == ["6D"]
    assert choices("3D 4D 6D 2H", OPENING, "4: 5D") == ["4D", "6D"]
    assert choices("TS JS QS KS AS", OPENING, "4: 5S") == ["JS", "QS", "AS"]


def test_every_sampled_deal_could_have_led_to_the_same_plays():
    chance = Random(2)
    for number in range(1, 41):
        for round_, known in decisions(any_hands(chance), number, at_random(chance)):
            for others in sampled(known, shipped().belief, 2) if chance.random() < 0.3 else ():
                held = {seat_after(known.seat, n): h for n, h in enumerate([known.hand, *others])}
                hands = [[*held[s], *(c for seat, c in known.plays if seat == s)] for s in SEATS]
                assert [len(hand) for hand in hands] == [13] * 4
                taker = seat_after(known.seat, PASS_STEPS[known.pass_to])
                assert set(known.passed) <= set(hands[taker - 1])
                log = replace(round_.log(), pass_to="none", hands=hands, passes=[[]] * 4)
                assert Round.replay(log).plays == round_.plays


def test_with_nothing_learned_every_deal_that_fits_is_as_likely_as_any_other():
    hands = shuffled_hands(Random(3))
    known = next(k for _, k in decisions(hands, 4, quick.choose) if len(k.plays) == 43)
    met = Counter(map(repr, sampled(known, np.zeros_like(shipped().belief), 6000)))
    mean = 6000 / len(met)
    assert len(met) > 3
    assert all(abs(times - mean) < 4.5 * math.sqrt(mean) for times in met.values())


def test_what_others_played_helps_it_to_place_the_cards_of_a_bot_it_never_met():
    right = Counter()
    for number in range(1, 31):
        for round_, known in decisions(shuffled_hands(Random(number)), number, quick.choose):
            if len(known.plays) in (14, 25):
                for weight in (0, 1):
                    for others in sampled(known, weight * shipped().belief, 20):
                        for n, hand in enumerate(others, 1):
                            true = round_.hands[seat_after(known.seat, n)]
                            right[weight] += len(set(hand) & set(true))
    assert right[1] > 1.05 * right[0]


def test_replaying_the_round_tells_casual_seats_from_sharp_ones_and_places_more_cards():
    casual, right = [], Counter()

    def choose(known):
        return player.choose(known, 0, effort=0) if known.seat % 2 else quick.choose(known)

    for number in range(1, 41):
        for round_, known in decisions(shuffled_hands(Random(number)), number, choose):
            if known.seat == 1 and len(known.plays) // 4 == 6:
                seen = Position(known)
                reader = Reader(shipped(), seen.table, seen.opener, seen.history, 0)
                casual.append(reader.casual)
                deals = {
                    "replayed": [map(cards_of, hands.tolist()) for hands in reader.deals(40)[0]],
                    "clues": sampled(known, shipped().belief, 40),
                }
                for how, drawn in deals.items():
                    for others in drawn:
                        for seat, hand in enumerate(others, 2):
                            right[how] += len(set(hand) & set(round_.hands[seat]))
    second, third, fourth, own = np.mean(casual, axis=0)
    assert min(second, fourth) > 0.7 > 0.45 > third > own == 0
    assert right["replayed"] > 1.03 * right["clues"]


def test_it_shoots_the_moon_with_a_hand_that_can():
    known = position("AC KC AD KD QD AS KS QS AH KH QH JH TH", pass_to="none")
    rest = [card for card in NUMBERS if card not in known.hand]
    Random(4).shuffle(rest)
    hands = [known.hand, rest[:13], rest[13:26], rest[26:]]

    def choose(known):
        return player.choose(known, 0) if known.seat == 1 else quick.choose(known)

    *_, (round_, _) = decisions(hands, 4, choose)
    assert round_.score().moon == 1


def test_near_the_end_it_spares_a_seat_whose_fall_would_hand_the_match_to_another():
    # Seat 4 is winning the trick, and the queen would take it past 100.
    known = position("QS 2S 3S 4S 5S 6S 2H 3H 4H 6C 7C KC", OPENING, "4: AD 3D 4D", pass_to="none")
    assert known.seat == 3
    assert player.choose(replace(known, totals=(34, 60, 20, 87)), 0) == ["QS"]
    assert player.choose(replace(known, totals=(28, 60, 44, 87)), 0) != ["QS"]
    early = replace(known, totals=(14, 30, 0, 37))
    assert player.choose(early, 0) != ["QS"]
    assert player.choose(replace(early, target=50), 0) == ["QS"]


def test_a_blunder_is_weighed_in_points_and_the_best_card_costs_nothing():
    known = position("4S JS AS 7C 9C 2D 5D 9D JD 3H 7H TH", OPENING, "4: 5S QS 2S", pass_to="none")
    verdict = finish(player.weigh(known, ["AS"], 0))
    assert verdict.best in (["4S"], ["JS"])
    assert 7 < verdict.points < 15
    assert 0 < verdict.noise < 1
    assert finish(player.weigh(known, verdict.best, 0)) == Judgement(verdict.best, 0, 0)


def test_the_interpreter_plays_the_cards_that_the_compiled_network_does():
    chance, passes, alike = Random(5), [], []
    for number in range(1, 13):
        hands = any_hands(chance)
        passes += [position(" ".join(hand)) for hand in hands]
        for _, known in decisions(hands, number, at_random(chance)):
            assert player.choose_uncompiled(known) == player.choose(known, 0, effort=0)
    for known in passes:  # The compiled one weighs several first cards, and this takes the best.
        cards = player.choose_uncompiled(known)
        assert is_allowed(known, cards)
        alike.append(cards == player.choose(known, 0))
    assert sum(alike) > 0.7 * len(alike)


def test_its_instinct_alone_takes_fewer_points_than_medium():
    own = theirs = 0
    for number in range(1, 81):
        for seats in ((1, 3), (2, 4)):

            def choose(known, seats=seats):
                return (
                    player.choose(known, 0, effort=0)
                    if known.seat in seats
                    else quick.choose(known)
                )

            *_, (round_, _) = decisions(shuffled_hands(Random(number)), number, choose)
            points = round_.score().points
            own += sum(points[seat - 1] for seat in seats)
            theirs += sum(points) - sum(points[seat - 1] for seat in seats)
    assert own < 0.9 * theirs

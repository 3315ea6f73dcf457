"""Who may have a hint or a review, and that neither can depend on what their seat did not know."""

from random import Random

import pytest
from msgspec.structs import replace

from engine.bots.advice import Judgement
from engine.bots.knowledge import knowledge_of
from engine.cards import SEATS, by_suit, seat_after
from engine.coach import coaching
from engine.coach.coaching import Choice
from engine.records import public_record
from engine.room.state import FinishedRound
from engine.round import PASS_STEPS, Round
from engine.saving import snapshot
from tests.engine.bots.test_medium import MOON_UNDER_WAY, OPENING, position
from tests.engine.table import SECOND, Table, refused


def hint_position(table: Table, name: str = "Ana"):
    return coaching.position_for_hint(table.room, table.ids[name])


def choices_of(table: Table, name: str = "Ana") -> tuple[int, list[Choice]]:
    finished = snapshot.load_round(snapshot.dump_round(table.room.finished_rounds[-1]))
    totals = coaching.totals_before(table.room.match, finished.number)
    return coaching.own_choices(finished, table.ids[name], totals)


def test_hints_work_for_someone_seated_alone_and_otherwise_as_the_host_chooses():
    table = Table.at("passing", people=2)
    assert (table.view["hints_allowed"], table.view["hints"]) == (False, False)
    with refused("hints_off"):
        hint_position(table)
    table.refuse("not_host", "Bia", "allow_hints", allowed=True)
    table.do("Ana", "allow_hints", allowed=True)
    table.crash()
    assert hint_position(table, "Bia").seat == 2
    table.do("Ana", "allow_hints", allowed=False)
    table.do("Bia", "stand")
    assert (table.view["hints_allowed"], table.view["hints"]) == (False, True)


def test_a_hint_needs_a_seat_and_a_pending_decision():
    table = Table.seated(hints=True)
    table.enter("Caio")
    with refused("wrong_phase"):
        hint_position(table)
    table.do("Ana", "start")
    table.do("Caio", "sit", seat=3)
    with refused("not_seated"):
        hint_position(table, "Caio")
    table.move("Ana")
    with refused("not_your_turn"):
        hint_position(table)


def test_only_a_finished_round_of_this_match_can_be_reviewed():
    table = Table.at("round_over")
    table.do("Ana", "start")
    assert coaching.totals_before(table.room.match, 1) == [0, 0, 0, 0]
    with refused("wrong_phase"):
        coaching.totals_before(table.room.match, 2)
    table.do("Ana", "new_match")
    with refused("wrong_phase"):
        coaching.totals_before(table.room.match, 1)


def test_a_review_has_exactly_the_positions_in_which_the_person_chose_while_it_mattered():
    table, chance = Table.seated(2, turn_ms=15 * SECOND), Random(2)
    for _ in range(4):  # One round of each pass.
        table.do("Ana", "start")
        expected = []
        while (match := table.room.match).in_round:
            if not table.you("Ana")["must"]:
                table.step()
            elif chance.random() < 0.3:
                table.wait(table.seat(1)["deadline_ms"])
            else:
                known = knowledge_of(match, 1)
                table.move("Ana")
                if len(known.legal) != 1 and sum(known.points) < 26:
                    expected.append(Choice(known, list(known.legal[:1] or known.hand[-3:])))
                table.crash()
                table.enter("Ana")
                table.enter("Bia")
        assert expected
        assert choices_of(table) == (1, expected)


def test_a_move_that_was_the_hint_is_not_judged_even_after_a_crash():
    table, unaided, followed = Table.at("passing", people=1), [], 0
    while table.room.match.in_round:
        if not table.you("Ana")["must"]:
            table.step()
            continue
        known = hint_position(table)
        made = Choice(known, list(known.legal[:1] or known.hand[-3:]))
        obeys = len(known.plays) // 4 % 2 == 0
        advised = made.cards[::-1] if obeys else list(known.legal[-1:])
        coaching.note_hint(table.room, table.ids["Ana"], Choice(known, advised))
        table.crash()
        table.enter("Ana")
        coaching.note_hint(table.room, table.ids["Ana"], Choice(known, list(known.legal[-1:])))
        table.move("Ana")
        if len(known.legal) != 1 and sum(known.points) < 26:
            followed += obeys
            unaided += [] if obeys else [made]
    finished = snapshot.load_round(snapshot.dump_round(table.room.finished_rounds[-1]))
    _, choices = choices_of(table)
    assert min(followed, len(unaided)) >= 2
    assert len(choices) == followed + len(unaided)
    assert coaching.without_hints(finished, table.ids["Ana"], choices) == unaided


def test_a_round_is_reviewed_by_whoever_played_it_and_not_by_who_took_the_seat():
    table = Table.at("playing", people=2)
    table.do("Bia", "stand")
    table.enter("Caio")
    table.do("Caio", "sit", seat=2)
    table.play_until("round_over")
    assert table.you("Caio")["seat"] == 2
    seat, [only] = choices_of(table, "Bia")
    assert (seat, only.known.legal) == (2, ())
    with refused("not_seated"):
        choices_of(table, "Caio")


def test_someone_who_never_moved_has_nothing_to_review():
    table = Table.at("passing", people=1, turn_ms=5 * SECOND)
    table.wait(600 * SECOND)
    assert choices_of(table) == (1, [])


def with_other_passes(finished: FinishedRound, chance: Random) -> FinishedRound:
    """The same plays, from a deal and passes that differ in all that seat 1 never saw."""
    log, steps = finished.log, PASS_STEPS[finished.log.pass_to]
    held = Round.replay(replace(log, plays=[])).hands
    passes = list(log.passes)
    for giver in SEATS[1:]:
        if (taker := seat_after(giver, steps)) != 1:
            passes[giver - 1] = by_suit(chance.sample(held[taker], 3))
    hands = [
        by_suit({*held[seat], *passes[seat - 1]} - {*passes[seat_after(seat, -steps) - 1]})
        for seat in SEATS
    ]
    return replace(finished, log=replace(log, hands=hands, passes=passes))


@pytest.mark.parametrize("earlier_rounds", range(3))
def test_others_passes_change_neither_a_review_nor_the_record(earlier_rounds):
    table = Table.seated(1)
    table.room.match.round_number = earlier_rounds
    table.play_until("round_over")
    [real] = table.room.finished_rounds
    for seed in range(10):
        other = snapshot.load_round(snapshot.dump_round(with_other_passes(real, Random(seed))))
        assert other.log.passes != real.log.passes
        assert coaching.own_choices(other, "p1", [0] * 4) == coaching.own_choices(
            real, "p1", [0] * 4
        )
        assert public_record([other]) == public_record([real])


def test_the_hidden_cards_do_not_change_the_position_of_a_hint():
    table, chance = Table.at("passing", people=1), Random(3)
    while table.room.match.in_round:
        if table.you("Ana")["must"]:
            round_, before = table.room.match.round, hint_position(table)
            real = round_.hands, round_.passes, round_.dealt
            hidden = [card for seat in SEATS[1:] for card in round_.hands[seat]]
            chance.shuffle(hidden)
            round_.hands = {
                seat: [hidden.pop() for _ in hand] if seat != 1 else hand
                for seat, hand in round_.hands.items()
            }
            round_.passes = {s: cards for s, cards in round_.passes.items() if s in (1, 4)}
            round_.dealt = []
            assert hint_position(table) == before
            round_.hands, round_.passes, round_.dealt = real
        table.step()


def test_a_review_shows_the_three_costliest_decisions_that_exceed_their_noise():
    choice = Choice(position("9D KD", OPENING, "4: TD"), ["KD"])
    figures = [(1, 0.5), (9, 9), (3, 1), (-4, 1), (5.001, 5), (2, 1), (4, 3)]
    judgements = [Judgement(["9D"], *pair) for pair in figures] + [Judgement(["KD"], 8, 0)]
    shown = coaching.costliest([choice] * len(judgements), judgements)
    assert [decision["points"] for decision in shown] == [4, 3, 2]
    assert shown[0] == {
        "play": 6,
        "chosen": ["KD"],
        "better": ["9D"],
        "points": 4,
        "noise": 3,
        "reason": "duck",
    }


def test_a_review_gives_no_reason_that_is_as_true_of_the_card_that_was_played():
    both_duck = Choice(position("2D 9D", OPENING, "4: TD"), ["2D"])
    [decision] = coaching.costliest([both_duck], [Judgement(["9D"], 2, 1)])
    assert decision["reason"] == "best_odds"
    both_feed = Choice(position("6H KH", *MOON_UNDER_WAY, "2: AD 3D 4D"), ["6H"])
    [decision] = coaching.costliest([both_feed], [Judgement(["KH"], 2, 1)])
    assert decision["reason"] == "best_odds"

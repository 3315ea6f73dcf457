"""The same rounds, played here and in OpenSpiel, must agree at every step."""

from collections import Counter
from random import Random

import pyspiel

from engine.cards import SEATS
from engine.match import Match, shuffled_hands
from tests.engine.deals import lopsided_hands

GAME = pyspiel.load_game("hearts(qs_breaks_hearts=false)")
OFFSETS = {"left": 1, "across": 2, "right": 3, "none": 0}
ACTIONS = {
    rank + suit: r * 4 + s
    for r, rank in enumerate("23456789TJQKA")
    for s, suit in enumerate("CDHS")
}
ROUNDS = 2_000


def test_every_set_of_legal_plays_and_every_score_agrees_with_open_spiel():
    met = Counter()
    for seed in range(ROUNDS):
        play_both(seed, met)
    # Agreement on the rare rules means something only if the deals reach them.
    assert len(met) == 5, met
    assert min(met.values()) >= 5, met


def play_both(seed: int, met: Counter) -> None:
    chance = Random(seed)
    hands = lopsided_hands(chance) if seed % 2 else shuffled_hands(chance)
    match = Match(chance.randint(1, 4))
    ours, theirs = match.deal(hands), GAME.new_initial_state()
    theirs.apply_action(OFFSETS[ours.pass_to])
    for index in range(52):
        theirs.apply_action(ACTIONS[hands[index % 4][index // 4]])

    if ours.phase == "passing":
        for seat in SEATS:
            passed = chance.sample(ours.hands[seat], 3)
            ours.pass_cards(seat, passed)
            for card in passed:
                assert theirs.current_player() + 1 == seat, seed
                theirs.apply_action(ACTIONS[card])

    while match.in_round:
        legal = ours.legal(ours.turn)
        assert ours.turn == theirs.current_player() + 1, seed
        assert sorted(ACTIONS[card] for card in legal) == theirs.legal_actions(), seed
        met.update(rare_cases(ours, legal))
        card = chance.choice(legal)
        ours.play(ours.turn, card)
        theirs.apply_action(ACTIONS[card])
        if ours.phase == "collecting":
            match.collect()

    assert theirs.is_terminal(), seed
    assert match.totals == [26 - value for value in theirs.returns()], seed
    met.update(["moon"] if ours.score().moon else [])


def rare_cases(round_, legal):
    hearts = [card for card in round_.hands[round_.turn] if card[1] == "H"]
    if round_.trick and not round_.tricks_collected and hearts and hearts[0] in legal:
        yield "only points on the first trick"
    if not round_.trick and round_.tricks_collected and not round_.hearts_broken and hearts:
        if legal == hearts:
            yield "only hearts to lead"
        if legal == ["QS"]:
            yield "only hearts and the queen to lead"
        if any(play.card == "QS" for play in round_.plays):
            yield "a lead after the queen, with hearts unbroken"

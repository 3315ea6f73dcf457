"""OpenSpiel's ISMCTS with 1,000 simulations, as an outside program for `copas arena`.

copas arena hard "exec:python -m benchmarks.ismcts"
"""

import json
import sys
from random import Random
from typing import Any

import pyspiel

from engine.cards import DECK, RANKS, SUITS, Card, suit
from engine.round import PASS_STEPS

_GAME = pyspiel.load_game("hearts(qs_breaks_hearts=false)")
_CARDS = [rank + name for rank in RANKS for name in SUITS]
_SIMULATIONS = 1000
_EXPLORATION = 10.0  # Its returns run from 0 to 26.


def imagine(question: dict[str, Any]) -> tuple[list[list[Card]], list[Card]]:
    """Some deal that fits the question, and the passes and plays that lead to it.

    A program that wants a whole game state is given this one, and samples the hidden cards afresh.
    """
    chance, me, step = Random(0), question["seat"] - 1, PASS_STEPS[question["pass_to"]]
    hands = _hands_at_first_trick(question, chance)
    if question["type"] == "pass":
        return hands, [card for hand in hands[:me] for card in hand[:3]]
    passes = [hands[(seat + step) % 4][:3] if step else [] for seat in range(4)]
    passes[me], passes[(me - step) % 4] = question["passed"], question["received"]
    dealt = [
        [card for card in hand if card not in passes[(seat - step) % 4]] + passes[seat]
        for seat, hand in enumerate(hands)
    ]
    plays = [play["card"] for play in question["plays"]]
    return dealt, [card for cards in passes for card in cards] + plays


def _hands_at_first_trick(question: dict[str, Any], chance: Random) -> list[list[Card]]:
    me, plays = question["seat"] - 1, question["plays"]
    hands: list[list[Card]] = [[] for _ in range(4)]
    barred: list[set[Card]] = [set() for _ in range(4)]
    for index, play in enumerate(plays):
        seat, card, led = play["seat"] - 1, play["card"], suit(plays[index // 4 * 4]["card"])
        hands[seat].append(card)
        if suit(card) != led:
            barred[seat] |= {other for other in DECK if suit(other) == led}
        if index < 4 and (suit(card) == "H" or card == "QS"):
            barred[seat] |= {other for other in DECK if suit(other) != "H" and other != "QS"}
        if index % 4 == 0 and led == "H" and all(suit(p["card"]) != "H" for p in plays[:index]):
            barred[seat] |= {other for other in DECK if suit(other) != "H"}
    hands[me] += question["hand"]
    taker = hands[(me + PASS_STEPS[question["pass_to"]]) % 4]
    taker += [card for card in question["passed"] if card not in taker]
    unseen = [card for card in DECK if not any(card in hand for hand in hands)]
    unseen.sort(key=lambda card: -sum(card in cards for cards in barred))
    while True:
        tried = [list(hand) for hand in hands]
        for card in unseen:
            room = [(13 - len(tried[s])) * (card not in barred[s]) for s in range(4)]
            if not any(room):
                break
            chance.choices(tried, room)[0].append(card)
        else:
            return tried


def answer(question: dict[str, Any]) -> list[Card]:
    if len(question["legal"]) == 1:
        return list(question["legal"])
    dealt, moves = imagine(question)
    if question["type"] == "pass":
        # OpenSpiel crashes when it samples a deal after another seat has passed. So we pass first.
        dealt, moves = dealt[question["seat"] - 1 :] + dealt[: question["seat"] - 1], []
    state = _GAME.new_initial_state()
    state.apply_action(PASS_STEPS[question["pass_to"]])
    for card in [dealt[index % 4][index // 4] for index in range(52)] + moves:
        state.apply_action(_CARDS.index(card))
    seed = question["seed"] % 2**31
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    bot = pyspiel.ISMCTSBot(seed, rollouts, _EXPLORATION, _SIMULATIONS, -1, most_visited)
    cards = []
    for _ in range(3 if question["type"] == "pass" else 1):
        action = bot.step(state)
        state.apply_action(action)
        cards.append(_CARDS[action])
    return cards


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"cards": answer(json.loads(line))}), flush=True)

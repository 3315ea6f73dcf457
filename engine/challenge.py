"""The day's challenge: four deals that follow from the date, and the hard bot's go at them."""

from collections.abc import Callable
from hashlib import sha256

from engine.bots import quick
from engine.bots.knowledge import Knowledge, knowledge_of, seed_of
from engine.bots.steps import Job, Steps
from engine.cards import DECK, Card
from engine.match import Match
from engine.round import PASS_CYCLE, RoundLog

ROUNDS = len(PASS_CYCLE)
SEAT = 1
"""The person's. Medium bots have the others."""


def hands(day: str, number: int) -> list[list[Card]]:
    """`day` is like 2027-01-31. No release may change these, so they owe nothing to `random`."""
    deck = sorted(DECK, key=lambda card: sha256(f"copas {day} {number} {card}".encode()).digest())
    return [deck[start::4] for start in range(4)]


def play(day: str, search: Callable[[Knowledge, int], Steps[list[Card]]]) -> Steps[list[RoundLog]]:
    """The four rounds, with that bot in the person's seat. It has no answer before the last."""
    match, logs = Match(), []
    for number in range(1, ROUNDS + 1):
        round_ = match.deal(hands(day, number))
        while match.in_round:
            seat = round_.awaited()[0]
            known = knowledge_of(match, seat)
            if seat == SEAT:
                job = Job(search(known, seed_of(known)), [])
                while not job.finished:
                    job.step()
                    yield []
            cards = job.answer if seat == SEAT else quick.choose(known)
            if known.legal:
                round_.play(seat, cards[0])
            else:
                round_.pass_cards(seat, cards)
            if round_.phase == "collecting":
                match.collect()
        logs.append(round_.log())
    return logs

"""What the search and the belief each add to the hard bot's network, on the same deals."""

import argparse
import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

from copas.arena.contestants import Function, enter
from copas.arena.duel import Side, figures, half_width, play_deal
from engine.bots.hard import player
from engine.bots.knowledge import Knowledge
from engine.bots.steps import Job
from engine.cards import Card


def _stopped(known: Knowledge, seed: int, stages: int) -> list[Card]:
    """As on a busy server."""
    job = Job(player.search(known, seed), [])
    for _ in range(1 + stages):
        if not job.finished:
            job.step()
    return job.answer


_VERSIONS: dict[str, Callable[[Knowledge, int], list[Card]]] = {
    "whole": player.choose,
    "no belief": partial(player.choose, reads=False),
    "half of the search": partial(_stopped, stages=4),
    "an eighth of the search": partial(_stopped, stages=1),
    "network alone": partial(player.choose, effort=0),
}


def _play(name: str, seed: int, deal: int) -> list[Side]:
    return play_deal([Function(name, _VERSIONS[name]), enter("medium", 0)], seed, deal, 2)


def _interval(samples: list[float]) -> str:
    return f"{fmean(samples):.2f} ± {half_width(samples) or math.inf:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("--deals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--only", choices=_VERSIONS, action="append", metavar="VERSION")
    args = parser.parse_args()
    player.warm_up()
    leads: dict[str, list[float]] = {}
    with ProcessPoolExecutor(args.processes) as pool:
        for name in args.only or _VERSIONS:
            deals = list(pool.map(partial(_play, name, args.seed), range(args.deals)))
            own = [fmean(b.points) - fmean(a.points) for a, b in deals]
            report = figures(deals)
            print(
                f"{name}: {_interval(own)} over medium, {report['a_ms_per_move']:.1f} ms a move, "
                f"{report['a_moons']} moons in {report['rounds']} rounds",
                flush=True,
            )
            for earlier, theirs in leads.items():
                losses = [other - mine for mine, other in zip(own, theirs, strict=True)]
                print(f"  {_interval(losses)} less than {earlier}", flush=True)
            leads[name] = own


if __name__ == "__main__":
    main()

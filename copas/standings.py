"""Adds up recorded matches by the names of those who were dealt the cards."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from engine.match import Match


@dataclass(slots=True)
class Standing:
    matches: int = 0
    """Finished ones, whose last round they played."""
    wins: int = 0
    rounds: int = 0
    points: int = 0
    moons: int = 0


def by_name(played: Iterable[tuple[Match, list[list[str]]]]) -> dict[str, Standing]:
    """Takes each match with its rounds' names. The fewest points a round come first."""
    standings: dict[str, Standing] = defaultdict(Standing)
    for match, players in played:
        for number, (score, names) in enumerate(zip(match.sheet, players, strict=False), 1):
            last = match.winner is not None and number == len(match.sheet)
            for seat, name in enumerate(names, 1):
                standing = standings[name]
                standing.matches += last
                standing.wins += last and match.winner == seat
                standing.rounds += 1
                standing.points += score.points[seat - 1]
                standing.moons += score.moon == seat
    standings.pop("", None)
    return dict(sorted(standings.items(), key=lambda each: each[1].points / each[1].rounds))

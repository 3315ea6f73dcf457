"""Check recorded matches against the rules of Hearts, and score them.

Prints each round's points, the totals and the winner, or the first thing that is wrong with the
record. Several records are also added up by the players' names. Exits with 1 if any record was
refused.
"""

import argparse
import gc
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from copas.printable import printable
from copas.standings import Standing, by_name
from engine.cards import SEATS
from engine.match import END_SCORE, Match
from engine.records import RecordError, read_and_replay
from gateway.small_files import MIB, read_small

# A long match takes some 30 KB. The limit keeps a wrong file from filling the memory.
LARGEST_FILE = 16 * MIB


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a recorded match in JSON; - reads standard input"
    )
    parser.add_argument(
        "--json", action="store_true", help="print one line of JSON for each file, in order"
    )


def run(args: argparse.Namespace) -> int:
    status, played = 0, []
    for name in args.files:
        try:
            match, players = _replayed(_read(name))
        except RecordError as error:
            status = 1
            answer, lines = {"error": asdict(error)}, [f"Refused ({error.code}). {error}"]
        else:
            answer, lines = _answer(match, players), _score_sheet(match, players)
            played.append((match, players))
        print(json.dumps(answer) if args.json else "\n  ".join(map(_shown, [name, *lines])))
    if not args.json and len(played) > 1 and (standings := by_name(played)):
        print("\n  ".join(map(_shown, ["By name", *_standings(standings)])))
    return status


def _read(name: str) -> bytes:
    try:
        if name != "-":
            return read_small(Path(name), LARGEST_FILE)
        data = sys.stdin.buffer.read(LARGEST_FILE + 1)
    except OSError as error:
        raise RecordError("bad_record", f"The file cannot be read: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        raise RecordError("bad_record", f"The file is over {LARGEST_FILE // MIB} MiB.")
    return data


def _replayed(data: bytes) -> tuple[Match, list[list[str]]]:
    # JSON holds no cycles, and looking for them would take two thirds of the time on a large file.
    gc.disable()
    try:
        return read_and_replay(data)
    finally:
        gc.enable()


def _answer(match: Match, players: list[list[str]]) -> dict[str, Any]:
    named = {name: asdict(each) for name, each in by_name([(match, players)]).items()}
    turn = match.round.turn if match.round else None
    return {
        "rounds": [{"points": score.points, "moon": score.moon} for score in match.sheet],
        "totals": match.totals,
        "winner": match.winner,
        "turn": turn,
        "legal": match.current().legal(turn) if turn else [],
        **({"players": players, "by_name": named} if any(map(any, players)) else {}),
    }


def _score_sheet(match: Match, players: list[list[str]]) -> list[str]:
    """A new heading comes wherever the players change."""
    heads = [
        [n or f"Seat {seat}" for seat, n in enumerate(each, 1)] for each in players or [[""] * 4]
    ]
    widths = [max(8, *(2 + len(head[index]) for head in heads)) for index in range(len(SEATS))]

    def row(label: str, cells: Sequence[object]) -> str:
        return f"{label:<9}" + "".join(map(str.rjust, map(str, cells), widths))

    lines = [row("", heads[0])]
    carried = [
        total - sum(score.points[index] for score in match.sheet)
        for index, total in enumerate(match.totals)
    ]
    if any(carried):
        lines.append(row("Before", carried))
    first = match.round_number - len(match.sheet) + (0 if match.in_round else 1)
    for place, (score, head) in enumerate(zip(match.sheet, heads, strict=False)):
        if place and head != heads[place - 1]:
            lines.append(row("", head))
        shooter = score.moon and (players[place][score.moon - 1] or f"seat {score.moon}")
        moon = f"  {shooter} shot the moon" if shooter else ""
        lines.append(row(f"Round {first + place}", score.points) + moon)
    return [*lines, row("Total", match.totals), _outcome(match, heads[-1])]


def _outcome(match: Match, names: list[str]) -> str:
    if match.round and (turn := match.round.turn):
        legal = " ".join(match.round.legal(turn))
        return f"Round {match.round_number} is unfinished. {names[turn - 1]} may play: {legal}"
    if match.winner:
        return f"{names[match.winner - 1]} wins."
    short = f" in this match to {match.target}" if match.target != END_SCORE else ""
    return f"No winner yet{short}: round {match.round_number + 1} comes next."


def _standings(standings: dict[str, Standing]) -> list[str]:
    rows: list[Sequence[str]] = [("", "Matches", "Wins", "Rounds", "Points", "A round", "Moons")]
    for name, each in standings.items():
        counts = map(str, (each.matches, each.wins, each.rounds, each.points))
        rows.append((name, *counts, f"{each.points / each.rounds:.1f}", str(each.moons)))
    width = max(map(len, standings))
    return [name.ljust(width) + "".join(cell.rjust(9) for cell in rest) for name, *rest in rows]


def _shown(name: str) -> str:
    """A name may hold letters that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(name).encode(encoding, "backslashreplace").decode(encoding)

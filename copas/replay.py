"""Check recorded matches against the rules of Hearts, and score them.

Prints each round's points, the totals and the winner, or the first thing that is wrong with the
record. Exits with 1 if any record was refused.
"""

import argparse
import gc
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from copas.printable import printable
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
    status = 0
    for name in args.files:
        try:
            match = _replayed(_read(name))
        except RecordError as error:
            status = 1
            answer, lines = {"error": asdict(error)}, [f"Refused ({error.code}). {error}"]
        else:
            answer, lines = _answer(match), _score_sheet(match)
        print(json.dumps(answer) if args.json else "\n  ".join([_shown(name), *lines]))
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


def _replayed(data: bytes) -> Match:
    # JSON holds no cycles, and looking for them would take two thirds of the time on a large file.
    gc.disable()
    try:
        return read_and_replay(data)
    finally:
        gc.enable()


def _answer(match: Match) -> dict[str, Any]:
    turn = match.round.turn if match.round else None
    return {
        "rounds": [{"points": score.points, "moon": score.moon} for score in match.sheet],
        "totals": match.totals,
        "winner": match.winner,
        "turn": turn,
        "legal": match.current().legal(turn) if turn else [],
    }


def _score_sheet(match: Match) -> list[str]:
    lines = [_row("", [f"Seat {seat}" for seat in SEATS])]
    carried = [
        total - sum(score.points[index] for score in match.sheet)
        for index, total in enumerate(match.totals)
    ]
    if any(carried):
        lines.append(_row("Before", carried))
    first = match.round_number - len(match.sheet) + (0 if match.in_round else 1)
    for number, score in enumerate(match.sheet, first):
        moon = f"  seat {score.moon} shot the moon" if score.moon else ""
        lines.append(_row(f"Round {number}", list(score.points)) + moon)
    return [*lines, _row("Total", match.totals), _outcome(match)]


def _row(label: str, cells: list[int] | list[str]) -> str:
    return f"{label:<9}" + "".join(f"{cell:>8}" for cell in cells)


def _outcome(match: Match) -> str:
    if match.round and (turn := match.round.turn):
        legal = " ".join(match.round.legal(turn))
        return f"Round {match.round_number} is unfinished. Seat {turn} may play: {legal}"
    if match.winner:
        return f"Seat {match.winner} wins."
    short = f" in this match to {match.target}" if match.target != END_SCORE else ""
    return f"No winner yet{short}: round {match.round_number + 1} comes next."


def _shown(name: str) -> str:
    """A file's name may hold letters that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(name).encode(encoding, "backslashreplace").decode(encoding)

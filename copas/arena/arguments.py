"""The arguments that `copas arena` and `copas bot` share."""

import argparse
import re
import shlex

from copas.arena.contestants import BUILT_IN, OUTSIDE


def add_move_seconds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--move-seconds",
        type=count,
        default=60,
        metavar="S",
        help="how long a function or a program may take to answer (default: 60)",
    )


def bot(text: str) -> str:
    if text in BUILT_IN or re.fullmatch(rf"(?!{OUTSIDE}).+\.py:\w+", text):
        return text
    try:
        if text.startswith(OUTSIDE) and shlex.split(text.removeprefix(OUTSIDE)):
            return text
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"the command cannot be read: {error}") from None
    raise argparse.ArgumentTypeError(
        f"a bot is {', '.join(BUILT_IN)}, FILE.py:FUNCTION or {OUTSIDE}COMMAND"
    )


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(text)

"""The bots that the arena can seat. Each is given its seat's knowledge and nothing else."""

import json
import os
import select
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Protocol

import psutil
from msgspec.structs import asdict

from copas.printable import printable
from engine.bots import quick
from engine.bots.knowledge import Knowledge
from engine.cards import Card

OUTSIDE = "exec:"
_LOAD_SECONDS = 60
_LONGEST_ANSWER = 65_536


class BotError(Exception):
    """A bot did not make a legal move."""


class Contestant(Protocol):
    name: str

    def choose(self, known: Knowledge, seed: int) -> list[Card]: ...

    def cpu_seconds(self) -> float: ...


def _random(known: Knowledge, seed: int) -> list[Card]:
    return Random(seed).sample(known.legal or known.hand, 1 if known.legal else 3)


def _hard(known: Knowledge, seed: int) -> list[Card]:
    from engine.bots.hard import player  # Numba takes a while to import.

    return player.choose(known, seed)


BUILT_IN: dict[str, Callable[[Knowledge, int], list[Card]]] = {
    "random": _random,
    "easy": lambda known, seed: quick.choose(known, "easy", seed),
    "medium": lambda known, seed: quick.choose(known, "medium", seed),
    "hard": _hard,
}


def enter(name: str, move_seconds: float) -> Contestant:
    if name in BUILT_IN:
        return Function(name, BUILT_IN[name])
    if name.startswith(OUTSIDE):
        return _Program(name, shlex.split(name.removeprefix(OUTSIDE)), move_seconds)
    runner = [sys.executable, "-P", "-u", "-m", "copas.arena.function", *name.rsplit(":", 1)]
    program = _Program(name, runner, move_seconds)
    program.read_answer(max(move_seconds, _LOAD_SECONDS))
    return program


def legal_choice(bot: Contestant, known: Knowledge, seed: int) -> list[Card]:
    """Raises `BotError`, with the position as the line that an outside program is given."""
    try:
        cards, allowed = bot.choose(known, seed), known.legal or known.hand
        if not len(cards) == len(set(cards) & set(allowed)) == (1 if known.legal else 3):
            rule = "A play is one of those." if known.legal else "A pass is three different cards."
            chosen = json.dumps(cards)[:80]
            raise BotError(f"{bot.name} chose {chosen} from {' '.join(allowed)}. {rule}")
    except BotError as error:
        raise BotError(f"{error}\nThe position:\n  {_question(known, seed)}") from None
    return cards


def _question(known: Knowledge, seed: int) -> str:
    question = {"type": "play" if known.legal else "pass", "seed": seed, **asdict(known)}
    question["plays"] = [play._asdict() for play in known.plays]
    return json.dumps(question)


class Function:
    """A bot that runs in this process."""

    def __init__(self, name: str, choose: Callable[[Knowledge, int], list[Card]]) -> None:
        self.name = name
        self._choose = choose
        self._spent = 0.0

    def choose(self, known: Knowledge, seed: int) -> list[Card]:
        began = time.thread_time()
        cards = self._choose(known, seed)
        self._spent += time.thread_time() - began
        return cards

    def cpu_seconds(self) -> float:
        return self._spent


class _Program:
    def __init__(self, name: str, command: list[str], move_seconds: float) -> None:
        self.name = name
        self._move_seconds = move_seconds
        self._unread = b""
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
        except OSError as error:
            raise BotError(f"{name} cannot be started: {error.strerror}.") from None

    def choose(self, known: Knowledge, seed: int) -> list[Card]:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # Reading then says that it has exited.
            self._process.stdin.write(_question(known, seed).encode() + b"\n")
        line, answer = self.read_answer(self._move_seconds)
        match answer:
            case {"cards": [*cards]} if all(isinstance(card, str) for card in cards):
                return cards
        said = json.dumps(line[:80].decode(errors="replace"))
        raise BotError(f'{self.name} answered {said}, and not a line such as {{"cards": ["QS"]}}.')

    def read_answer(self, seconds: float) -> tuple[bytes, object]:
        line, answer = self._read_line(seconds), None
        with suppress(ValueError, RecursionError):
            answer = json.loads(line)
        if isinstance(answer, dict) and answer.keys() == {"error"}:
            lines = str(answer["error"]).splitlines()
            raise BotError(f"{self.name} " + "\n".join(map(printable, lines)))
        return line, answer

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            root = psutil.Process(self._process.pid)
            return sum(sum(p.cpu_times()[:4]) for p in (root, *root.children(recursive=True)))
        return 0.0

    def _read_line(self, seconds: float) -> bytes:
        output, deadline = self._process.stdout, time.monotonic() + seconds
        assert output
        while b"\n" not in self._unread and len(self._unread) < _LONGEST_ANSWER:
            if not select.select([output], [], [], max(0, deadline - time.monotonic()))[0]:
                advice = " Does it flush its output after each line?" * self.name.startswith(
                    OUTSIDE
                )
                raise BotError(f"{self.name} gave no answer in {seconds:g} s.{advice}")
            if not (more := os.read(output.fileno(), _LONGEST_ANSWER)):
                raise BotError(f"{self.name} ended without answering.")
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return line

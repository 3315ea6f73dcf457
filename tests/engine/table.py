"""A room with a clock that the test moves, and people known by their first names."""

from contextlib import contextmanager
from itertools import count
from random import Random

import pytest

from engine.cards import SEATS
from engine.match import shuffled_hands
from engine.refusal import Refusal
from engine.room import commands, views
from engine.room.room import Room
from engine.room.state import Options
from engine.saving import saved_match, snapshot
from tests.engine.deals import stacked

SECOND = 1_000
NAMES = ("Ana", "Bia", "Caio", "Davi")
# Seat 1 keeps the two of clubs when it passes its last three cards, and so opens the round.
SEAT_ONE_OPENS = stacked(
    "2C 3C 4C 2D 3D 4D 2H 3H 4H 2S 3S 4S 5S",
    "5C 6C 7C 5D 6D 7D 5H 6H 7H 6S 7S 8S 9S",
    "8C 9C TC 8D 9D TD 8H 9H TH JH TS JS QS",
)

_COMMANDS = {
    "sit": commands.Sit,
    "stand": commands.Stand,
    "leave": commands.Leave,
    "add_bot": commands.AddBot,
    "set_bot": commands.SetBot,
    "allow_hints": commands.AllowHints,
    "autoplay": commands.Autoplay,
    "remove_bot": commands.RemoveBot,
    "remove_person": commands.RemovePerson,
    "readmit": commands.Readmit,
    "hand_over": commands.HandOver,
    "unseat": commands.Unseat,
    "lock": commands.Lock,
    "say": commands.Say,
    "nudge": commands.Nudge,
    "pass": commands.Pass,
    "play": commands.Play,
}


@contextmanager
def refused(code: str):
    with pytest.raises(Refusal) as caught:
        yield
    assert caught.value.code == code


class Table:
    """Ana created the room. Nobody has entered yet."""

    def __init__(self, **options) -> None:
        self.now = 1_000_000
        self.deals = [SEAT_ONE_OPENS]
        self.ids: dict[str, str] = {}
        self._chance = Random(1)
        self._command_ids = count()
        self.room = Room("ABCDEF", Options(**options), "token-Ana", self.deal, self.now)

    @classmethod
    def seated(cls, people: int = 2, **options) -> "Table":
        """Ana, Bia, Caio and Davi from seat 1 on, and bots in the seats that remain."""
        table = cls(**options)
        for seat, name in zip(SEATS, NAMES[:people], strict=False):
            table.enter(name)
            table.do(name, "sit", seat=seat)
        for seat in SEATS[people:]:
            table.do("Ana", "add_bot", seat=seat)
        return table

    @classmethod
    def at(cls, phase: str, people: int = 2, **options) -> "Table":
        """As `seated`, at the first moment of this phase. When `playing`, it is Ana's turn."""
        table = cls.seated(people, **options)
        table.play_until(phase)
        return table

    def deal(self):
        return self.deals.pop(0) if self.deals else shuffled_hands(self._chance)

    # Inputs

    def enter(self, name: str, *, watch: bool = False) -> None:
        self.ids[name] = self.room.enter([f"token-{name}"], name, self.now, watch=watch).id

    def drop(self, *names: str) -> None:
        for name in names:
            self.room.disconnect(self.ids[name], self.now)

    def cut_off(self, *names: str) -> None:
        self.room.outage([self.ids[name] for name in names], self.now)

    def crash(self, down_for: int = 0) -> None:
        saved = snapshot.dump(self.room)
        self.now += down_for
        self.room = snapshot.recover(saved, self.deal, self.now)

    def expire(self) -> None:
        self.drop(*self.ids)
        while not self.room.ended:
            self.wait(self.room.deadline() - self.now)

    def resume(self, name: str, wall_ms: int = 0) -> None:
        """The room expires, and a day later this person opens its saved match."""
        self.expire()
        assert self.may_resume(name)
        saved = saved_match.load(saved_match.dump(self.room, []))
        self.now += 86_400 * SECOND
        self.room = snapshot.recover(saved.snapshot, self.deal, self.now)
        self.room.resume(self.ids[name], wall_ms)
        self.enter(name)

    def may_resume(self, name: str) -> bool:
        return self.you(name)["may_resume"]

    def do(self, name: str, kind: str, **fields) -> None:
        fields.setdefault("id", f"command-{next(self._command_ids)}")
        command = _COMMANDS.get(kind, commands.Control)(type=kind, **fields)
        self.room.apply(self.ids[name], command, self.now)

    def refuse(self, code: str, name: str, kind: str, **fields) -> None:
        """The command is refused with this code, and nothing that is saved changes."""
        self._update_clocks()
        before = snapshot.dump(self.room)
        with refused(code):
            self.do(name, kind, **fields)
        assert snapshot.dump(self.room) == before

    def wait(self, ms: int) -> None:
        """Lets time pass, ticking at each deadline as the room's actor does."""
        end = self.now + ms
        while (deadline := self.room.deadline()) is not None and deadline <= end:
            self.now = deadline
            self.room.tick(deadline)
        self.now = end
        self._update_clocks()

    def _update_clocks(self) -> None:
        """Any input takes the time that has passed off the clocks. This one does no more."""
        self.room.disconnect("nobody", self.now)

    def move(self, name: str, **fields) -> None:
        you = self.you(name)
        if you["must"] == "pass":
            self.do(name, "pass", cards=you["hand"][-3:], **fields)
        else:
            self.do(name, "play", card=you["legal"][0], **fields)

    def step(self) -> None:
        """A connected person moves, or else the host deals, or else the next clock runs out."""
        present = [name for name, person in self.ids.items() if person in self.room.connected]
        if movers := [name for name in present if self.you(name)["must"]]:
            self.move(movers[0])
        elif not self.room.match.in_round and not self.room.options.bot_only:
            self.do(self.host, "start")
        else:
            self.now = self.room.deadline()
            self.room.tick(self.now)

    def play_until(self, phase: str) -> None:
        while self.room.match.phase != phase:
            self.step()

    def play_until_turn_of(self, name: str) -> None:
        while self.you(name)["must"] != "play":
            self.step()

    # What people see

    @property
    def view(self):
        return views.room_view(self.room, self.now)

    def you(self, name: str):
        return views.you_view(self.room, self.ids[name])

    def seat(self, number: int):
        return self.view["seats"][number - 1]

    def seats(self, field: str) -> list:
        return [seat[field] for seat in self.view["seats"]]

    @property
    def host(self) -> str | None:
        return next((person["name"] for person in self.view["people"] if person["host"]), None)

    @property
    def owner(self) -> str | None:
        return next((name for name in self.ids if self.you(name)["owner"]), None)

    def place(self, name: str) -> int | None:
        return self.you(name)["seat"] or self.you(name)["reserved"]

    @property
    def people(self) -> list[str]:
        return [person["name"] for person in self.view["people"]]

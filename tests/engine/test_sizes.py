"""However a host and any number of visitors behave, a room stores and sends only so much."""

import json
from base64 import urlsafe_b64encode
from random import Random

import pytest
from msgspec.json import encode

from engine import records
from engine.cards import SEATS
from engine.coach import coaching
from engine.room import commands, views
from engine.room.handlers import MOST_ROUNDS
from engine.room.people import NAMED_REMOVALS, REMEMBERED_DEVICES, REMEMBERED_REMOVALS
from engine.saving import saved_match, snapshot
from tests.engine.table import SECOND, Table, refused

KB = 1024


class Hostile(Table):
    """Everything that people choose is as long as it may be, and too random to compress."""

    def __init__(self) -> None:
        self.chance = Random(0)
        super().__init__(name=self.text(40), holder="HOLDER12", public=True, turn_ms=60 * SECOND)
        self.enter("Ana")
        self.fill_up("Ana")

    def text(self, length: int) -> str:
        return "".join(chr(self.chance.randrange(0x20000, 0x2A000)) for _ in range(length))

    def hash(self) -> str:
        return urlsafe_b64encode(self.chance.randbytes(18)).decode()

    def command_id(self) -> str:
        """JSON takes six bytes for each of these characters."""
        return "".join(chr(self.chance.randrange(14, 32)) for _ in range(64))

    def visitor(self, devices: int = REMEMBERED_DEVICES, credential: str = "") -> str:
        name = self.text(24)
        self.ids[name] = self.room.enter([credential or self.hash()], name, self.now, watch=True).id
        if devices:
            self.fill_up(name, devices)
        return name

    def fill_up(self, name: str, devices: int = REMEMBERED_DEVICES) -> None:
        person = self.ids[name]
        for _ in range(devices):
            self.room.offer_transfer(person, secret := self.hash(), self.now)
            self.room.enter([self.hash()], name, self.now, transfer=secret)
        self.room.offer_transfer(person, self.hash(), self.now)
        for _ in range(32):
            command = commands.Rename(id=self.command_id(), name=name)
            self.room.apply(person, command, self.now)

    def remove(self, visitors: int, devices: int = 0) -> None:
        for _ in range(visitors):
            self.do("Ana", "remove_person", person=self.ids.pop(self.visitor(devices)))

    def play_rounds(self, most: int) -> None:
        """Four new people play each round, and keep the lowest totals tied."""
        for _ in range(most):
            players = [self.visitor() for _ in SEATS]
            for seat, name in zip(SEATS, players, strict=True):
                self.do(name, "sit", seat=seat)
            self.do("Ana", "start")
            while self.room.match.in_round:
                self.room.match.totals = [0, 0, 0, 0]
                self.step()
            for name in players:
                self.do(name, "stand")
                self.room.disconnect(self.ids.pop(name), self.now)


def sizes(table: Table) -> dict[str, int]:
    room = table.room
    rounds = [snapshot.dump_round(each) for each in room.finished_rounds]
    found = {
        "snapshot": len(snapshot.dump(room)),
        "state": len(encode([table.view, table.you("Ana")])),
        "summary": len(encode(views.summary(room))),
        "round": max(map(len, rounds), default=0),
    }
    table.expire()
    found["tombstone"] = len(snapshot.dump_expired(room, 1, saved=True))
    found["saved match"] = len(saved_match.dump(room, rounds))
    return found


def test_the_worst_room_stays_small():
    table = Hostile()
    table.play_rounds(MOST_ROUNDS)
    table.remove(300)
    assert len(encode(table.you("Ana")["removed"])) < 1.3 * KB
    for _ in range(100):
        table.do(name := table.visitor(), "say", phrase="hello")
        table.do(name, "leave")
    for _ in range(31):
        table.visitor()
    limits = {
        "snapshot": 200,
        "state": 13,
        "summary": 0.5,
        "round": 2,
        "tombstone": 4.1,
        "saved match": 60,
    }
    assert {what: size for what, size in sizes(table).items() if size > limits[what] * KB} == {}


def test_watchers_add_next_to_nothing_to_a_saved_match():
    quiet, crowded = Hostile(), Hostile()
    for table in (quiet, crowded):
        table.play_rounds(1)
    for _ in range(31):
        crowded.visitor()
    assert sizes(crowded)["saved match"] < sizes(quiet)["saved match"] + KB / 2


def test_a_tie_cannot_be_kept_up_for_ever_and_every_player_may_still_resume():
    table = Hostile()
    table.play_rounds(MOST_ROUNDS)
    table.refuse("wrong_phase", "Ana", "start")
    table.expire()
    saved = saved_match.load(saved_match.dump(table.room, []))
    room = snapshot.recover(saved.snapshot, table.deal, table.now)
    players = [person for person in table.room.people.by_id.values() if person.name != "Ana"]
    assert len(players) == 4 * MOST_ROUNDS
    assert all(room.may_resume(room.people.find(each.devices[-1])) for each in players)


def test_strangers_who_are_promised_a_place_and_only_watch_cannot_crowd_a_room():
    table = Hostile()
    while views.summary(table.room)["places"] and len(table.people) < 100:
        table.room.promise_place(credential := table.hash(), table.now)
        table.visitor(0, credential)
    assert len(table.people) == table.room.options.max_people + len(SEATS)


def remove(table: Table, names: list[str]) -> None:
    for name in names:
        table.enter(name)
        table.do("Ana", "remove_person", person=table.ids[name])


def shut_out(table: Table, names: list[str]) -> list[str]:
    return [name for name in names if table.room.people.was_removed(f"token-{name}")]


@pytest.mark.parametrize(("max_people", "remembered"), [(32, REMEMBERED_REMOVALS), (100, 200)])
def test_the_latest_removals_are_refused_and_the_very_latest_are_named(max_people, remembered):
    table, names = Table.seated(1, max_people=max_people), [f"V{n}" for n in range(300)]
    remove(table, names)
    assert shut_out(table, names) == names[-remembered:]
    assert [each["name"] for each in table.you("Ana")["removed"]] == names[-NAMED_REMOVALS:]
    for each in table.you("Ana")["removed"]:
        table.do("Ana", "readmit", person=each["id"])
    table.crash()
    table.enter("Ana")
    assert table.you("Ana")["removed"] == []
    assert shut_out(table, names) == names[-remembered:-NAMED_REMOVALS]


def test_no_host_pushes_out_an_operators_removal():
    table = Table.seated()
    table.room.expel(table.ids["Bia"], table.now)
    remove(table, [f"V{n}" for n in range(300)])
    assert table.room.people.was_expelled("token-Bia")
    with refused("removed"):
        table.enter("Bia")


def test_a_room_that_was_stored_with_more_removals_keeps_them_until_the_next():
    table, names = Table.seated(1), [f"V{n}" for n in range(200)]
    stored = json.loads(snapshot.dump(table.room))
    barred = [
        {"id": f"p{n}", "name": name, "credentials": [f"token-{name}"], "by_operator": n == 2}
        for n, name in enumerate(names, 2)
    ]
    stored["people"] |= {"ever": 201, "barred": barred, "removed": [f"token-{n}" for n in names]}
    table.room = snapshot.recover(encode(stored), table.deal, table.now)
    table.enter("Ana")
    assert (shut_out(table, names), len(table.you("Ana")["removed"])) == (names, 199)
    remove(table, ["Eva"])
    assert shut_out(table, names) == [names[0], *names[1 - REMEMBERED_REMOVALS :]]


@pytest.mark.parametrize("stored_whole", [False, True])
def test_a_command_with_a_long_id_is_not_applied_twice(stored_whole):
    table, long_id = Table.at("playing"), "x" * 63
    table.do("Ana", "pause", id=long_id + "1")
    if stored_whole:
        table.room.people.by_id["p1"].recent_ids[-1] = long_id + "1"
    table.crash()
    table.enter("Ana")
    table.do("Ana", "resume", id=long_id + "2")
    table.do("Ana", "pause", id=long_id + "1")
    assert not table.view["paused"]


def test_a_players_command_is_not_applied_again_in_the_resumed_match():
    table = Table.at("playing", 1)
    table.do("Ana", "pause", id="first")
    for _ in range(15):
        table.do("Ana", "resume")
    table.resume("Ana")
    table.do("Ana", "pause", id="first")
    assert not table.view["paused"]


def test_only_the_latest_hints_for_a_decision_are_remembered():
    table = Table.at("passing", 1)
    known, hand = coaching.position_for_hint(table.room, "p1"), table.you("Ana")["hand"]
    for start in range(10):
        coaching.note_hint(table.room, "p1", coaching.Choice(known, hand[start : start + 3]))
    [hints] = table.room.own_moves["p1"].hints.values()
    assert (len(hints), set(hints[-1])) == (coaching.HINTS_REMEMBERED, set(hand[9:12]))


def test_the_hash_of_the_creators_address_is_stored_and_shown_to_nobody():
    table = Table.at("round_over", holder="HOLDER12", public=True)
    record = records.public_record(table.room.finished_rounds)
    shown = [table.view, table.you("Ana"), views.summary(table.room), record]
    assert "HOLDER12" not in repr(shown)
    table.resume("Ana")
    assert table.room.options.holder == "HOLDER12"

"""Our own bugs, put into every kind of work that a room does. None may cost the game."""

import time
from contextlib import closing

import pytest

from cluster.actor.failures import RETRY_MS
from cluster.protocol.calls import RoomSpec
from cluster.store import set_aside
from cluster.store.interface import End, Located, StoreDown, Tombstone
from cluster.store.sqlite.store import SqliteStore
from engine.coach import coaching
from engine.room import play, views
from engine.room.commands import AskHint, Control
from engine.room.room import Room
from engine.room.state import Options
from engine.round import Round
from engine.saving import snapshot
from tests.cluster.game import CODE, Game
from tests.cluster.stores import create, save
from tests.cluster.thinkers import think

ALWAYS = 10**9
HIDDEN_CARD = "QS"


class Bug:
    """Makes a function raise after it has done its work, which leaves the room half changed."""

    def __init__(self, monkeypatch, owner, name, error=KeyError, when=lambda *args: True):
        self.left = self.struck = 0
        real = getattr(owner, name)

        def faulty(*args, **kwargs):
            result = real(*args, **kwargs)
            if self.left and when(*args):
                self.left, self.struck = self.left - 1, self.struck + 1
                raise error(HIDDEN_CARD)
            return result

        monkeypatch.setattr(owner, name, faulty)


PLACES = {
    "command": (play, "move"),
    "timer": (play, "act_on_clocks"),
    "snapshot": (snapshot, "dump"),
    "view": (views, "you_view"),
    "write": (SqliteStore, "commit"),
    "recovery": (Round, "replay", ValueError),
    "outage": (Room, "outage"),
    "hello": (Room, "enter"),
    "deadline": (Room, "deadline"),
}


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqliteStore(str(tmp_path / "rooms.sqlite"))) as store:
        yield store


@pytest.mark.parametrize("place", PLACES)
def test_a_match_finishes_by_itself_through_a_hundred_failures(sqlite, monkeypatch, caplog, place):
    game, bug = Game(sqlite), Bug(monkeypatch, *PLACES[place])
    game.play_to_mid_trick(1)
    while bug.struck < 100:
        bug.left = 1
        if place in ("recovery", "outage", "hello"):
            game.new_actor()
        if game.ana.room["winner"]:
            game.do(game.ana, Control, type="new_match")
        game.play_until(lambda room: not bug.left or room["winner"])
        moves = sqlite.counters().get("moves")
        game.play_until(lambda room, m=moves: sqlite.counters()["moves"] != m or room["winner"])
    bug.left = 0
    game.finish()
    assert sqlite.copies() == []
    assert set(game.ana.refusals + game.bia.refusals) <= {"internal_error"}
    assert (caplog.text.count("failed with"), HIDDEN_CARD in caplog.text) == (100, False)


@pytest.mark.parametrize("place", PLACES)
def test_a_match_is_whole_after_a_hundred_failures_in_a_row(sqlite, monkeypatch, place):
    game, bug = Game(sqlite), Bug(monkeypatch, *PLACES[place])
    game.play_to_mid_trick(2)
    sheet, bug.left = game.ana.room["sheet"], 100
    if place in ("recovery", "outage", "hello"):
        game.new_actor()
    for _ in range(5_000):
        game.step() if game.ana.connection else game.wait(1_000)
        if isinstance(game.stored, Tombstone):
            left, bug.left = bug.left, 0  # The gateway, which restores, does not have the bug.
            set_aside.restore(sqlite, CODE)
            bug.left = left
            game.new_actor()
        if not bug.left:
            break
    assert bug.struck == 100
    game.finish()
    assert game.ana.room["sheet"][:1] == sheet


def test_a_command_that_always_fails_is_always_refused_and_changes_nothing(sqlite, monkeypatch):
    game, bug = Game(sqlite), Bug(monkeypatch, play, "move")
    game.play_to_mid_trick(1)
    you, trick, bug.left = game.ana.you, game.ana.room["trick"], ALWAYS
    for _ in range(20):
        game.step()
    assert game.ana.refusals == ["internal_error"] * 20
    assert (game.ana.you, game.bia.room["trick"], sqlite.copies()) == (you, trick, [])


async def test_a_hint_that_fails_is_refused_and_not_asked_for_again(sqlite, monkeypatch):
    game = Game(sqlite)
    game.do(game.ana, Control, type="start")
    game.actor.rooms[CODE].room.options = Options(hints=True)
    Bug(monkeypatch, coaching, "reason_for").left = ALWAYS
    game.do(game.ana, AskHint)
    await think(game.actor)
    game.thinkers.open[0].answer.set_result(None)
    await think(game.actor)
    game.settle()
    await think(game.actor)
    assert (game.ana.refusals, game.thinkers.open) == (["internal_error"], [])
    game.finish()


def test_a_timer_that_always_fails_holds_its_room_until_it_is_restored(store, monkeypatch, caplog):
    game = Game(store)
    bug = Bug(monkeypatch, Room, "tick", when=lambda room, now: room.code == CODE)
    game.play_to_mid_trick(2)
    game.actor.create(
        RoomSpec("NEXT", Options(bot_ms=10, collect_ms=10, lifetime_ms=600_000), "operator")
    )
    bug.left, began = ALWAYS, game.now
    game.play_until(lambda room: isinstance(game.stored, Tombstone))
    assert (game.stored.reason, bug.struck) == ("set_aside", len(RETRY_MS) + 1)
    assert game.now - began >= sum(RETRY_MS)
    assert f"copas admin restore {CODE}" in caplog.text
    assert (list(game.actor.rooms), game.actor.held) == (["NEXT"], 1)
    assert game.actor.rooms["NEXT"].room.match.sheet  # Its bots have played a whole round.

    seen, bug.left = (game.ana.you, game.ana.room["trick"], game.ana.room["sheet"]), 0
    set_aside.restore(store, CODE)
    game.new_actor()
    game.settle()
    assert (game.ana.you, game.ana.room["trick"], game.ana.room["sheet"]) == seen
    assert (store.copies(), game.ana.dismissals) == ([], [])
    game.finish()


def test_a_room_whose_write_fails_takes_no_neighbour_with_it(sqlite, monkeypatch):
    game = Game(sqlite)
    game.actor.create(RoomSpec("BAD", Options(bot_ms=100, lifetime_ms=600_000), "operator"))
    game.settle()
    Bug(
        monkeypatch,
        SqliteStore,
        "_write",
        when=lambda store, db, owner, write, _: write.code == "BAD",
    ).left = ALWAYS
    game.finish()
    assert ([aside.code for aside in sqlite.copies()], game.stored.epoch) == (["BAD"], 1)


def test_failures_far_apart_never_add_up(sqlite, monkeypatch):
    game, bug = Game(sqlite), Bug(monkeypatch, Room, "outage")
    for _ in range(20):
        bug.left = 1
        game.actor.hold_still()
        game.wait(61_000)
    assert (bug.struck, game.actor.counts["faults"], sqlite.copies()) == (20, 20, [])


def test_a_room_that_cannot_be_made_takes_no_actor_with_it(sqlite):
    game = Game(sqlite)
    game.actor.create(RoomSpec("TORN", Options(), "creator", tombstone=b"{"))
    game.settle()
    assert (list(game.actor.rooms), game.actor.counts["faults"]) == ([CODE], 1)


@pytest.mark.parametrize("moved_since", [False, True])
def test_a_match_given_up_after_a_failure_can_be_restored(sqlite, monkeypatch, moved_since):
    game, bug = Game(sqlite), Bug(monkeypatch, play, "move")
    game.play_to_mid_trick(2)
    people, you, bug.left = game.people, game.ana.you, 1
    for _ in range(1 + moved_since):
        game.step()
    game.go_away()
    game.wait(5 * Options().expiry_ms)
    assert (game.stored.reason, len(sqlite.copies())) == ("expired", not moved_since)
    if not moved_since:
        set_aside.restore(sqlite, CODE)
        game.people = people
        game.new_actor()
        game.settle()
        assert game.ana.you == you
        game.finish()


def test_a_damaged_room_is_gone_and_its_copy_outlasts_a_refused_restore(store):
    game = Game(store)
    store.commit(game.actor.name, [save(CODE, 999, snapshot=b'{"hand": ["QS"')], {})
    game.new_actor()
    for ms in RETRY_MS:
        game.wait(ms)
    assert (game.stored, game.actor.held) == (None, 0)
    with pytest.raises(set_aside.CannotRestore, match="cannot be read") as raised:
        set_aside.restore(store, CODE)
    assert ("QS" in str(raised.value), len(store.copies())) == (False, 1)


def test_a_restore_takes_no_code_that_is_in_use(store):
    game = Game(store)
    with pytest.raises(set_aside.NoCopy):
        set_aside.restore(store, CODE)
    store.set_aside(CODE, game.stored.epoch)
    create(store, "other", CODE)
    with pytest.raises(set_aside.CannotRestore, match="open now"):
        set_aside.restore(store, CODE)
    assert isinstance(game.stored, Located)
    store.commit("other", [End(CODE, 1, Tombstone("closed", b""))], {})
    with pytest.raises(set_aside.CannotRestore, match="closed"):
        set_aside.restore(store, CODE)
    assert len(store.copies()) == 1


@pytest.mark.parametrize("days_before_upgrade", [0, 400])
def test_a_copy_is_kept_for_thirty_days_of_this_release(store, days_before_upgrade):
    create(store, "a")
    store.set_aside("ROOM", 1)
    first_seen = time.time() + days_before_upgrade * 86_400
    for days, copies in ((0, 1), (29.9, 1), (30.1, 0)):
        set_aside.delete_lapsed(store, first_seen + days * 86_400)
        assert len(store.copies()) == copies


def test_counts_are_added_once_when_the_answer_to_a_renewal_is_lost(sqlite, monkeypatch):
    game, bug = Game(sqlite), Bug(monkeypatch, SqliteStore, "renew", StoreDown)
    game.actor.counts.clear()
    game.actor.counts["rounds"], bug.left = 3, 2
    for _ in range(2):
        with pytest.raises(StoreDown):
            game.lease.renew()
        game.actor.counts["rounds"] += 10
    game.lease.renew()
    assert sqlite.counters() == {"rounds": 23}


def test_moves_are_counted_once_when_the_answer_to_a_save_is_lost(sqlite, monkeypatch):
    game, bug = Game(sqlite), Bug(monkeypatch, SqliteStore, "commit", StoreDown)
    game.play_to_mid_trick(1)
    before, bug.left = sqlite.counters()["moves"], 1
    with pytest.raises(StoreDown):
        game.step()
    game.turn()
    assert (sqlite.counters()["moves"], game.ana.command) == (before + 1, None)

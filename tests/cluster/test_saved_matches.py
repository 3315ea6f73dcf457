"""Saved matches in each store, and the actor's part in saving and resuming them."""

import os
from contextlib import closing, contextmanager

import pytest

from cluster.protocol.calls import Resume, RoomSpec
from cluster.store.interface import (
    FINISHED,
    TOMBSTONE_SECONDS,
    End,
    Located,
    MatchToSave,
    Retention,
    StoreDown,
    Tombstone,
    close_expired,
)
from cluster.store.opening import open_store
from cluster.store.sqlite.store import SqliteStore
from engine.room.commands import Control
from engine.room.state import Options
from tests.cluster.game import CODE, Game
from tests.cluster.stores import EVERY_BYTE, EXPIRED, OnRedis, create, save
from tests.servers.disk import fill
from tests.servers.tables import eventually

WEEK = 7 * 86_400
KEEPING = Retention(WEEK, 100)


def expire(store, code, worth=1, retention=KEEPING, data=EVERY_BYTE, holder=""):
    create(store, "owner", code)
    kept = MatchToSave(data, worth, retention, holder)
    assert store.commit("owner", [End(code, 1, EXPIRED, match=kept)], {}) == set()


def close(store, code):
    create(store, "owner", code)
    store.commit("owner", [End(code, 1, Tombstone("expired", os.urandom(4000)))], {})


@contextmanager
def short_of(redis_server, size):
    client = redis_server.client
    client.config_set("maxmemory", client.info()["used_memory"] - size)
    try:
        yield
    finally:
        client.config_set("maxmemory", 0)


def test_a_saved_match_is_no_room_and_keeps_its_code_for_as_long_as_it_lasts(store, backend):
    expire(store, "ROOM")
    assert (store.saved_match("ROOM"), store.count_saved()) == (EVERY_BYTE, 1)
    assert (store.count(), store.orphans(9, 1), store.locate(["ROOM"])) == (
        0,
        [],
        {"ROOM": EXPIRED},
    )
    assert backend.seconds_left_of_tombstone("ROOM") == pytest.approx(WEEK, abs=600)


def test_an_owner_that_was_replaced_saves_no_match(store):
    create(store, "old")
    store.claim("new", "ROOM", 1, 1)
    assert store.commit(
        "old", [End("ROOM", 1, EXPIRED, match=MatchToSave(b"x", 1, KEEPING))], {}
    ) == {"ROOM"}
    assert (store.saved_match("ROOM"), store.count()) == (None, 1)


def test_of_two_that_reopen_one_wins_and_the_saved_match_goes_in_that_write(store):
    expire(store, "ROOM")
    assert store.commit("stranger", [save(new=True)], {}) == {"ROOM"}
    assert store.saved_match("ROOM") == EVERY_BYTE
    again = save(epoch=2, new=True, replaces=EXPIRED.data)
    assert [store.commit(owner, [again], {}) for owner in "ab"] == [set(), {"ROOM"}]
    assert (store.saved_match("ROOM"), store.count_saved()) == (None, 0)


async def test_a_saved_match_lapses_and_its_room_may_still_be_reopened(store, backend):
    expire(store, "ROOM", retention=Retention(0.01, 100))
    await eventually(lambda: store.saved_match("ROOM") is None and not store.count_saved())
    store.tidy()
    assert (store.locate(["ROOM"]), backend.entries()) == ({"ROOM": EXPIRED}, 1)


def test_past_the_limit_the_fewest_moves_go_first_and_then_the_oldest(store, backend):
    def kept():
        return "".join(code for code in "ZYXWVU" if store.saved_match(code))

    seen = []
    for age, (code, worth) in enumerate(zip("ZYXWVU", (100, 9, 9, 10, 2, 10), strict=True)):
        expire(store, code, worth, Retention(WEEK + age, 3))
        seen.append(kept())
    assert seen == ["Z", "ZY", "ZYX", "ZXW", "ZXW", "ZWU"]
    assert backend.seconds_left_of_tombstone("Y") == pytest.approx(TOMBSTONE_SECONDS, abs=600)


def test_past_the_limit_matches_go_from_whoever_holds_the_most(store, caplog):
    thirty = Retention(WEEK, 30)
    others = {f"O{number}": holder for number, holder in enumerate([*"aaaabc", "", "", ""])}
    for code, holder in others.items():
        expire(store, code, 1, thirty, holder=holder)
    for worth in range(100, 140):
        expire(store, f"F{worth}", worth, thirty, holder="flood")
    assert all(map(store.saved_match, others))
    assert [worth for worth in range(140) if store.saved_match(f"F{worth}")] == [*range(119, 140)]
    assert store.counters()["dropped_matches"] == 19
    assert [record.room for record in caplog.records] == [f"F{n}" for n in range(100, 119)]


def test_finished_matches_give_way_quietly_before_anyones_unfinished_one(store, caplog):
    four = Retention(WEEK, 4)
    for code, worth, holder in [("A", 0, "flood"), ("B", 0, "flood"), ("F", FINISHED, "other")]:
        expire(store, code, worth, four, holder=holder)
    expire(store, "G", FINISHED, Retention(WEEK + 9, 4))
    expire(store, "C", 0, four, holder="flood")
    assert [code for code in "ABCFG" if store.saved_match(code)] == [*"ABCG"]
    assert (caplog.records, store.counters().get("dropped_matches")) == ([], None)


def test_closing_an_expired_room_deletes_its_match_and_leaves_the_others(store):
    for code in "AB":
        expire(store, code, 1, Retention(WEEK, 4))
    create(store, "LIVE")
    assert close_expired(store, ["A", "LIVE", "NONE"]) == ["A"]
    assert close_expired(store, ["A"]) == []
    assert store.locate(["A", "B"]) == {"A": Tombstone("closed", b""), "B": EXPIRED}
    assert (store.saved_match("A"), store.count_saved(), store.count()) == (None, 1, 1)


def test_a_match_that_was_resumed_no_longer_counts_against_its_holder(store):
    four = Retention(WEEK, 4)
    for code in "ABC":
        expire(store, code, 1, four, holder="school")
    for code in "AB":
        store.commit("owner", [save(code, epoch=2, new=True, replaces=EXPIRED.data)], {})
    for worth, code in enumerate("WXYZ", 10):
        expire(store, code, worth, four, holder="flood")
    assert [code for code in "CWXYZ" if store.saved_match(code)] == [*"CXYZ"]


def test_a_full_redis_drops_tombstones_and_then_matches_so_that_live_rooms_are_saved(redis_server):
    OnRedis(redis_server)
    with closing(open_store(redis_server.url)) as store:
        create(store, "owner", "LIVE")
        create(store, "owner", "ASIDE")
        store.set_aside("ASIDE", 1, Tombstone("set_aside", b"waiting"))
        expire(store, "OTHER", 0, Retention(WEEK, 1000), holder="other")
        for worth in range(200):
            expire(store, f"R{worth}", worth, Retention(WEEK, 1000), os.urandom(20_000), "flood")
        for number in range(400):
            close(store, f"T{number}")
        with short_of(redis_server, 300_000):
            assert store.commit("owner", [save("LIVE", seq=2)], {}) == set()
        assert (store.count_saved(), [*store.locate(["T0", "T399"])]) == (201, ["T399"])
        assert [*store.counters()] == ["dropped_tombstones"]
        assert store.counters()["dropped_tombstones"] < 120  # It takes about 70.
        with short_of(redis_server, 2_500_000):
            assert store.commit("owner", [save("LIVE", seq=3)], {}) == set()
        assert (store.saved_match("R0"), store.snapshot("LIVE")) == (None, b"LIVE at 3")
        assert all(map(store.saved_match, ("R199", "OTHER")))
        assert [*store.locate(["T399", "ASIDE"])] == ["ASIDE"]
        assert 50 < store.count_saved() == 201 - store.counters()["dropped_matches"]


def test_on_a_disk_that_is_nearly_full_tombstones_go_before_matches(disk):
    with closing(SqliteStore(str(disk / "rooms.sqlite"))) as store:
        for number in range(10):
            close(store, f"T{number}")
            expire(store, f"OLD{number}")
        fill(disk / "other", leaving=5_000_000)
        for number in range(4):
            expire(store, f"NEW{number}", 2, data=os.urandom(7000))
        assert (store.count_saved(), store.counters()) == (14, {"dropped_tombstones": 8})
        expire(store, "LARGE", 2, data=os.urandom(20_000))
        assert store.counters() == {"dropped_tombstones": 10, "dropped_matches": 1}


def test_on_such_a_disk_resuming_again_and_again_pushes_out_no_more_matches(disk):
    with closing(SqliteStore(str(disk / "rooms.sqlite"))) as store:
        for number in range(30):
            expire(store, f"OLD{number}", holder=str(number))
        fill(disk / "other", leaving=8_000_000)
        kept = MatchToSave(os.urandom(4000), 99, KEEPING, "visitor")
        create(store, "owner")
        for epoch in range(1, 21):
            store.commit("owner", [End("ROOM", epoch, EXPIRED, match=kept)], {})
            store.commit("owner", [save(epoch=epoch + 1, new=True, replaces=EXPIRED.data)], {})
        assert store.count_saved() == 29


@pytest.mark.slow
def test_saved_matches_never_fill_the_disk(disk):
    with closing(SqliteStore(str(disk / "rooms.sqlite"))) as store:
        for worth in range(600):  # Three times what the disk holds.
            expire(store, f"R{worth}", worth, Retention(WEEK, 1000), os.urandom(100_000))
            store.checkpoint()
        assert store.saved_match("R599")
        assert store.count_saved() > 20


def put_away(game):
    people = game.people
    game.go_away()
    game.wait(5 * Options().expiry_ms)
    assert game.stored.reason == "expired"
    game.new_actor()
    return people


def resume(game):
    saved = Resume(game.store.saved_match(CODE), "p2")
    game.actor.create(RoomSpec(CODE, Options(), "Ana", game.stored.data, saved))


def come_back(game, people):
    game.people = people
    for person in people:
        person.connection = None
    game.settle()
    game.do(game.ana, Control, type="resume")


def test_a_resumed_match_keeps_its_finished_rounds_and_plays_to_the_end(store):
    game = Game(store, KEEPING)
    for round_ in (2, 3):
        game.play_to_mid_trick(round_)
        you, trick = game.ana.you, game.ana.room["trick"]
        people = put_away(game)
        resume(game)
        come_back(game, people)
        assert (game.ana.you, game.ana.room["trick"]) == (you, trick)
        assert (game.actor.counts["resumed_matches"], store.count_saved()) == (1, 0)
    game.finish()


@pytest.mark.parametrize("lands", [True, False])
def test_a_write_that_fails_while_expiring_or_resuming_loses_nothing(store, monkeypatch, lands):
    game = Game(store, KEEPING)
    game.play_to_mid_trick(2)
    people, commit = game.people, store.commit

    def fail_once(*arguments):
        monkeypatch.undo()
        if lands:
            commit(*arguments)
        raise StoreDown

    game.go_away()
    monkeypatch.setattr(store, "commit", fail_once)
    with pytest.raises(StoreDown):
        game.wait(Options().expiry_ms)
    game.turn()
    resume(game)
    monkeypatch.setattr(store, "commit", fail_once)
    with pytest.raises(StoreDown):
        game.turn()
    game.new_actor()
    assert isinstance(game.stored, Located if lands else Tombstone)
    if not lands:
        resume(game)
    come_back(game, people)
    game.finish()


@pytest.mark.parametrize("retention", [Retention(0, 100), Retention(WEEK, 0)])
def test_a_limit_of_zero_keeps_none(store, retention):
    game = Game(store, retention)
    game.play_to_mid_trick(1)
    put_away(game)
    assert store.saved_match(CODE) is None

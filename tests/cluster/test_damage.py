"""A damaged value in the store costs no other room, and no game that can still be read."""

import json
from contextlib import closing

import pytest

from cluster.client.async_store import AsyncStore
from cluster.protocol.reports import read_report
from cluster.store import summaries
from cluster.store.interface import Retention, every_listing
from gateway.http.finding import saved_match_of
from gateway.public_list import PublicList
from tests.cluster.game import CODE, Game
from tests.cluster.stores import LONG, OnRedis, create, save

DAMAGE = [None, b"", b"\xff\xfe", b'{"code": "RO', b"[]", b'{"people": "two"}']


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_summary_is_left_out_of_the_list_and_read_from_the_snapshot(
    store, backend, damage
):
    good = Game(store).stored.summary
    store.renew("a", LONG, b"", {})
    for code in "AB":
        create(store, "a", code, rank=code)
        backend.damage(code, "summary", good)
    for code in ("A", CODE):
        backend.damage(code, "summary", damage)

    page = json.loads(await PublicList(AsyncStore(store)).page())
    assert (page["rooms"], page["people"]) == ([json.loads(good)], 2)
    rebuilt = summaries.of_room(store, store.locate([CODE])[CODE])
    assert rebuilt == json.loads(good) | {"people": 0}


@pytest.mark.parametrize("field", ["owner", "epoch", "format", "seq", "summary", "rank"])
def test_a_room_with_a_damaged_field_is_recovered_and_plays_on(store, backend, field):
    game = Game(store)
    game.play_to_mid_trick(1)
    backend.damage(CODE, field, b"\xff?")
    store.renew(game.actor.name, LONG, b"", {})
    assert len([*every_listing(store)]) <= 1
    store.end_leases()
    assert [room.code for room in store.orphans(9, 2)] == [CODE]
    game.new_actor()
    game.play_until(lambda room: room["round"] == 2)
    assert summaries.read(game.stored.summary)["people"] == 2
    game.lease.renew()
    assert store.orphans(9, 2) == []


@pytest.mark.parametrize("key", [f"rounds:{CODE}", f"tombstone:{CODE}", "counters", "reports"])
def test_a_redis_key_of_the_wrong_type_stops_no_game(redis_server, key):
    with closing(OnRedis(redis_server).open()) as store:
        game = Game(store, Retention(LONG, 10))
        redis_server.client.set(f"copas:{key}", "x")
        assert (store.rounds(CODE), store.counters().get("rounds")) == ([], None)
        game.play_to_mid_trick(2)
        game.lease.renew()
        assert (len(store.rounds(CODE)), store.counters()["rounds"]) == (1, 1)
        game.go_away()
        game.wait(600_000)
        assert saved_match_of(store, CODE, game.stored)


@pytest.mark.parametrize("damage", DAMAGE[1:])
def test_a_damaged_report_counts_nobody(damage):
    assert read_report(damage).people == 0


def test_a_damaged_counter_stops_no_save_and_starts_again(store, backend):
    create(store, "a", moves=5)
    backend.damage("moves", "counter", b"\xff?")
    assert store.counters() == {"moves": 0}
    assert store.commit("a", [save(seq=2, moves=1)], {}) == set()
    assert store.counters() == {"moves": 1}


def test_a_saved_match_that_is_damaged_is_not_offered(store, backend):
    game = Game(store, Retention(LONG, 10))
    game.play_to_mid_trick(1)
    game.go_away()
    game.wait(600_000)
    whole = saved_match_of(store, CODE, game.stored)
    assert whole
    for damage in (whole[:-9], b"", None):
        backend.damage(CODE, "saved match", damage)
        assert saved_match_of(store, CODE, game.stored) is None

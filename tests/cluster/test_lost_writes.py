"""The store goes back to an earlier copy of itself, as after a power cut or a failover."""

import pytest

from cluster.actor import life
from cluster.protocol.calls import RoomSpec
from cluster.store.interface import Located
from engine import records
from engine.room.commands import Control, Play
from engine.room.state import Options
from engine.saving import snapshot
from tests.cluster.game import CODE, Game
from tests.cluster.stores import create


@pytest.fixture
def game(store):
    return Game(store)


def position(person):
    return person.you, person.room["match"], person.room["sheet"], person.room["trick"]


def nothing_else(game):
    pass


def a_new_match(game):
    game.do(game.ana, Control, type="new_match")
    game.play_to_mid_trick(1)


def a_new_actor(game):
    game.new_actor()
    game.settle()


@pytest.mark.parametrize("also_lost", [nothing_else, a_new_match, a_new_actor])
@pytest.mark.parametrize("actor_lives", [True, False])
def test_a_room_goes_back_to_its_last_save_and_plays_on(game, backend, actor_lives, also_lost):
    game.play_to_mid_trick(2)
    copy, saved = backend.copy(), position(game.ana)
    game.play_to_mid_trick(3)
    also_lost(game)
    seen = game.ana.seqs[-1]
    backend.go_back_to(copy)

    if not actor_lives or also_lost is a_new_actor:  # The save names a dead owner.
        game.new_actor()
    game.do(game.ana, Control, type="resume")
    assert (position(game.ana), game.ana.seqs[-1] > seen) == (saved, True)
    game.finish()


def test_seq_never_falls_however_often_one_copy_is_restored(game, backend):
    game.play_to_mid_trick(1)
    copy = backend.copy()
    for _ in range(3):
        game.play_to_mid_trick(2)
        backend.go_back_to(copy)
        a_new_actor(game)
    assert game.ana.seqs == sorted(set(game.ana.seqs))


def test_seq_does_not_fall_with_a_clock_that_a_power_cut_has_reset(game, backend, monkeypatch):
    a_new_actor(game)
    copy = backend.copy()
    game.play_to_mid_trick(2)
    backend.go_back_to(copy)
    monkeypatch.setattr(life.time, "time_ns", lambda: 0)
    a_new_actor(game)
    assert game.ana.seqs == sorted(set(game.ana.seqs))


def test_a_move_chosen_in_a_state_that_was_lost_is_refused(game, backend):
    game.play_to_mid_trick(1)
    copy, you = backend.copy(), game.ana.you
    game.play_to_mid_trick(2)
    backend.go_back_to(copy)
    game.do(game.ana, Play, card=you["legal"][0], seq=game.ana.seqs[-1])
    assert (game.ana.refusals, game.ana.you) == (["stale"], you)
    assert game.actor.counts["rollbacks"] == 1


def test_such_a_move_is_still_refused_after_the_room_has_moved_again(game, backend):
    game.play_to_mid_trick(1)
    copy, you = backend.copy(), game.ana.you
    game.play_to_mid_trick(2)
    lost = game.ana.seqs[-1]
    backend.go_back_to(copy)
    a_new_actor(game)
    a_new_actor(game)
    game.do(game.ana, Play, card=you["legal"][0], seq=lost)
    assert (game.ana.refusals, game.ana.you) == (["stale"], you)


def close_and_lose_that(game, backend):
    game.play_to_mid_trick(1)
    copy = backend.copy()
    game.actor.close(CODE)
    game.turn()
    backend.go_back_to(copy)
    assert (game.actor.rooms, game.stored.owner) == ({}, game.actor.name)


def test_a_room_whose_end_was_lost_can_be_entered(game, backend):
    close_and_lose_that(game, backend)
    game.finish()


def test_a_room_whose_end_was_lost_expires_with_nobody_asking_for_it(game, backend):
    close_and_lose_that(game, backend)
    game.people = ()
    game.actor.create(RoomSpec("NEXT", Options(expiry_ms=10**9), "creator"))
    game.turn()
    assert game.lease.renew() != game.actor.held
    game.actor.agree_with_store()
    game.turn()
    game.wait(5 * Options().expiry_ms)
    assert (game.stored.reason, game.lease.renew(), game.actor.held) == ("expired", 1, 1)


def test_an_idle_room_that_the_store_has_never_heard_of_is_let_go(backend, store):
    store.count()
    copy, game = backend.copy(), Game(store)
    backend.go_back_to(copy)
    game.actor.agree_with_store()
    game.turn()
    assert (game.actor.held, game.ana.connection) == (0, None)


def test_an_actor_reads_only_its_own_rooms_to_agree_with_the_store(game, store, monkeypatch):
    create(store, "another actor", "OTHER")
    assert (store.owned(game.actor.name), store.owned("nobody")) == ({CODE}, set())
    monkeypatch.setattr(store, "rooms", None)
    game.actor.agree_with_store()
    assert game.actor.held == 1


def test_an_actor_that_has_handed_over_does_not_take_its_rooms_back(game):
    game.actor.drop_all()
    game.actor.agree_with_store()
    game.settle()
    assert isinstance(game.stored, Located)
    assert (game.actor.held, game.stored.epoch) == (0, 1)


def test_a_record_goes_by_the_rounds_own_numbers_when_one_is_missing(game, store):
    game.play_to_mid_trick(2)
    of_the_match_before = store.rounds(CODE)
    a_new_match(game)
    game.play_until(lambda room: len(room["sheet"]) == 4)
    data, (first, _, third, fourth) = store.snapshot(CODE), store.rounds(CODE)

    for stored in ([first, third, fourth], [*of_the_match_before, third, fourth]):
        totals, rounds = snapshot.rounds_on_sheet(data, stored)
        record = records.public_record(rounds, totals)
        assert (record.first_round, len(record.rounds)) == (3, 2)
        assert records.replay(record).totals == [seat["total"] for seat in game.ana.room["seats"]]
    assert snapshot.rounds_on_sheet(data, of_the_match_before) == ([0, 0, 0, 0], [])

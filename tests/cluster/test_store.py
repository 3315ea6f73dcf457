"""What both stores promise, checked on a real SQLite file and a real Redis or Valkey server."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cluster.store.interface import (
    TOMBSTONE_SECONDS,
    End,
    Listing,
    Located,
    Owner,
    RoomCopy,
    Store,
    Tombstone,
    count_with,
)
from tests.cluster.stores import EVERY_BYTE, EXPIRED, LONG, Backend, create, save
from tests.servers.redis import wait_until


def listed(store: Store, after: str = "", limit: int = 100) -> list[str]:
    return [listing.summary.decode() for listing in store.public(after, limit)]


def orphaned(store: Store, limit: int = 100) -> set[str]:
    return {room.code for room in store.orphans(limit, 1)}


def test_all_rooms_are_paged_in_order_of_code(store: Store) -> None:
    for code in "CAB":
        create(store, "a", code)
    store.commit("a", [End("B", 1, None)], {})
    assert [room.code for room in store.rooms("", 9)] == ["A", "C"]
    assert [room.code for room in store.rooms("", 1)] == ["A"]
    assert [room.code for room in store.rooms("A", 9)] == ["C"]


def test_a_room_that_is_saved_while_rooms_are_counted_counts_once(store: Store, monkeypatch):
    create(store, "a", "OLD")
    create(store, "a", "SAVED")
    count, late = store.count, ["LATE"]

    def count_after_a_save() -> int:
        if late:
            create(store, "a", late.pop())
        return count()

    monkeypatch.setattr(store, "count", count_after_a_save)
    assert count_with(store, ["SAVED", "LATE", "UNSAVED"]) == 4


def test_a_mark_is_set_kept_replaced_and_deleted(store: Store) -> None:
    store.mark("active", "blue", overwrite=False)
    store.mark("active", "green", overwrite=False)
    assert store.marks() == {"active": "blue"}
    store.mark("active", "green")
    assert store.marks() == {"active": "green"}
    store.mark("active", None)
    assert store.marks() == {}


def test_an_empty_store_has_nothing(store: Store) -> None:
    assert (store.count(), store.counters(), store.owners()) == (0, {}, [])
    assert store.locate(["ROOM"]) == store.locate([]) == {}
    assert store.orphans(9, 1) == store.public("", 9) == store.rounds("ROOM") == []
    assert store.claim("a", "ROOM", 1, 1) is None


def test_only_the_named_counters_are_dropped(store: Store) -> None:
    store.add({"kept": 1, "é|gone": 2})
    store.drop_counters([])
    store.drop_counters(["é|gone", "unknown"])
    assert store.counters() == {"kept": 1}


def test_a_saved_room_is_found_byte_for_byte_by_another_connection(store, backend) -> None:
    first = save(seq=7, new=True, snapshot=EVERY_BYTE, listing=Listing(EVERY_BYTE, None))
    store.commit("a", [first], {})
    with closing(backend.open()) as other:
        assert other.locate(["ROOM", "NONE"]) == {
            "ROOM": Located("ROOM", "a", 1, False, 1, 7, EVERY_BYTE)
        }
        assert other.claim("b", "ROOM", 1, 1) == EVERY_BYTE


def test_a_first_save_may_be_repeated_but_takes_nobody_elses_code(store: Store) -> None:
    create(store, "a")
    create(store, "a")
    assert store.commit("b", [save(seq=5, new=True)], {}) == {"ROOM"}
    assert store.count() == 1
    assert store.claim("c", "ROOM", 1, 1) == b"ROOM at 1"


def test_only_a_first_save_creates_a_room(store: Store) -> None:
    assert store.commit("a", [save()], {}) == {"ROOM"}
    assert store.count() == 0


@pytest.mark.parametrize(("owner", "epoch"), [("a", 1), ("a", 2), ("b", 1), ("b", 3)])
def test_a_write_needs_both_the_owner_and_the_epoch(store, owner, epoch) -> None:
    create(store, "a", rounds=[(1, b"first")])
    store.claim("b", "ROOM", 1, 1)
    late = save(seq=9, epoch=epoch, listing=Listing(b"late", "1"), forget_rounds=True)
    assert store.commit(owner, [late], {"moves": 1}) == {"ROOM"}
    assert store.commit(owner, [End("ROOM", epoch, EXPIRED)], {"moves": 1}) == {"ROOM"}
    assert store.locate(["ROOM"]) == {"ROOM": Located("ROOM", "b", 2, False, 1, 1, b"ROOM")}
    assert (store.rounds("ROOM"), store.counters()) == ([b"first"], {})


def test_a_refused_room_does_not_hold_back_the_rest_of_its_batch(store: Store) -> None:
    for code in "ABC":
        create(store, "a", code)
    store.claim("b", "A", 1, 1)
    writes = [save("A", 2, rounds=[(1, b"x")]), End("B", 1, None), save("C", 2)]
    assert store.commit("a", writes, {"moves": 2}) == {"A"}
    assert {code: room.seq for code, room in store.locate("ABC").items()} == {"A": 1, "C": 2}
    assert store.counters() == {"moves": 2}


def test_a_save_that_arrives_after_its_successor_changes_nothing(store: Store) -> None:
    create(store, "a")
    store.commit("a", [save(seq=10, rounds=[(1, b"kept")])], {})
    late = save(seq=9, forget_rounds=True, listing=Listing(b"late", "1"))
    assert store.commit("a", [late], {}) == set()
    assert (store.locate(["ROOM"])["ROOM"].summary, store.rounds("ROOM")) == (b"ROOM", [b"kept"])
    assert store.claim("b", "ROOM", 1, 1) == b"ROOM at 10"


def test_a_claim_may_be_repeated_by_its_winner_alone(store: Store) -> None:
    create(store, "a")
    assert store.claim("b", "ROOM", 1, 1) == store.claim("b", "ROOM", 1, 1) == b"ROOM at 1"
    assert store.claim("c", "ROOM", 1, 1) is None
    assert store.locate(["ROOM"])["ROOM"].epoch == 2


def test_an_owner_may_claim_its_own_room_again(store: Store) -> None:
    create(store, "a")
    assert store.claim("a", "ROOM", 1, 1) == b"ROOM at 1"
    assert store.commit("a", [save(seq=2)], {}) == {"ROOM"}
    assert orphaned(store) == {"ROOM"}


def test_of_many_claims_at_once_exactly_one_wins(store: Store, backend: Backend) -> None:
    def claim(owner: str, epoch: int) -> bool:
        with closing(backend.open()) as own:
            return own.claim(owner, "ROOM", epoch, 1) is not None

    create(store, "a")
    with ThreadPoolExecutor(8) as threads:
        for epoch in range(1, 11):
            rivals = [f"{epoch}-{number}" for number in range(8)]
            assert sum(threads.map(claim, rivals, [epoch] * 8)) == 1


def test_threads_may_share_a_store(store: Store) -> None:
    with ThreadPoolExecutor(8) as threads:
        list(
            threads.map(lambda n: store.commit("a", [save(str(n), new=True)], {"n": 1}), range(99))
        )
    assert (store.count(), store.counters()) == (99, {"n": 99})


def test_a_newer_format_is_left_for_a_version_that_reads_it(store: Store) -> None:
    create(store, "a", "NEW", format=2)
    create(store, "a", "OLD")
    assert store.claim("b", "NEW", 1, 1) is None
    assert orphaned(store, limit=1) == {"OLD"}
    assert store.claim("b", "NEW", 1, 2) == b"NEW at 1"


def test_rounds_come_in_order_once_each_until_a_new_match(store: Store) -> None:
    create(store, "a", rounds=[(10, b"ten"), (2, b"two")])
    store.commit("a", [save(seq=2, rounds=[(2, b"two"), (9, b"nine")])], {})
    assert store.rounds("ROOM") == [b"two", b"nine", b"ten"]
    store.commit("a", [save(seq=3, forget_rounds=True, rounds=[(1, b"one")])], {})
    assert store.rounds("ROOM") == [b"one"]


def test_an_ended_room_leaves_a_tombstone_for_a_day_and_then_nothing(store, backend) -> None:
    create(store, "a", rank="1", rounds=[(1, b"x")])
    for _ in range(2):
        assert store.commit("a", [End("ROOM", 1, EXPIRED)], {}) == set()
    backend.age_tombstones(TOMBSTONE_SECONDS - 600)
    store.tidy()
    assert (backend.entries(), store.locate(["ROOM"])) == (1, {"ROOM": EXPIRED})
    assert store.commit("a", [save(new=True)], {}) == {"ROOM"}
    backend.age_tombstones(601)
    assert store.locate(["ROOM"]) == {}
    store.tidy()
    assert backend.entries() == 0
    create(store, "b")


def test_an_unreadable_room_is_kept_apart(store: Store, backend: Backend) -> None:
    create(store, "a", rank="1", rounds=[(1, b"x")], snapshot=EVERY_BYTE)
    store.renew("a", LONG, b"", {})
    store.set_aside("ROOM", 2)
    assert (store.count(), backend.kept_aside("ROOM")) == (1, {})
    for _ in range(2):
        store.set_aside("ROOM", 1)
    assert backend.kept_aside("ROOM") == {"snapshot": EVERY_BYTE, "round 1": b"x"}
    assert (store.locate(["ROOM"]), store.rounds("ROOM"), listed(store)) == ({}, [], [])


def test_one_lease_covers_all_of_an_owners_rooms(store: Store) -> None:
    for owner, code in ["aA", "aB", "bC"]:
        create(store, owner, code, rank=code)
    store.renew("a", LONG, b"old", {"moves": 1})
    store.renew("a", LONG, b"new", {"moves": 2})
    store.renew("spare", LONG, b"", {})
    assert set(store.owners()) == {Owner("a", 2, b"new"), Owner("spare", 0, b"")}
    assert [room.leased for room in store.locate("ABC").values()] == [True, True, False]
    assert (orphaned(store), listed(store), store.counters()) == ({"C"}, ["A", "B"], {"moves": 3})
    store.retire("a")
    assert (orphaned(store), listed(store)) == ({"A", "B", "C"}, [])
    assert len(orphaned(store, limit=2)) == 2


def test_a_lease_lapses_and_a_late_renewal_brings_the_room_back(store: Store) -> None:
    create(store, "a", rank="1")
    store.renew("a", 0.02, b"", {})
    time.sleep(0.05)
    assert (store.owners(), orphaned(store), listed(store)) == ([], {"ROOM"}, [])
    store.tidy()
    store.renew("a", LONG, b"", {})
    assert (orphaned(store), listed(store)) == (set(), ["ROOM"])


def test_tidying_deletes_lapsed_leases_only(store: Store, backend: Backend) -> None:
    store.renew("live", LONG, b"", {})
    store.renew("dead", 0.001, b"", {})
    time.sleep(0.02)
    store.tidy()
    assert [owner.name for owner in store.owners()] == ["live"]
    store.retire("live")
    assert backend.entries() == 0


def test_the_public_list_is_paged_by_rank_past_orphans(store: Store) -> None:
    store.renew("a", LONG, b"", {})
    for owner, rank in [("a", "b"), ("dead", "aa"), ("a", "ab"), ("dead", "ac"), ("a", "a")]:
        create(store, owner, rank.upper(), rank)
    assert listed(store, "", 2) == ["A", "AB"]
    assert listed(store, "a", 1) == ["AB"]
    assert listed(store, "ab", 1) == ["B"]
    assert listed(store, "b") == []


def test_a_listing_stays_until_a_save_changes_it(store: Store) -> None:
    store.renew("a", LONG, b"", {})
    create(store, "a", rank="1")
    store.commit("a", [save(seq=2)], {})
    assert store.public("", 9) == [Listing(b"ROOM", "1")]
    store.commit("a", [save(seq=3, listing=Listing(b"moved", "2"))], {})
    assert store.public("", 9) == [Listing(b"moved", "2")]
    store.commit("a", [save(seq=4, listing=Listing(b"hidden", None))], {})
    assert (listed(store), store.locate(["ROOM"])["ROOM"].summary) == ([], b"hidden")


def test_a_write_that_is_repeated_counts_its_moves_once(store: Store) -> None:
    first, second = save(new=True, moves=1), save(seq=2, follows=1, moves=10)
    for write in (first, first, second, second, first, *[End("ROOM", 1, None, moves=100)] * 2):
        assert store.commit("a", [write], {"saves": 1}) == set()
    assert store.counters() == {"moves": 111, "saves": 3}


def test_the_moves_of_a_refused_room_are_left_for_its_new_owner_to_count(store: Store) -> None:
    for code in "AB":
        create(store, "a", code)
    store.claim("b", "A", 1, 1)
    assert store.commit("a", [save("A", 2, moves=1), save("B", 2, moves=10)], {}) == {"A"}
    assert store.counters() == {"moves": 10}


def test_a_renewal_that_is_repeated_counts_once_whether_or_not_it_had_arrived(store) -> None:
    store.renew("a", LONG, b"first", {"rounds": 1})
    store.renew("a", LONG, b"first", {"rounds": 1}, repeat=True)
    store.renew("a", LONG, b"second", {"rounds": 10}, repeat=True)
    store.add({"rounds": 100})
    assert store.counters() == {"rounds": 111}


def test_a_renewal_says_how_many_rooms_the_owner_has(store: Store) -> None:
    for owner, code in ["aA", "aB", "bC"]:
        create(store, owner, code)
    assert [store.renew(owner, LONG, b"", {}) for owner in "abc"] == [2, 1, 0]


def test_a_save_is_refused_by_a_store_that_lacks_the_one_before(store: Store) -> None:
    create(store, "a")
    assert store.commit("a", [save(seq=9, follows=5, rounds=[(2, b"two")])], {}) == {"ROOM"}
    assert (store.snapshot("ROOM"), store.rounds("ROOM")) == (b"ROOM at 1", [])


def test_copies_that_were_set_aside_are_listed_read_and_deleted_one_by_one(store, backend) -> None:
    waiting = Tombstone("set_aside", b"x")
    create(store, "a", "B", rounds=[(10, b"ten"), (2, b"two")], snapshot=EVERY_BYTE)
    store.set_aside("B", 1, waiting)
    time.sleep(0.002)
    create(store, "a", "A")
    store.set_aside("A", 1)
    older, newer = store.copies()
    assert (older.code, newer.code, store.locate("AB")) == ("B", "A", {"B": waiting})
    assert store.read_copy(older) == RoomCopy(EVERY_BYTE, [(2, b"two"), (10, b"ten")])
    store.delete_copy(older)
    assert (store.copies(), backend.kept_aside("B")) == ([newer], {})


def test_a_clusters_name_has_one_session_until_its_lease_ends(store: Store) -> None:
    assert store.lease_cluster("blue", "asks only", 0) == "asks only"
    assert [store.lease_cluster("blue", session, LONG) for session in "aba"] == ["a"] * 3
    assert store.lease_cluster("green", "b", LONG) == "b"
    store.lease_cluster("blue", "a", 0.001)
    wait_until(lambda: store.lease_cluster("blue", "b", LONG) == "b")
    store.renew("actor", LONG, b"", {})
    store.end_leases()
    assert (store.lease_cluster("blue", "c", LONG), store.owners()) == ("c", [])

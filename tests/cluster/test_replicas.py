"""A write is acknowledged only when every replica that could be promoted has it."""

from contextlib import closing, suppress

import pytest

from cluster.store.interface import End, StoreReadOnly
from cluster.store.opening import open_store
from tests.cluster.stores import create, save
from tests.servers.redis import RedisServer, wait_until


@pytest.fixture
def servers(tmp_path):
    with (
        RedisServer(tmp_path / "primary") as primary,
        primary.replica() as a,
        primary.replica() as b,
    ):
        yield primary, a, b


@pytest.fixture
def store(servers):
    with closing(open_store(servers[0].url)) as store:
        create(store, "a")
        yield store


def is_acknowledged(store, write):
    with suppress(StoreReadOnly):
        return store.commit("a", [write], {}) == set()
    return False


def test_one_replica_of_two_is_not_enough_even_for_a_repeated_write(servers, store):
    end = End("ROOM", 1, None)
    servers[2].freeze()
    assert [is_acknowledged(store, end) for _ in range(2)] == [False, False]
    servers[2].thaw()
    wait_until(lambda: is_acknowledged(store, end))
    assert [replica.client.exists("copas:room:ROOM") for replica in servers[1:]] == [0, 0]


def test_after_a_replica_is_promoted_no_process_trusts_the_old_primary(servers, store):
    primary, promoted, _ = servers
    promoted.client.replicaof("no", "one")
    wait_until(lambda: primary.client.info()["connected_slaves"] == 1)
    with closing(open_store(primary.url)) as newcomer:
        assert not is_acknowledged(newcomer, save(seq=2))
        with pytest.raises(StoreReadOnly):
            newcomer.locate(["ROOM"])


def test_replicas_that_stay_silent_are_given_up_and_waited_for_again_once_back(servers, store):
    primary, dead, frozen = servers
    dead.kill()
    frozen.freeze()
    wait_until(lambda: is_acknowledged(store, save(seq=2)))
    assert primary.client.info()["slave0"]["lag"] >= 5
    frozen.thaw()
    wait_until(lambda: primary.client.info()["slave0"]["lag"] < 2)
    frozen.freeze()
    assert not is_acknowledged(store, save(seq=3))


def test_a_lossy_store_does_not_wait_and_one_that_forbids_it_is_served_with_a_warning(
    servers, store
):
    primary, _, frozen = servers
    frozen.freeze()
    with closing(open_store(primary.url, lossy=True)) as lossy:
        assert is_acknowledged(lossy, save(seq=2))
    for seq, command in enumerate(("wait", "info"), 3):
        primary.client.execute_command(f"ACL SETUSER default +@all -{command}")
        assert is_acknowledged(store, save(seq=seq))
        assert ["forbids INFO or WAIT" in risk.warning for risk in store.risks()] == [True]

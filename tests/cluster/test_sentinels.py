"""Sentinel URLs, and every mistake in one. `tests/failover/` has the real failovers."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from cluster.store.interface import StoreDown, StoreReadOnly
from cluster.store.opening import open_store
from tests.cluster.stores import create, save
from tests.servers.certificates import self_signed
from tests.servers.ports import free_port
from tests.servers.redis import RedisServer, wait_until
from tests.servers.sentinels import NAME, Sentinel, url_of, watching


@pytest.fixture(scope="module")
def sentinel(redis_server, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Sentinel]:
    folder = tmp_path_factory.mktemp("sentinel") / "own"
    with Sentinel(folder, *watching(redis_server.port)) as running:
        yield running


def fault(url: str) -> str:
    with closing(open_store(url)) as store, pytest.raises(StoreDown) as raised:
        store.owners()
    assert "s3cret" not in str(raised.value)
    return str(raised.value)


def test_the_primary_is_found_past_a_dead_sentinel_and_its_database_is_used(sentinel, redis_server):
    redis_server.client.flushall()
    with closing(
        open_store(url_of(free_port(), sentinel.port, name=f"{NAME}/3"), lossy=True)
    ) as store:
        create(store, "a")
    assert list(redis_server.client.info("keyspace")) == ["db3"]


def test_each_sentinel_that_names_no_primary_gives_its_reason(sentinel, redis_server) -> None:
    url, dead = url_of(sentinel.port), free_port()
    said = fault(url_of(dead, sentinel.port, name="mymaster"))
    assert f"127.0.0.1:{dead} cannot be asked" in said
    assert f"127.0.0.1:{sentinel.port} does not watch the name in the URL, only: copas" in said
    assert "needs its own password" in fault(url.partition("?")[0])
    assert "needs its own password" in fault(url + "-mistaken")
    assert "invalid username-password" in fault(url.replace("@", "-mistaken@"))


def test_a_server_and_a_sentinel_that_are_taken_for_each_other_are_named(sentinel, tmp_path):
    assert "Is it a Sentinel?" in fault(sentinel.url)
    with RedisServer(tmp_path, password="") as server:
        assert "is not a Sentinel" in fault(url_of(server.port).partition("?")[0])
        assert "leave out the URL's option" in fault(url_of(server.port))


def test_a_store_that_has_waited_long_for_a_primary_finds_it(tmp_path: Path) -> None:
    server = RedisServer(tmp_path / "redis")
    with (
        Sentinel(tmp_path / "sentinel", *watching(server.port, 100)) as sentinel,
        closing(open_store(url_of(sentinel.port), lossy=True)) as store,
    ):
        wait_until(lambda: sentinel.client.sentinel_master(NAME)["is_sdown"])
        for _ in range(150):  # More than the pool has connections.
            with pytest.raises(StoreDown, match="says that it is down"):
                store.count()
        sentinel.client.sentinel_set(NAME, "down-after-milliseconds", 60_000)
        with server:
            wait_until(lambda: not sentinel.client.sentinel_master(NAME)["is_sdown"])
            assert store.count() == 0


def test_a_primary_that_has_lost_its_replicas_is_left_for_the_new_one(tmp_path: Path) -> None:
    with (
        RedisServer(tmp_path / "old") as old,
        RedisServer(tmp_path / "new") as new,
        old.replica() as replica,
        new.replica(),
        Sentinel(tmp_path / "sentinel", *watching(old.port)) as sentinel,
        closing(open_store(url_of(sentinel.port))) as store,
    ):
        assert store.count() == 0
        replica.kill()
        wait_until(lambda: not old.client.info()["connected_slaves"])
        sentinel.client.sentinel_remove(NAME)
        sentinel.client.sentinel_monitor(NAME, "127.0.0.1", new.port, 2)
        with pytest.raises(StoreReadOnly, match="replica is missing"):
            store.commit("a", [save(new=True)], {})
        create(store, "a")
        assert (old.client.dbsize(), new.client.exists("copas:room:ROOM")) == (0, 1)


def test_the_sentinel_that_leads_a_failover_gives_the_new_primary_before_it_ends(tmp_path: Path):
    with RedisServer(tmp_path / "old") as old, old.replica() as new, old.replica() as laggard:
        # A failover ends when every replica has followed, and this one never will.
        laggard.client.config_set("replica-priority", 0)
        laggard.client.execute_command("ACL SETUSER default -slaveof -replicaof")
        with (
            Sentinel(tmp_path / "sentinel", *watching(old.port)) as sentinel,
            closing(open_store(url_of(sentinel.port))) as store,
        ):
            leader = sentinel.client
            leader.execute_command("SENTINEL DEBUG slave-reconf-timeout 600000")
            links = "master-link-status"
            wait_until(lambda: [r[links] for r in leader.sentinel_slaves(NAME)] == ["ok", "ok"])
            leader.sentinel_failover(NAME)
            wait_until(lambda: leader.sentinel_get_master_addr_by_name(NAME)[1] == new.port)
            with new.replica():
                create(store, "a")
            assert leader.sentinel_master(NAME)["port"] == old.port
            assert (old.client.dbsize(), new.client.exists("copas:room:ROOM")) == (0, 1)


def test_with_no_replica_nothing_is_acknowledged(sentinel, redis_server) -> None:
    redis_server.client.flushall()
    with closing(open_store(url_of(sentinel.port))) as store, pytest.raises(StoreReadOnly):
        create(store, "a")
    assert redis_server.client.dbsize() == 0


def test_tls_is_used_with_the_sentinels_and_the_primary_alike(tmp_path: Path) -> None:
    ca, key = self_signed(tmp_path)
    port, own_port = free_port(), free_port()
    tls = {"tls-cert-file": ca, "tls-key-file": key, "tls-ca-cert-file": ca}
    flags = [word for name, file in tls.items() for word in (f"--{name}", str(file))]
    lines = [*(f'{name} "{file}"' for name, file in tls.items()), "tls-replication yes"]
    with (
        RedisServer(tmp_path / "redis", flags=[*flags, "--tls-port", str(port)]),
        Sentinel(tmp_path / "sentinel", *lines, f"tls-port {own_port}", *watching(port)),
    ):
        url = url_of(own_port).replace("redis+", "rediss+")
        assert "certificate verify failed" in fault(url)
        ours = f"&ssl_ca_certs={ca}&ssl_certfile={ca}&ssl_keyfile={key}"
        with closing(open_store(url + ours, lossy=True)) as store:
            assert store.count() == 0


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis+sentinel://:s3cret@a:1,b:2", "NAME is what the Sentinels call"),
        ("redis+sentinel://:s3cret@a:1,b:2/0", "NAME is what the Sentinels call"),
        ("redis+sentinel://:s3cret@a:1,/copas", "must read"),
        ("redis+sentinel://:s3cret@a:1;b:2/copas", "must read"),
        ("redis+sentinel://a:99999/copas", "must read"),
        ("redis+sentinel://a:s3cret/copas", "must read"),
        ("redis+sentinel://a/copas/s3cret", "must read"),
        ("redis+sentinel://:12/s3cret@a/copas", "percent-encoded"),
        ("redis+sentinel://a/copas?sentinel_password=x&s3cret", "percent-encoded"),
        ("redis+sentinel://a/copas?sentinel_password=x#s3cret", "percent-encoded"),
        ("redis+sentinel://a/copas?colour=s3cret", "unknown option 'colour'"),
        ("redis+sentinel://a/copas?ssl_ca_certs=s3cret", r"needs .*rediss\+sentinel://"),
        ("rediss+sentinel://a/copas?ssl_ca_certs=/s3cret", "cannot be read"),
        ("redis://a/0?sentinel_password=s3cret", r"needs redis\+sentinel://"),
        ("redis://:s3cret@a:1,b:2/copas", r"start it with redis\+sentinel://"),
    ],
)
def test_a_mistake_in_the_url_is_explained_and_not_quoted(url: str, message: str) -> None:
    with pytest.raises(ValueError, match=message) as raised:
        open_store(url)
    assert "s3cret" not in str(raised.value)

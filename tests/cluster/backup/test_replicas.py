"""A backup comes from the primary alone, and a restore reaches the replicas."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from cluster.store.backup import redis
from cluster.store.backup.entries import BackupError, MarkEntry
from cluster.store.interface import StoreDown
from tests.cluster.backup.places import many
from tests.servers.ports import free_port
from tests.servers.redis import RedisServer, wait_until
from tests.servers.sentinels import NAME, Sentinel, url_of, watching


@pytest.fixture
def primary(tmp_path: Path) -> Iterator[RedisServer]:
    with RedisServer(tmp_path / "primary") as server:
        yield server


def test_a_replica_is_not_copied(primary: RedisServer, copas, tmp_path: Path) -> None:
    redis.load(primary.url, many(200))
    under_way = redis.dump(primary.url)
    next(under_way)
    primary.client.replicaof("127.0.0.1", free_port())
    with pytest.raises(BackupError, match="replica"):
        list(under_way)
    for read_only in ("yes", "no"):
        primary.client.config_set("replica-read-only", read_only)
        assert "replica" in copas("backup", tmp_path / "copy", "--store", primary.url, status=1)


def test_under_sentinel_only_the_primary_that_they_name_is_copied(primary, copas, tmp_path):
    redis.load(primary.url, many(200))
    with Sentinel(tmp_path / "sentinel", *watching(primary.port)) as sentinel:
        url = url_of(sentinel.port)
        assert "replaced" in copas("backup", tmp_path / "copy", "--store", url, status=1)
        with primary.replica(), RedisServer(tmp_path / "other") as other, other.replica():
            wait_until(lambda: all(map(has_a_replica, (primary, other))))
            under_way = redis.dump(url)
            next(under_way)
            sentinel.client.sentinel_remove(NAME)
            sentinel.client.sentinel_monitor(NAME, "127.0.0.1", other.port, 1)
            with pytest.raises(BackupError, match="replaced"):
                list(under_way)


def has_a_replica(server: RedisServer) -> bool:
    info = server.client.info()
    replica = info["slave0"]
    return replica["state"] == "online" and replica["offset"] == info["master_repl_offset"]


def test_a_store_that_is_emptied_meanwhile_is_not_copied(primary: RedisServer) -> None:
    redis.load(primary.url, [*many(200), MarkEntry("identity", "mine")])
    under_way = redis.dump(primary.url)
    next(under_way)
    primary.client.flushall()
    with pytest.raises(BackupError, match="emptied"):
        list(under_way)


def test_a_restore_waits_for_the_replicas(primary: RedisServer, monkeypatch) -> None:
    monkeypatch.setattr(redis, "_REPLICAS_SECONDS", 0)
    with primary.replica() as replica:
        wait_until(lambda: has_a_replica(primary))
        replica.freeze()
        with pytest.raises(StoreDown, match="may not be on the replicas"):
            redis.load(primary.url, many(1))

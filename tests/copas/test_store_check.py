"""A store that comes back empty is not taken for a new one."""

import pytest

from cluster.store.interface import LossyStore
from copas.store_check import prepare_store
from gateway.settings import Settings
from tests.servers.redis import RedisServer


def test_a_lossy_redis_that_was_in_use_is_still_served_after_it_has_lost_all(tmp_path, caplog):
    with RedisServer(tmp_path / "redis") as redis:
        prepare_store(Settings(data_dir=tmp_path, store=redis.url))
        assert caplog.text == ""
        redis.client.config_set("appendonly", "no")
        redis.client.flushall()
        with pytest.raises(LossyStore):
            prepare_store(Settings(data_dir=tmp_path, store=redis.url.removesuffix("0") + "1"))
        prepare_store(Settings(data_dir=tmp_path, store=redis.url))
    assert ("emptied or lost" in caplog.text, "appendonly no" in caplog.text) == (True, True)


def test_sqlites_file_that_was_deleted_between_two_runs_is_missed(tmp_path, caplog):
    for _ in range(2):
        prepare_store(Settings(data_dir=tmp_path))
    assert caplog.text == ""
    (tmp_path / "rooms.sqlite").unlink()
    prepare_store(Settings(data_dir=tmp_path))
    assert "emptied or lost" in caplog.text

"""A new store that could lose games is refused, and no other is."""

import re
from contextlib import closing

import pytest

from cluster.store.identity import identify
from cluster.store.interface import ACTIVE_MARK, LossyStore
from cluster.store.opening import open_store, require_safe
from tests.servers.redis import RedisServer

LOSSY = {
    "appendonly": "no",
    "appendfsync": "everysec",
    "no-appendfsync-on-rewrite": "yes",
    "maxmemory-policy": "volatile-lru",
}


@pytest.fixture
def server(tmp_path):
    flags = [word for name, value in LOSSY.items() for word in (f"--{name}", value)]
    with RedisServer(tmp_path, flags=flags) as server:
        yield server


@pytest.fixture
def store(server):
    with closing(open_store(server.url)) as store:
        yield store


def test_a_new_store_is_refused_until_each_of_the_commands_has_been_run(server, store):
    with pytest.raises(LossyStore, match="lossy-store") as refusal:
        require_safe(store)
    commands = re.findall("`(CONFIG SET .*?)`", str(refusal.value))
    assert len(commands) == len(LOSSY)
    for command in commands:
        with pytest.raises(LossyStore):
            require_safe(store)
        server.client.execute_command(*command.split())
    require_safe(store)
    assert (store.risks(), server.client.dbsize()) == ([], 0)


@pytest.mark.parametrize("use", [identify, lambda store: store.mark(ACTIVE_MARK, "blue")])
def test_a_store_that_is_in_use_is_let_through_with_its_risks(store, use):
    use(store)
    require_safe(store)
    assert len(store.risks()) == len(LOSSY)


def test_a_store_that_hides_its_settings_is_let_through_with_what_it_shows(server, store):
    server.client.execute_command("ACL SETUSER default -config")
    require_safe(store)
    forgets, evicts, hides = (risk.warning for risk in store.risks())
    assert ("appendonly no" in forgets, "volatile-lru" in evicts) == (True, True)
    assert "hides its settings. Check that it has appendfsync always" in hides


def test_a_store_that_is_accepted_as_lossy_has_no_risks(server):
    with closing(open_store(server.url, lossy=True)) as store:
        require_safe(store)
        assert store.risks() == []

"""Whatever ails a store, its caller sees `StoreDown`, and nothing is half done."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from cluster.store.interface import CopyId, StoreDown, StoreFull, StoreReadOnly
from cluster.store.opening import open_store
from cluster.store.redis.store import RedisStore
from tests.cluster.stores import LONG, create, save
from tests.servers.certificates import self_signed
from tests.servers.ports import free_port
from tests.servers.redis import PASSWORD, RedisServer


def test_a_store_that_does_not_answer_is_down_and_the_call_may_be_repeated(store, backend) -> None:
    create(store, "a")
    with backend.unresponsive(), pytest.raises(StoreDown):
        store.commit("a", [save(seq=2)], {})
    assert store.commit("a", [save(seq=2)], {}) == set()
    assert store.claim("b", "ROOM", 1, 1) == b"ROOM at 2"


def test_a_full_store_is_down_for_a_whole_batch_and_can_still_be_read(store, backend) -> None:
    create(store, "a", "A")
    create(store, "a", "B")
    writes = [save("A", 2), save("B", 2, snapshot=bytes(100_000))]
    with backend.full(store):
        with pytest.raises(StoreFull, match=r"full|maxmemory"):
            store.commit("a", writes, {"moves": 2})
        assert [room.seq for room in store.locate("AB").values()] == [1, 1]
        assert store.counters() == {}
    assert store.commit("a", writes, {}) == set()


def test_a_file_that_cannot_be_opened_is_down_and_left_as_it_was(tmp_path: Path) -> None:
    other = tmp_path / "letter.txt"
    other.write_text("Not a database. " * 99)
    for path in (other, tmp_path / "missing" / "rooms.sqlite"):
        with pytest.raises(StoreDown):
            open_store(str(path)).count()
    assert other.read_text() == "Not a database. " * 99


def test_redis_is_down_while_dead_and_has_every_save_when_restarted(tmp_path: Path) -> None:
    with RedisServer(tmp_path) as server, closing(RedisStore(server.url)) as store:
        create(store, "a")
        server.kill()
        with pytest.raises(StoreDown):
            store.count()
        server.start()
        assert store.claim("b", "ROOM", 1, 1) == b"ROOM at 1"
        assert all(key.startswith(b"copas:") for key in server.client.scan_iter())


def test_redis_is_down_while_it_loads_its_data(tmp_path: Path) -> None:
    with RedisServer(tmp_path) as server, closing(RedisStore(server.url)) as store:
        # Ten seconds of loading, in which the server answers between every 1,024 commands.
        filling = server.client.pipeline(transaction=False)
        for _ in range(100_000):
            filling.incr("filler")
        filling.execute()
        server.kill()
        server.launch("--key-load-delay", "100")
        server.wait_for("loading")
        with pytest.raises(StoreDown, match="loading"):
            store.renew("a", LONG, b"", {})


def test_a_redis_demoted_to_a_replica_is_down(tmp_path: Path) -> None:
    with (
        RedisServer(tmp_path / "old") as old,
        RedisServer(tmp_path / "new") as new,
        closing(RedisStore(old.url)) as store,
    ):
        create(store, "a")
        old.client.replicaof("127.0.0.1", new.port)
        with pytest.raises(StoreDown, match="read only"):
            store.commit("a", [save(seq=2)], {})


def test_a_wrong_password_is_down_and_not_quoted(redis_server: RedisServer) -> None:
    with pytest.raises(StoreDown, match="password") as raised:
        RedisStore(f"redis://:mistaken@127.0.0.1:{redis_server.port}").count()
    assert "mistaken" not in str(raised.value)


@pytest.mark.parametrize("password", [PASSWORD, "s3cret#1", "s3cret?x", "12/s3cret"])
def test_a_password_that_breaks_the_url_is_explained_and_not_quoted(redis_server, password) -> None:
    with pytest.raises(ValueError, match="percent-encoded") as raised:
        RedisStore(f"redis://:{password}@127.0.0.1:{redis_server.port}")
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "call",
    [lambda store: store.commit("a", [save(seq=2)], {}), lambda store: store.locate(["ROOM"])],
    ids=["write", "read"],
)
def test_after_a_failover_the_next_call_but_one_reaches_the_new_primary(tmp_path, call) -> None:
    with RedisServer(tmp_path / "old") as server, closing(RedisStore(server.url)) as store:
        create(store, "a")
        with server.replica() as replica:
            server.fail_over_to(replica)
            server.client.hset("copas:room:ROOM", "summary", "new primary")
            with pytest.raises(StoreReadOnly):
                call(store)
            call(store)
            assert store.locate(["ROOM"])["ROOM"].summary == b"new primary"


ANSWERED_WITHOUT_A_WRITE = {
    "locate": lambda store: store.locate(["ROOM"]),
    "snapshot": lambda store: store.snapshot("ROOM"),
    "rounds": lambda store: store.rounds("ROOM"),
    "saved_match": lambda store: store.saved_match("ROOM"),
    "count": lambda store: store.count(),
    "count_saved": lambda store: store.count_saved(),
    "marks": lambda store: store.marks(),
    "counters": lambda store: store.counters(),
    "owners": lambda store: store.owners(),
    "orphans": lambda store: store.orphans(10, 1),
    "public": lambda store: store.public("", 10),
    "rooms": lambda store: store.rooms("", 10),
    "copies": lambda store: store.copies(),
    "read_copy": lambda store: store.read_copy(CopyId("ROOM", 1.0)),
    "refused save": lambda store: store.commit("a", [save(seq=2)], {}),
    "refused claim": lambda store: store.claim("b", "ROOM", 1, 1),
    "refused set_aside": lambda store: store.set_aside("ROOM", 1),
}


@pytest.fixture(scope="module", params=["demoted", "back with no replicas"])
def old_primary(request, tmp_path_factory: pytest.TempPathFactory) -> Iterator[RedisServer]:
    with RedisServer(tmp_path_factory.mktemp("old")) as server:
        if request.param == "demoted":
            server.client.replicaof("127.0.0.1", free_port())
        else:
            server.client.config_set("min-replicas-to-write", 1)
        yield server


@pytest.mark.parametrize("call", ANSWERED_WITHOUT_A_WRITE)
def test_an_old_primary_gives_no_answer_from_its_stale_data(old_primary, call: str) -> None:
    with closing(RedisStore(old_primary.url)) as store, pytest.raises(StoreReadOnly):
        ANSWERED_WITHOUT_A_WRITE[call](store)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis://h/0?db=1&colour=s3cret", "unknown option 'colour'"),
        ("rediss://h/0?ssl_cafile=s3cret", "unknown option 'ssl_cafile'"),
        ("redis://h/0?ssl_ca_certs=s3cret", "'ssl_ca_certs' needs rediss://"),
        ("redis://h/0?socket_timeout=s3cret", "'socket_timeout' has a value"),
        ("rediss://h/0?ssl_cert_reqs=s3cret", "'ssl_cert_reqs' has a value"),
        ("rediss://h/0?ssl_ca_certs=/missing/s3cret", "'ssl_ca_certs' cannot be read: No such"),
        ("redis://h:s3cret/0", "must read redis://"),
    ],
)
def test_a_wrong_option_in_the_url_is_named_and_its_value_is_not(url, message) -> None:
    with pytest.raises(ValueError, match=message) as raised:
        RedisStore(url)
    assert "s3cret" not in str(raised.value)


def test_a_server_with_a_private_ca_is_trusted_only_when_the_url_names_it(tmp_path) -> None:
    (ca, key), port = self_signed(tmp_path), free_port()
    server = RedisServer(tmp_path)
    files = ("--tls-cert-file", str(ca), "--tls-key-file", str(key), "--tls-auth-clients", "no")
    server.launch("--tls-port", str(port), *files)
    try:
        server.wait_for("ready")
        url = server.url.replace("redis:", "rediss:").replace(f":{server.port}/", f":{port}/")
        with pytest.raises(StoreDown, match="certificate"):
            RedisStore(url).count()
        assert RedisStore(f"{url}?ssl_ca_certs={ca}").count() == 0
    finally:
        server.kill()


def test_a_sqlite_that_is_too_old_says_what_is_needed(tmp_path: Path, monkeypatch) -> None:
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(StoreDown, match=r"needs SQLite 3\.24 or later"):
        open_store(str(tmp_path / "rooms.sqlite")).owners()

"""Generated frames and requests get proper answers, and break nothing."""

import json
from collections.abc import Iterator
from typing import Any

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from copas.client import CloseCode
from engine.protocol.messages import ServerMessage
from tests.servers.gateway import QUICK, Gateway

pytestmark = pytest.mark.slow

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
server_messages: TypeAdapter[Any] = TypeAdapter(ServerMessage)

text = st.text(st.characters(exclude_categories=()), max_size=30)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=4,
)
card = st.sampled_from([rank + suit for rank in "23456789TJQKA" for suit in "CDHS"])
FIELDS = {
    "seat": st.integers(0, 5),
    "card": card,
    "cards": st.lists(card, max_size=4),
    "seq": st.integers() | st.sampled_from([2**63, 2**64, -(2**64), 10**100]),
    "level": st.sampled_from(["easy", "medium", "hard"]),
    "person": st.sampled_from(["p1", "p2", ""]),
    "allowed": st.booleans(),
    "on": st.booleans(),
    "round": st.integers(),
    "name": text,
}
TYPES = "sit stand add_bot remove_bot remove_person start pause resume new_match pass play hello"
TYPES += " set_bot allow_hints autoplay hint review transfer rename"
commands = st.fixed_dictionaries(
    {"type": st.sampled_from(TYPES.split()), "id": text, **FIELDS},
)


def damaged(messages: st.SearchStrategy[dict[str, Any]]) -> st.SearchStrategy[str | bytes]:
    """Those messages whole, with a field spoilt or cut short, and frames that are nothing like."""

    def spoil(message: dict[str, Any]) -> st.SearchStrategy[dict[str, Any]]:
        return st.dictionaries(st.sampled_from(list(message)), junk, max_size=2).map(message.__or__)

    whole = messages.map(json.dumps)
    cut = st.builds(lambda frame, end: frame[:end], whole, st.integers(0, 60))
    frames = whole | messages.flatmap(spoil).map(json.dumps) | cut | junk.map(json.dumps)
    return (frames | st.text() | st.binary()).filter(lambda frame: len(frame) < 1000)


@pytest.fixture(scope="module")
def target(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """A server of its own, so that its log and counters speak of these tests alone."""
    flags = ("--rooms-per-actor", "1000", "--rooms-per-address", "10000")
    flags += ("--guesses-per-minute", "100000", "--thinkers", "1")
    with Gateway(tmp_path_factory.mktemp("fuzz"), *QUICK, *flags) as gateway:
        yield gateway


@pytest.fixture
def http(target: Gateway) -> Iterator[httpx.Client]:
    printed = len(target.output)
    with httpx.Client(base_url=target.url, trust_env=False, timeout=60) as client:
        yield client
        assert client.get("/readyz").status_code == 200
    assert target.metric("copas_faults_total") == 0
    assert "Traceback" not in target.output[printed:]


def open_room(http: httpx.Client, code: str) -> ClientConnection:
    return connect(f"ws://{http.base_url.netloc.decode()}/ws/rooms/{code}", proxy=None)


def read(socket: ClientConnection) -> Any:
    return server_messages.validate_json(socket.recv(timeout=60))


def answer(socket: ClientConnection, frame: str | bytes) -> Any:
    socket.send(frame)
    while (message := read(socket)).type == "status" or getattr(message, "acks", None) == []:
        pass
    return message


@settings(SEEDED, max_examples=80)
@given(frames=st.lists(damaged(commands), min_size=5, max_size=12), dealt=st.booleans())
def test_every_frame_gets_one_answer(
    http: httpx.Client, frames: list[str | bytes], dealt: bool
) -> None:
    room = http.post("/api/rooms").json()
    table = [{"type": "add_bot", "seat": seat} for seat in (2, 3, 4)]
    table += [{"type": "sit", "seat": 1}, {"type": "start"}]
    with open_room(http, room["code"]) as socket:
        hello = {"type": "hello", "name": "Ana", "token": room["token"]}
        assert answer(socket, json.dumps(hello)).type == "welcome"
        for number, command in enumerate(table if dealt else []):
            assert answer(socket, json.dumps({**command, "id": f"set{number}"})).type == "state"
        for frame in frames:
            message = answer(socket, frame)
            if message.type == "state":
                assert message.acks == [json.loads(frame)["id"]]
            elif message.type in ("hint", "review", "transfer"):
                asked = json.loads(frame)
                assert (message.type, message.id) == (asked["type"], asked["id"])
            else:
                assert message.type == "error"
                assert message.code != "internal_error"
        assert answer(socket, '{"type": "pause", "id": "the very last"}').acks == ["the very last"]


hellos = st.fixed_dictionaries(
    {"type": st.just("hello"), "name": text},
    optional={"token": text, "key": text, "watch": st.booleans()},
)


@settings(SEEDED, max_examples=100)
@given(frame=damaged(hellos))
def test_a_first_frame_is_welcomed_or_refused(http: httpx.Client, frame: str | bytes) -> None:
    with open_room(http, http.post("/api/rooms").json()["code"]) as socket:
        message = answer(socket, frame)
        if message.type == "welcome":
            assert 1 <= len(read(socket).room["people"][0]["name"]) <= 24
        else:
            assert message.code == "bad_message"
            with pytest.raises(ConnectionClosed):
                read(socket)
            assert socket.close_code == CloseCode.BAD_HELLO


@pytest.mark.parametrize("as_operator", [False, True], ids=["visitor", "operator"])
def test_the_routes_answer_as_their_schema_says(
    target: Gateway, http: httpx.Client, as_operator: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    document = http.get("/openapi.json").json()
    # Bounds the load, and not what is tried: larger counts are then sent as invalid ones.
    models = document["components"]["schemas"]
    models["NewRooms"]["properties"]["count"]["maximum"] = 2
    if as_operator:  # It would hand the rooms to another cluster, and every 503 would be right.
        del document["paths"]["/api/operator/activate"]
    schema = schemathesis.openapi.from_dict(document)
    headers = {"Authorization": f"Bearer {target.operator_token}"} if as_operator else {}
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) >= 11
    live = http.post("/api/rooms").json()["code"]

    def close_what_it_made(response: schemathesis.Response) -> None:
        if response.status_code == 201:
            codes = [room["code"] for room in response.json().get("rooms", [response.json()])]
            operator = {"Authorization": f"Bearer {target.operator_token}"}
            http.post("/api/operator/rooms/close", json={"codes": codes}, headers=operator)

    for operation in operations:
        cases = operation.as_strategy()
        if operation.body or operation.query:
            cases |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
        if operation.path_parameters:
            cases |= operation.as_strategy(path_parameters={"code": live})

        @settings(SEEDED, max_examples=25)
        @given(case=cases)
        def run(case: schemathesis.Case) -> None:
            close_what_it_made(
                case.call_and_validate(base_url=target.url, headers=headers, checks=checks)
            )

        run()

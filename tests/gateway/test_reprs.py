"""What a traceback, a debugger or a stray print shows of the objects that hold secrets."""

from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from cluster.protocol.config import ClusterConfig
from copas import client
from copas.loadtest.plan import Target
from engine.protocol import messages
from gateway.context import Caller, Gateway
from gateway.settings import Settings

SECRET = "hunter2-hunter2-hunter2"
STORE = f"redis://:{SECRET}@127.0.0.1/0"
SETTINGS = Settings(store=STORE, operator_token=SECRET)
CLUSTER = SimpleNamespace(store=None)


@pytest.mark.parametrize(
    "holder",
    [
        SETTINGS,
        ClusterConfig(STORE),
        Caller(Gateway(SETTINGS, SECRET, CLUSTER, None, None, None), "192.0.2.1", operator=True),
        Target(f"http://ana:{SECRET}@127.0.0.1", SECRET),
        client.NewRoom("ABCDEF", SECRET),
        client.Transfer(SECRET, 300),
        messages.Hello(type="hello", name="Ana", token=SECRET, key=SECRET, transfer=SECRET),
        messages.Welcome(token=SECRET, saved_match_seconds=0),
        messages.Transfer(id="1", secret=SECRET, seconds=300),
        messages.NewRoom(reopen=messages.Reopen(code="ABCDEF", token=SECRET)),
        messages.CreatedRoom(code="ABCDEF", token=SECRET),
    ],
    ids=lambda holder: f"{type(holder).__module__}.{type(holder).__name__}",
)
def test_an_object_does_not_show_its_secrets(holder):
    assert "hunter2" not in f"{holder} {holder!r}"


@pytest.mark.parametrize("given", [{"store": STORE.replace("redis", "ftp")}, {"stoer": STORE}])
def test_a_refused_setting_is_named_and_its_value_is_not_shown(given):
    with pytest.raises(ValidationError, match=next(iter(given))) as caught:
        Settings(**given)
    assert "hunter2" not in f"{caught.value} {caught.value!r}"

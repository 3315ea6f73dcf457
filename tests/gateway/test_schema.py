"""The documents that describe the protocol, the settings and the metrics keep up with them."""

import json
from typing import Any, get_args

import pytest

from copas.client import CloseCode
from engine.protocol.messages import ProblemCode
from gateway.manual import TABLES, with_tables
from gateway.schema import protocol_schema
from tests.servers.gateway import ROOT


def constants(schema: Any) -> set[str]:
    """Every string that a piece of JSON Schema names as a possible value."""
    if isinstance(schema, list):
        return set().union(*map(constants, schema))
    if not isinstance(schema, dict):
        return set()
    own = [*schema.get("enum", []), schema.get("const")]
    return {value for value in own if isinstance(value, str)} | constants(list(schema.values()))


def test_the_published_schema_is_current() -> None:
    published = (ROOT / "docs/protocol.schema.json").read_text(encoding="utf-8")
    assert json.loads(published) == json.loads(protocol_schema()), "run `make schema`"


@pytest.mark.parametrize("page", TABLES)
def test_the_generated_tables_are_current(page: str) -> None:
    published = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert published == with_tables(published, TABLES[page]()), "run `make schema`"


def test_the_manual_names_every_message_error_and_close_code() -> None:
    manual = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
    models = json.loads(protocol_schema())["$defs"]
    types = constants([model.get("properties", {}).get("type") for model in models.values()])
    errors = constants(models["Error"]["properties"]["code"])
    assert {"hello", "play", "state"} < types
    assert {"stale", "bad_message"} < errors
    words = {*types, *errors, *get_args(ProblemCode), *(str(code.value) for code in CloseCode)}
    assert {word for word in words if f"`{word}`" not in manual} == set()

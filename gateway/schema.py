"""Prints the protocol as JSON Schema: `python -m gateway.schema`."""

import json
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from engine.protocol.messages import (
    ClientMessage,
    CreatedRoom,
    MatchResult,
    NewRoom,
    Problem,
    QuickJoin,
    RoomList,
    ServerMessage,
)


@with_config(ConfigDict(use_attribute_docstrings=True))
class Protocol(TypedDict):
    """The messages and bodies of Copas."""

    client_message: ClientMessage
    server_message: ServerMessage
    new_room: NewRoom
    quick_join: QuickJoin
    created_room: CreatedRoom
    room_list: RoomList
    match_result: MatchResult
    problem: Problem


class _WireSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        # `type` and `protocol` have defaults in Python, but are always on the wire.
        default = field["schema"].get("default")
        return bool(default) or super().field_is_required(field, total)


def protocol_schema() -> str:
    schema = TypeAdapter(Protocol).json_schema(schema_generator=_WireSchema)
    return json.dumps(schema, indent=2)


if __name__ == "__main__":
    print(protocol_schema())

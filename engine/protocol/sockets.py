"""The size limit and the close codes. A client gets them here without loading Pydantic."""

from enum import IntEnum

MOST_BYTES = 4096
"""In a client's message, or in the body of its request."""


class CloseCode(IntEnum):
    NORMAL = 1000
    """The person left, or their client disconnected."""
    LOST = 1006
    """The link broke, or could not be made."""
    BAD_HELLO = 1008
    TOO_LARGE = 1009
    RESTART = 1012
    TRY_LATER = 1013
    NO_TRANSFER = 4401
    """The transfer's secret was used, has lapsed or is wrong."""
    REMOVED = 4403
    NO_ROOM = 4404
    ROOM_FULL = 4409
    """Or locked, if the reason is `room_locked`."""
    ROOM_CLOSED = 4410
    TOO_MANY = 4429

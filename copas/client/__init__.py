"""An asyncio client for a Copas server: `Client` speaks HTTP, and gives a `Player` for a room."""

from copas.client.answers import Hint, Review, Transfer
from copas.client.errors import ApiError, Closed, CommandError, CopasError
from copas.client.player import Player, State
from copas.client.rooms import Client, NewRoom, RoomPage
from engine.bots.knowledge import Knowledge
from engine.protocol.sockets import CloseCode

__all__ = [
    "ApiError",
    "Client",
    "CloseCode",
    "Closed",
    "CommandError",
    "CopasError",
    "Hint",
    "Knowledge",
    "NewRoom",
    "Player",
    "Review",
    "RoomPage",
    "State",
    "Transfer",
]

"""A server's HTTP routes, and the way into its rooms."""

import asyncio
import ipaddress
import os
import secrets
import ssl
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, cast
from urllib.parse import quote

import httpx
from websockets.asyncio.client import connect

from copas.client.errors import ApiError
from copas.client.player import Player, State
from copas.client.socket import Socket, Traffic
from engine.room.view_types import Summary

_LARGEST_CA_MIB = 16

_IMPATIENT = {"ping_interval": 5, "ping_timeout": 6, "close_timeout": 1, "open_timeout": 10}
"""The page's own waits."""


class NewRoom(NamedTuple):
    code: str
    token: str
    """Whoever connects with this is the host, or after a quick join has a place."""

    def __repr__(self) -> str:
        return f"NewRoom(code={self.code!r})"


class RoomPage(NamedTuple):
    rooms: list[Summary]
    next: str | None
    """The cursor of the next page, if there is one."""


class Client:
    """Use it in `async with`, which disconnects its players at the end.

    A refused request raises `ApiError`; one that got no answer raises `httpx.TransportError`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        operator_token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
        ping_seconds: float | None = 20,
        ca_file: str | Path | None = None,
    ) -> None:
        """`ca_file` holds the certificate of a private CA. Raises `OSError` if it is unusable."""
        self.url = url.rstrip("/")
        self.traffic = Traffic()
        """Of all its websockets."""
        self._headers = dict(headers or {})
        if operator_token:
            self._headers["Authorization"] = f"Bearer {operator_token}"
        self._timeout = timeout
        self._ping_seconds = ping_seconds
        self._use_proxy = not _is_loopback(httpx.URL(self.url).host)
        self._players: set[Player] = set()
        for named in filter(None, (ca_file, os.environ.get("SSL_CERT_FILE"))):
            _require_an_end(Path(named))
        self._tls = _trusting(ca_file) if httpx.URL(self.url).scheme == "https" else None
        self.http = httpx.AsyncClient(
            base_url=self.url,
            headers=self._headers,
            timeout=timeout,
            trust_env=self._use_proxy,
            verify=self._tls or True,
            # A proxy may hang up after a few idle seconds, and no request may race that.
            limits=httpx.Limits(max_connections=100, keepalive_expiry=2),
        )

    async def create_room(
        self,
        *,
        name: str | None = None,
        public: bool = False,
        turn_seconds: int | None = None,
        bot_seconds: float | None = None,
        collect_seconds: float | None = None,
        hints: bool = False,
        bot_only: bool = False,
        lifetime_seconds: float | None = None,
        target_score: int | None = None,
        challenge: str | None = None,
    ) -> NewRoom:
        options = {
            "name": name,
            "public": public,
            "turn_seconds": turn_seconds,
            "bot_seconds": bot_seconds,
            "collect_seconds": collect_seconds,
            "hints": hints,
            "bot_only": bot_only,
            "lifetime_seconds": lifetime_seconds,
            "target_score": target_score,
        }
        options |= {"challenge": challenge} if challenge else {}
        created = await self.request("POST", "/api/rooms", options)
        return NewRoom(created["code"], created["token"])

    async def quick_join(self, avoid: Iterable[str] = ()) -> NewRoom:
        """A place at a public table. Connect with its token within ten seconds to take it up."""
        place = await self.request("POST", "/api/quick-join", {"avoid": list(avoid)})
        return NewRoom(place["code"], place["token"])

    async def people_playing(self) -> int:
        """How many people are connected to listed rooms."""
        return int((await self.request("GET", "/api/rooms"))["people"])

    async def reopen(self, code: str, token: str) -> NewRoom:
        """Opens an expired room's code again, with its owner's token."""
        opened = await self.request(
            "POST", "/api/rooms", {"reopen": {"code": code, "token": token}}
        )
        return NewRoom(opened["code"], opened["token"])

    async def resume(
        self, code: str, token: str | None = None, *, transfer: str | None = None
    ) -> NewRoom:
        """Opens an expired room with its saved match, given a player's token or the secret from
        their `Player.transfer`. Connect with the token that this returns."""
        reopen = {"code": code, "token": token, "transfer": transfer, "resume": True}
        opened = await self.request("POST", "/api/rooms", {"reopen": reopen})
        return NewRoom(opened["code"], opened["token"])

    async def list_rooms(self, cursor: str | None = None) -> RoomPage:
        query = f"?cursor={quote(cursor, safe='')}" if cursor else ""
        page = await self.request("GET", f"/api/rooms{query}")
        return RoomPage(page["rooms"], page["next"])

    async def summary(self, code: str) -> Summary:
        return cast(Summary, await self.request("GET", f"/api/rooms/{_segment(code)}"))

    async def record(self, code: str) -> dict[str, Any]:
        """The finished rounds of the room's match, as `copas replay` reads them."""
        return dict(await self.request("GET", f"/api/rooms/{_segment(code)}/record"))

    async def placement(self, code: str) -> dict[str, Any]:
        """The room's `actor_id`, `node_id`, `pid` and `seq`. Needs the operator token."""
        return dict(await self.request("GET", f"/api/operator/rooms/{_segment(code)}"))

    async def request(self, method: str, path: str, body: object = None) -> Any:
        """Calls any route that answers in JSON."""
        response = await self.http.request(method, path, json=body)
        if response.is_success:
            return response.json() if response.content else None
        try:
            problem = response.json()
            code, message = problem["code"], problem["message"]
        except (ValueError, KeyError, TypeError):  # A proxy's error page, for one.
            code, message = "unavailable", response.reason_phrase
        raise ApiError(response.status_code, code, message)

    async def connect(
        self,
        code: str,
        name: str,
        *,
        token: str | None = None,
        key: str | None = None,
        watch: bool = False,
        transfer: str | None = None,
        reconnect_seconds: float = 0,
        on_state: Callable[[State], object] | None = None,
    ) -> Player:
        """Enters a room and waits for its first state. Raises `Closed` if that is refused.

        With `reconnect_seconds`, each time that the socket cannot be opened or is lost, the player
        keeps trying for that long, and then resends the commands that had no answer. Unless
        `ping_seconds` is None, it also gives up on a silent socket in 12 seconds, before the server
        would move in its place.
        `on_state` is called with every state that arrives. With `transfer`, the secret from
        `Player.transfer`, the player is that same person.
        """
        key = key or secrets.token_urlsafe(24)
        hello = {"type": "hello", "name": name, "token": token, "key": key, "watch": watch}
        if transfer is not None:
            hello["transfer"] = transfer
        timing = _IMPATIENT if reconnect_seconds and self._ping_seconds else {}
        dial = partial(self.websocket, f"/ws/rooms/{_segment(code)}", **timing)
        player = Player(dial, hello, reconnect_seconds, on_state)
        await player.open(on_end=partial(self._players.discard, player))
        self._players.add(player)
        return player

    async def websocket(self, path: str, **options: Any) -> Socket:
        """Opens a bare socket, such as `/ws/lobby`. Options go to `websockets.connect`."""
        usual = {"open_timeout": self._timeout, "ping_interval": self._ping_seconds}
        socket = await connect(
            f"ws{self.url.removeprefix('http')}{path}",
            additional_headers=self._headers,
            proxy=True if self._use_proxy else None,
            create_connection=cast(type[Socket], partial(Socket, traffic=self.traffic)),
            **{**usual, "ssl": self._tls, **options},
        )
        return cast(Socket, socket)

    async def aclose(self) -> None:
        await asyncio.gather(*(player.disconnect() for player in self._players))
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _require_an_end(ca_file: Path) -> None:
    """OpenSSL would read a device for ever, and wait for ever on a pipe."""
    if not ca_file.exists() or ca_file.is_dir() or ca_file == Path(os.devnull):
        return  # It says what is wrong with these, where that matters.
    if not ca_file.is_file() or ca_file.stat().st_size > _LARGEST_CA_MIB * 2**20:
        raise OSError(f"{ca_file} must be a regular file of at most {_LARGEST_CA_MIB} MiB.")


def _trusting(ca_file: str | Path | None) -> ssl.SSLContext:
    """One for requests and sockets alike, whose libraries trust different CAs by themselves."""
    named = ca_file or "SSL_CERT_FILE"
    try:
        context = httpx.create_ssl_context(trust_env=not ca_file)
        context.load_default_certs()
        if ca_file:
            context.load_verify_locations(ca_file)
    except ssl.SSLError:
        raise OSError(f"{named} holds no certificate in PEM format.") from None
    except OSError as error:
        raise OSError(f"cannot read {named}: {error.strerror}.") from None
    return context


def _segment(text: str) -> str:
    return quote(text, safe="")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

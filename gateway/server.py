"""Runs the gateway on uvicorn."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
import uvloop
from fastapi import FastAPI
from starlette.types import ASGIApp
from typing_extensions import override

from cluster.tasks import make_collections_rare
from engine.protocol.sockets import MOST_BYTES
from gateway.app import create_app
from gateway.http.base_path import BasePath
from gateway.http.proxy_advice import ProxyAdvice
from gateway.open_files import OpenFiles
from gateway.operator_tokens import TokenFile
from gateway.settings import Settings
from gateway.ws.protocol import WebSocketProtocol

# A link that dies is noticed within the sum of the two.
_PING_SECONDS = 7
_PONG_SECONDS = 7
# A proxy answers 502 if we close an idle connection just as it sends a request there, so it must
# be the first to close. Most do after a minute or two, and Google Cloud's after ten.
_IDLE_SECONDS = 620
# Whatever deleted one of Ray's files may still be at work, and may come to the store's next.
_SETTLING_SECONDS = 3
_WRITE_BACK_SECONDS = 30
_TICKS_A_SECOND = 10


def behind_proxy(app: FastAPI, settings: Settings) -> ASGIApp:
    return ProxyAdvice(BasePath(app, settings.base_path), app.state.proxies, settings.base_path)


class GatewayServer(uvicorn.Server):
    def __init__(
        self,
        settings: Settings,
        operator_token: str | TokenFile,
        on_ready: Callable[[], None],
        files_intact: Callable[[], bool] = lambda: True,
    ) -> None:
        self.ray_lost = False
        self._leave_at = 0.0
        self._files_intact = files_intact
        self._open_files = OpenFiles()
        self._sqlite = None if settings.store else Path(settings.store_location)
        self._on_ready = on_ready
        self._app = create_app(settings, operator_token, self._lose_ray)
        super().__init__(
            uvicorn.Config(
                behind_proxy(self._app, settings),
                lifespan="on",
                ws=WebSocketProtocol,
                ws_max_size=MOST_BYTES,
                ws_ping_interval=_PING_SECONDS,
                ws_ping_timeout=_PONG_SECONDS,
                proxy_headers=False,  # `behind_proxy` applies them, once it has seen who sent them.
                timeout_keep_alive=_IDLE_SECONDS,
                timeout_graceful_shutdown=3,
                access_log=False,  # An invite link is a secret, and is in the path.
                server_header=False,
                log_config=None,
            )
        )

    def serve_on(self, listener: socket.socket) -> None:
        """Raises `StoreDown` if the store is refused, and SystemExit for any other failed start."""
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # uvicorn waits for ever to flush to a client that has stopped reading. Linux does not.
            milliseconds = (_PING_SECONDS + _PONG_SECONDS) * 1000
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
        # uvicorn would log a refusal as a bug, with its traceback.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not self._app.state.refusal)
        try:
            # Not asyncio.run, which would wait for threads that a dead Ray head keeps blocked.
            uvloop.new_event_loop().run_until_complete(self.serve([listener]))
        except SystemExit as failure:
            raise self._app.state.refusal or failure from None

    def stop(self) -> None:
        self._drain()
        self.should_exit = True

    @override
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are left to the caller, since uvicorn would also take those that are ignored."""
        yield

    @override
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        make_collections_rare()
        if not self.should_exit:
            self._on_ready()

    @override
    async def on_tick(self, counter: int) -> bool:
        self._open_files.check()
        if not (counter % _TICKS_A_SECOND or self.ray_lost or self._files_intact()):
            self._lose_ray(after=_SETTLING_SECONDS)
        if self.ray_lost and self._may_leave():
            self.should_exit = True
        return await super().on_tick(counter)

    def _lose_ray(self, after: float = 0) -> None:
        if not self.ray_lost:
            self.ray_lost, self._leave_at = True, time.monotonic() + after
        self._drain()

    def _may_leave(self) -> bool:
        """A deleted SQLite file lives on only in running processes, until they write it back."""
        overdue = time.monotonic() - self._leave_at
        deleted = self._sqlite and not self._sqlite.exists()
        return overdue >= (_WRITE_BACK_SECONDS if deleted else 0)

    def _drain(self) -> None:
        if gateway := getattr(self._app.state, "gateway", None):
            gateway.draining = True

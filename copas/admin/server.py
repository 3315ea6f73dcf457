"""The operator routes of one server, and how to find it and its token."""

import argparse
import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import httpx
from platformdirs import user_data_path

from copas.client import ApiError, Client
from copas.server_file import ServerFile, read_server_file
from gateway.operator_tokens import BadTokenFile, first_token_in, token_from_variables
from gateway.variables import read_variable

Answer: TypeAlias = dict[str, Any]

_POLL_SECONDS = 0.25
_NO_TOKEN = "give the operator token with --operator-token or COPAS_OPERATOR_TOKEN"


class Failed(Exception):
    """Its text tells the operator what happened."""


class Server:
    def __init__(self, client: Client, patient: bool) -> None:
        self._client = client
        self._patient = patient
        self.waiting_for = "an answer"

    async def ask(self, path: str, body: Answer | None = None) -> Answer:
        """If patient, it outlasts a gateway that is restarting. Every request may be repeated."""
        while True:
            try:
                method = "GET" if body is None else "POST"
                return dict(await self._client.request(method, f"/api/operator/{path}", body))
            except (httpx.TransportError, ApiError) as error:
                if isinstance(error, ApiError) and (error.status < 500 or not self._patient):
                    raise
                trouble = f"{self._client.url} ({str(error) or type(error).__name__})"
                if not self._patient:
                    raise Failed(f"cannot reach {trouble}") from None
                self.waiting_for = trouble
            except (ValueError, TypeError):
                raise Failed(f"{self._client.url} does not answer as Copas does") from None
            await asyncio.sleep(_POLL_SECONDS)

    async def wait_until_none(self, left: Callable[[Answer], int]) -> Answer:
        while rooms := left(status := await self.ask("status")):
            self.waiting_for = f"{rooms} room(s) to move"
            await asyncio.sleep(_POLL_SECONDS)
        return status


def find_server(args: argparse.Namespace) -> tuple[str, str]:
    """Its URL and its token. Flags win over variables, and those over the usual data folder."""
    try:
        url, token = _named_by_folder(args) if args.data_dir else _usual(args)
    except BadTokenFile as error:
        raise Failed(f"{error}; or {_NO_TOKEN}") from None
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Failed(_NO_TOKEN)
    return url, token


def is_url(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host) and (url.port or 0) < 2**16


def _named_by_folder(args: argparse.Namespace) -> tuple[str, str]:
    server_file = _server_file_in(args.data_dir.expanduser())
    if server_file is None:
        raise Failed(f"no server has run with {args.data_dir} as its data folder")
    token = args.operator_token or _token_at(server_file) or token_from_variables()
    return args.url or server_file.url, token


def _usual(args: argparse.Namespace) -> tuple[str, str]:
    folder = Path(read_variable("COPAS_DATA_DIR") or user_data_path("copas")).expanduser()
    url = args.url or read_variable("COPAS_URL")
    if url and not is_url(url):
        raise Failed(f"COPAS_URL is {url!r}, which is not a URL such as http://127.0.0.1:8000")
    token = args.operator_token or token_from_variables()
    # This machine's token is not sent to another.
    if url and (token or httpx.URL(url).host not in ("127.0.0.1", "localhost", "::1")):
        return url, token
    server_file, port = _server_file_in(folder), read_variable("COPAS_PORT")
    if server_file is None or (port and port != str(httpx.URL(server_file.url).port)):
        server_file = ServerFile(f"http://127.0.0.1:{port or 8000}", str(folder / "operator-token"))
        if not is_url(server_file.url):
            raise Failed(f"COPAS_PORT is {port!r}, which is not a port")
    return url or server_file.url, token or _token_at(server_file)


def _server_file_in(folder: Path) -> ServerFile | None:
    try:
        server_file = read_server_file(folder)
    except OSError as error:
        raise Failed(
            f"cannot read server.json in the data folder {folder}: {error.strerror}"
        ) from None
    return server_file if server_file and is_url(server_file.url) else None


def _token_at(server_file: ServerFile) -> str:
    return first_token_in(server_file.token_file) if server_file.token_file else ""

"""Serves the web client that Vite builds into `gateway/static`."""

import html
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from gateway import tokens

STATIC = Path(__file__).parents[1] / "static"
NOT_BUILT = (
    "The web page has not been built. Run `make run`, or "
    "`npm --prefix frontend ci && npm --prefix frontend run build` and restart the server.\n"
)
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
IMMUTABLE = "public, max-age=31536000, immutable"
ENCODINGS = {"br": ".br", "gzip": ".gz"}
"""The build writes these beside each text file. The first that the browser takes is sent."""

HOME_TITLE = "Copas: jogue online com a família e os amigos"
INVITE_TITLE = "Tem uma cadeira para você nesta mesa de Copas"


@dataclass(frozen=True, slots=True)
class _File:
    media_type: str
    plain: bytes
    compressed: dict[str, bytes]


def add_page(
    app: FastAPI,
    static: Path = STATIC,
    *,
    public_rooms: bool = True,
    contact_url: str | None = None,
) -> None:
    """Adds `/`, `/r/{code}` and the built files.

    They are read once, here: a request never names a path on disk, and a rebuild cannot leave a
    running server with a page whose scripts are gone.
    """
    files = _read(static)
    index = files.pop("index.html", None)

    def page(request: Request, title: str) -> Response:
        if index is None:
            return PlainTextResponse(NOT_BUILT, 503)
        # Link previews need absolute addresses, which only the request knows.
        origin = html.escape(str(request.base_url).rstrip("/"))
        base = html.escape(request.scope.get("root_path", ""))
        # The build's links are relative, and would lead elsewhere from an invite's address.
        text = index.plain.decode().replace('="./', f'="{base}/')
        public = str(public_rooms).lower()
        values = {"base": base, "origin": origin, "public_rooms": public, "title": title}
        values["contact_url"] = html.escape(contact_url or "")
        text = re.sub(r"\{\{(\w+)}}", lambda blank: values[blank[1]], text)
        headers = {**SECURITY_HEADERS, "Cache-Control": "no-cache"}
        return Response(text, media_type="text/html", headers=headers)

    async def home(request: Request) -> Response:
        return page(request, HOME_TITLE)

    async def invite(request: Request) -> Response:
        return page(request, INVITE_TITLE)

    async def retyped_invite(request: Request) -> Response:
        code = tokens.read_code(request.path_params["code"])
        if code is None:
            raise HTTPException(404)
        return RedirectResponse(f"{request.scope.get('root_path', '')}/r/{code}")

    async def built_file(request: Request) -> Response:
        name = request.scope["path"].removeprefix(request.scope.get("root_path", "")).lstrip("/")
        file = files.get(name)
        if file is None:
            raise HTTPException(404)
        headers = {
            **SECURITY_HEADERS,
            "Cache-Control": IMMUTABLE if name.startswith("assets/") else "public, max-age=3600",
            "Vary": "Accept-Encoding",
        }
        accepted = _accepted(request.headers.get("accept-encoding", ""))
        for encoding, body in file.compressed.items():
            if encoding in accepted:
                headers["Content-Encoding"] = encoding
                return Response(body, media_type=file.media_type, headers=headers)
        return Response(file.plain, media_type=file.media_type, headers=headers)

    routes = {"/": home, "/r/{code}": invite, "/assets/{name}": built_file}
    routes |= {f"/{name}": built_file for name in files if "/" not in name}
    routes |= {"/R/{code}": invite, "/{code}": retyped_invite}
    for path, endpoint in routes.items():
        app.add_route(path, endpoint, methods=["GET"], include_in_schema=False)


def _read(static: Path) -> dict[str, _File]:
    files = {}
    for path in static.rglob("*"):
        if path.is_file() and path.suffix not in ENCODINGS.values():
            beside = {name: path.with_name(path.name + end) for name, end in ENCODINGS.items()}
            files[path.relative_to(static).as_posix()] = _File(
                media_type=_media_type(path),
                plain=path.read_bytes(),
                compressed={name: p.read_bytes() for name, p in beside.items() if p.exists()},
            )
    return files


def _media_type(path: Path) -> str:
    # Python's own table: the system's can be wrong about scripts, and `nosniff` would block them.
    known = {**mimetypes.MimeTypes().types_map[True], ".webmanifest": "application/manifest+json"}
    return known.get(path.suffix, "application/octet-stream")


def _accepted(header: str) -> set[str]:
    """The encodings that an Accept-Encoding header names, less those it refuses with q=0."""
    offers = (offer.partition(";") for offer in header.lower().replace(" ", "").split(","))
    return {name for name, _, weight in offers if not re.fullmatch(r"q=0(\.0*)?", weight)}

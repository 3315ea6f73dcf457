"""Serves the operator's console as one page, so that a proxy has only one more path to hide."""

import base64
import hashlib
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from gateway.http.page import NOT_BUILT, SECURITY_HEADERS, STATIC

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Copas console</title><link rel="icon" href="icon.svg"><style>{style}</style>
<body><script type="module">{script}</script></body></html>
"""


def add_console(app: FastAPI, built: Path = STATIC / "console") -> None:
    """The page holds no data, and so needs no token. All that it asks for does."""
    try:
        script, style = ((built / f"console.{end}").read_text("utf-8") for end in ("js", "css"))
    except FileNotFoundError:
        script = style = ""
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; "
        "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    headers = {**SECURITY_HEADERS, "Content-Security-Policy": policy, "Cache-Control": "no-store"}

    async def console(request: Request) -> Response:
        if not script:
            return PlainTextResponse(NOT_BUILT, 503)
        return HTMLResponse(_PAGE.format(script=script, style=style), headers=headers)

    app.add_route("/operator", console, methods=["GET"], include_in_schema=False)


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

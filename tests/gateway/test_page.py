"""The built page, as `add_page` serves it."""

import gzip
import re
import struct
from collections.abc import AsyncIterator
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI

from gateway.http.page import STATIC, add_page


def browser_of(static: Path, **options: bool) -> httpx.AsyncClient:
    app = FastAPI()
    add_page(app, static, **options)
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="https://copas.test")


@pytest.fixture
async def browser() -> AsyncIterator[httpx.AsyncClient]:
    async with browser_of(STATIC) as client:
        yield client


def preview_tag(page: str, name: str) -> str:
    [content] = re.findall(rf'property="og:{name}" content="([^"]*)"', page)
    return content


async def script_path(browser: httpx.AsyncClient) -> str:
    [path] = re.findall(r'<script[^>]* src="([^"]+)"', (await browser.get("/")).text)
    return path


@pytest.mark.parametrize("path", ["/", "/r/ABC234", "/r/abc234"])
async def test_the_page_is_never_cached_and_runs_only_its_own_scripts(browser, path):
    response = await browser.get(path)

    assert response.status_code == 200
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.headers["cache-control"] == "no-cache"
    assert response.headers["referrer-policy"] == "same-origin"
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r"[\w-]+ ([^;]+)", policy)) == {"'self'", "'none'"}
    assert "{{" not in response.text


async def test_an_invite_has_its_own_preview_with_an_image_that_loads(browser):
    home, invite = (await browser.get("/")).text, (await browser.get("/r/ABC234")).text

    assert preview_tag(invite, "title") != preview_tag(home, "title")
    assert preview_tag(invite, "image") == "https://copas.test/preview.jpg"
    image = await browser.get(preview_tag(invite, "image"))
    assert image.headers["content-type"] == "image/jpeg"
    assert image.content.startswith(b"\xff\xd8")


@pytest.mark.parametrize(("public_rooms", "said"), [(True, "true"), (False, "false")])
async def test_the_page_says_whether_there_are_public_rooms(public_rooms, said):
    async with browser_of(STATIC, public_rooms=public_rooms) as browser:
        assert f'data-public-rooms="{said}"' in (await browser.get("/")).text


@pytest.mark.parametrize("path", ["/R/ABC234", "/ABC234", "/abc234", "/R/ABC234/"])
async def test_an_invite_that_was_typed_otherwise_leads_to_the_page(browser, path):
    response = await browser.get(path, follow_redirects=True)

    assert (response.status_code, response.url.path.upper()) == (200, "/R/ABC234")
    assert 'crossorigin="use-credentials"' in re.search(r'<link rel="manifest".*', response.text)[0]


async def test_nothing_in_a_request_becomes_markup(browser):
    response = await browser.get("/r/%22%3E%3Cb%3E", headers={"host": 'x"><b>'})

    assert response.status_code == 200
    assert "<b>" not in response.text


async def test_every_file_that_the_page_names_is_served(browser):
    paths = re.findall(r'(?:src|href)="([^"]+)"', (await browser.get("/")).text)

    assert len(paths) >= 4
    for path in paths:
        assert re.match(r"/\w", path), "the page loads nothing from another host"
        assert (await browser.get(path)).status_code == 200, path


async def test_the_manifest_names_icons_of_the_sizes_that_it_claims(browser):
    [path] = re.findall(r'rel="manifest" href="([^"]+)"', (await browser.get("/r/ABC234")).text)
    response = await browser.get(path)

    assert response.headers["content-type"] == "application/manifest+json"
    icons = response.json()["icons"]
    assert {"192x192", "512x512"} <= {icon["sizes"] for icon in icons}
    for icon in icons:
        image = await browser.get(response.url.join(icon["src"]))
        assert image.headers["content-type"] == icon["type"]
        assert "{}x{}".format(*struct.unpack(">II", image.content[16:24])) == icon["sizes"]


@pytest.mark.parametrize(
    ("accepted", "encoding", "suffix"),
    [
        ("gzip, deflate, br", "br", ".br"),
        ("GZIP", "gzip", ".gz"),
        ("br;q=0, gzip; q=0.5", "gzip", ".gz"),
        ("identity", None, ""),
    ],
)
async def test_an_asset_comes_in_the_best_accepted_encoding(browser, accepted, encoding, suffix):
    path = await script_path(browser)

    async with browser.stream("GET", path, headers={"accept-encoding": accepted}) as response:
        body = b"".join([chunk async for chunk in response.aiter_raw()])

    assert response.headers.get("content-encoding") == encoding
    assert response.headers["vary"] == "Accept-Encoding"
    assert "javascript" in response.headers["content-type"]
    assert body == (STATIC / f"{path[1:]}{suffix}").read_bytes()


def test_each_compressed_copy_holds_its_original():
    copies = list(STATIC.glob("assets/*.gz"))

    assert copies
    for copy in copies:
        assert gzip.decompress(copy.read_bytes()) == copy.with_suffix("").read_bytes()


async def test_only_files_named_by_hash_are_cached_for_good(browser):
    hashed = await browser.get(await script_path(browser))
    plain = await browser.get("/icon.svg")

    assert "immutable" in hashed.headers["cache-control"]
    assert "immutable" not in plain.headers["cache-control"]


@pytest.mark.parametrize("path", ["/assets/gone.js", "/assets/..%2F..%2Fpage.py", "/index.html"])
async def test_other_paths_are_not_found(browser, path):
    assert (await browser.get(path)).status_code == 404


async def test_a_page_that_was_not_built_says_how_to_build_it(tmp_path):
    async with browser_of(tmp_path / "missing") as browser:
        response = await browser.get("/")

    assert response.status_code == 503
    assert "make run" in response.text


def test_the_page_stays_out_of_the_api_description():
    app = FastAPI()
    add_page(app)

    assert app.openapi()["paths"] == {}

"""What a first visit costs, and what a link's preview shows."""

import json
import re

from playwright.async_api import expect

from copas.client import Client
from tests.browser.tab import IN_BROWSER, Devices
from tests.browser.table import Table

pytestmark = IN_BROWSER

LOADED = """performance.getEntries()
    .filter(entry => "transferSize" in entry)
    .map(({ name, transferSize }) => [new URL(name).pathname, transferSize])"""
COURT_ART = re.compile(r"/assets/court-")


async def test_the_way_to_a_dealt_hand_costs_at_most_80_kb_and_is_then_cached(
    devices: Devices, table: Table, client: Client
):
    await table.deal()
    # A browser takes only gzip from a plain-HTTP server on a home network. That is the worse case.
    tab = await devices.of(table.host, extra_http_headers={"Accept-Encoding": "gzip"})
    await expect(tab.hand).to_have_count(13)
    await tab.page.wait_for_load_state("networkidle")
    loaded = dict(await tab.page.evaluate(LOADED))
    counted = {path: size for path, size in loaded.items() if not COURT_ART.match(path)}
    assert 10_000 < sum(counted.values()) <= 80_000, counted

    code = [path for path in loaded if path.endswith((".js", ".css"))]
    assert code
    for path in code:
        assert re.fullmatch(r"/assets/.+-[\w-]{8}\.\w+", path)
        response = await client.http.get(path, headers={"Accept-Encoding": "gzip"})
        assert response.headers["Content-Encoding"] == "gzip"

    await tab.page.goto(f"/r/{table.code}")
    await expect(tab.hand).to_have_count(13)
    again = dict(await tab.page.evaluate(LOADED))
    assert [again[path] for path in code] == [0] * len(code)


async def test_an_invite_has_a_preview_that_needs_no_script(
    devices: Devices, table: Table, client: Client
):
    tab = await devices.new(java_script_enabled=False)
    await tab.page.goto(f"/r/{table.code}")
    title, image = [
        await tab.page.locator(f'meta[property="og:{name}"]').get_attribute("content") or ""
        for name in ("title", "image")
    ]
    assert "mesa de Copas" in title
    assert image.startswith(f"{tab.url}/")
    assert (await client.http.get(image)).headers["Content-Type"] == "image/jpeg"


async def test_the_page_can_be_installed_and_has_no_service_worker(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await expect(tab.button("Jogar agora")).to_be_visible()
    devtools = await tab.page.context.new_cdp_session(tab.page)
    found = await devtools.send("Page.getAppManifest")
    assert found["errors"] == []
    assert (found["manifest"]["name"], found["manifest"]["startUrl"]) == ("Copas", f"{tab.url}/")
    assert json.loads(found["data"])["display"] == "standalone"
    assert await tab.page.evaluate("navigator.serviceWorker.getRegistrations()") == []

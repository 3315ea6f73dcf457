"""Looking back: a round's tricks, one's own decisions, saved records, and personal figures."""

import json
from pathlib import Path

import pytest
from playwright.async_api import WebSocketRoute, expect

from copas.client import Client, State
from engine.records import read_record, replay
from engine.round import Round
from tests.browser.audit import audit, audit_every_size
from tests.browser.tab import DESKTOP, IN_BROWSER, Devices, Tab
from tests.browser.table import Table, points, rank, spoken
from tests.servers.gateway import ROOT
from tests.servers.tables import NAMES, eventually

pytestmark = [*IN_BROWSER, pytest.mark.slow]

RECORDS = ROOT / "tests/copas/records"


async def expect_trick(tab: Tab, number: int, plays: list[str]) -> None:
    await expect(tab.dialog.locator(".tricks")).to_have_text(f"Vaza {number} de 13")
    shown = await tab.dialog.locator("[data-replayed]").evaluate_all(
        "cards => cards.map(card => card.dataset.replayed)"
    )
    assert shown == plays[4 * number - 4 : 4 * number]


async def open_hand(tab: Tab, mark: str = "") -> set[str]:
    cards = tab.dialog.locator(f"[data-mark={mark}]" if mark else "[data-held]")
    return set(await cards.evaluate_all("cards => cards.map(card => card.dataset.held)"))


async def test_a_round_is_stepped_through_downloaded_and_opened_again(
    devices: Devices, table: Table, client: Client
):
    for _ in range(2):
        await table.deal()
        await table.finish_round()
    first, second = (await client.record(table.code))["rounds"]
    tab = await devices.of(table.players[1], DESKTOP)
    await tab.press("Rever rodada")
    await expect_trick(tab, 1, second["plays"])
    assert await open_hand(tab) == set(second["hands"][1])
    await audit(tab, "the viewer", must_fit=True)

    round_ = Round(second["hands"], "none")
    for number in range(1, 14):
        await expect_trick(tab, number, second["plays"])
        for card in second["plays"][4 * number - 4 : 4 * number]:
            round_.play(round_.turn or 0, card)
        taken = dict(round_.points)
        round_.collect()
        winner = round_.turn or next((s for s in taken if taken[s] != round_.points[s]), None)
        if winner:
            takes = tab.dialog.locator("[data-takes=true]").get_by_role("img")
            assert (await takes.get_attribute("aria-label") or "").startswith(NAMES[winner - 1])
        await tab.page.keyboard.press("ArrowRight" if number % 2 else "Enter")
    taken = [f"{n} pt" + "s" * (n != 1) for n in round_.points.values()]
    await expect(tab.dialog.locator(".taken")).to_have_text(taken)
    queens = ["QS" in cards for cards in round_.taken.values()]
    assert [
        await seat.locator(".chip").count() for seat in await tab.dialog.locator(".seat").all()
    ] == queens

    await tab.press("Rodada anterior")
    await tab.press(tab.dialog.get_by_role("button", name="Davi"))
    await expect_trick(tab, 1, first["plays"])
    assert await open_hand(tab) == set(first["hands"][3])

    async with tab.page.expect_download() as downloading:
        await tab.press("Baixar")
    download = await downloading.value
    saved = Path(await download.path()).read_bytes()  # noqa: ASYNC240
    assert replay(read_record(saved)).totals == [seat["total"] for seat in table.room["seats"]]

    await table.deal()
    await expect(tab.dialog.get_by_role("status").first).to_have_text("Sua troca")
    await tab.close_dialog()
    await tab.press("Placar")
    await tab.press("Rever rodada")
    await expect_trick(tab, 1, second["plays"])

    tab = await devices.new()
    await tab.page.goto("/")
    await tab.open_record(download.suggested_filename, saved)
    await expect_trick(tab, 1, first["plays"])
    await expect(tab.dialog.locator(".name")).to_have_text(list(NAMES))


async def test_a_bad_file_is_explained_and_a_good_one_shows_its_passes(devices: Devices):
    tab = await devices.new(DESKTOP)
    await tab.page.goto("/")
    await tab.open_record("<b>foto.png", b"\x89PNG\r\n\x1a\n\x00\xff")
    await expect(tab.alert("<b>foto.png")).to_contain_text("não é um JSON válido")
    await tab.open_record("a.json", (RECORDS / "first-trick-heart-refused.json").read_bytes())
    await expect(
        tab.alert("Rodada 4, jogada 4: as regras não permitem jogar dois de copas.")
    ).to_be_visible()
    await audit(tab, "a refused file")

    record = json.loads((RECORDS / "whole-match.json").read_text())
    record["names"] = ["<img src=x onerror=a()>", "W" * 99, 7, None]
    await tab.open_record("b.json", json.dumps(record).encode("utf-16"))
    await expect(tab.dialog.locator(".name")).to_have_text(
        [record["names"][0], "W" * 24, "Cadeira 3", "Cadeira 4"]
    )
    assert await open_hand(tab, "check") == set(record["rounds"][0]["passes"][0])
    await audit(tab, "a saved match", must_fit=True)
    await tab.press("Próxima vaza")
    await expect_trick(tab, 1, record["rounds"][0]["plays"])


def named_match() -> str:
    record = json.loads((RECORDS / "whole-match.json").read_text())
    return json.dumps(record | {"names": ["João", "Bia 😀", "Caio", "Davi"]}, ensure_ascii=False)


async def test_a_file_opens_in_utf_8_and_in_utf_16_with_a_mark(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    marked = [f"\ufeff{named_match()}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be")]
    for content in [named_match().encode(), *marked]:
        await tab.open_record("a.json", content)
        await expect(tab.dialog.locator(".name")).to_have_text(["João", "Bia 😀", "Caio", "Davi"])
        await tab.close_dialog()


async def test_another_encoding_or_a_repeated_field_is_refused_with_the_cause(devices: Devices):
    tab = await devices.new()
    await tab.page.goto("/")
    await tab.open_record("a.json", named_match().replace("{", '{"rounds": [],', 1).encode())
    await expect(tab.alert('O campo "rounds" aparece duas vezes')).to_be_visible()
    files = {name: named_match().encode(name) for name in ("utf-16-le", "utf-16-be", "utf-32-le")}
    for name in ("utf-32-le", "utf-32-be"):
        files[f"marked {name}"] = f"\ufeff{named_match()}".encode(name)
    for name, content in files.items():
        await tab.open_record(name, content)
        await expect(tab.alert(name)).to_contain_text("tem outra codificação")
    await expect(tab.dialog).to_contain_text("salve como UTF-8")
    await audit(tab, "a file in another encoding", must_fit=True)


def recklessly(state: State) -> list[str]:
    """The first seat keeps its high cards and takes all that it can, while the others duck."""
    cards = sorted(state.you["legal"] or state.you["hand"], key=rank)
    if state.you["seat"] == 1:
        return cards[::-1] if state.you["legal"] else cards
    return sorted(cards, key=points, reverse=True) if state.room["trick"] else cards


async def test_a_person_sees_their_costliest_decisions_on_the_table(devices: Devices, table: Table):
    tab = await devices.of(table.host, DESKTOP)
    decisions: list[dict] = []
    while not any(decision["play"] for decision in decisions):
        if await tab.dialog.count():
            await tab.close_dialog()
            await tab.close_dialog()
            await table.host.new_match()
        await table.deal()
        while table.host.state.in_round:
            await table.step(recklessly)
        tab.replies.pop("review", None)
        await tab.press("Rever rodada")
        await tab.press("Minhas decisões")
        decisions = (await tab.until(lambda: tab.replies.get("review")))["decisions"]
        if not decisions:
            await expect(tab.dialog).to_contain_text("Nenhuma decisão sua saiu claramente cara")

    shown = tab.dialog.locator("[data-decision]")
    await expect(shown).to_have_count(len(decisions))
    for n, decision in enumerate(decisions):
        cards = shown.nth(n).get_by_role("img")
        assert await cards.evaluate_all("all => all.map(card => card.ariaLabel)") == [
            spoken(card) for card in decision["chosen"] + decision["better"]
        ]
        cost = (await shown.nth(n).locator("h3 small").inner_text()).split()[2]
        assert abs(float(cost.replace(",", ".")) - decision["points"]) <= 0.051
        if odds := decision.get("odds"):
            hearts = odds["of"] == "fewer_hearts"
            figure = "Copas que" if hearts else f"contra {round(100 * odds['other'])}% com a sua"
            await expect(shown.nth(n)).to_contain_text(figure)
    assert "judged" in tab.replies["review_progress"]
    await audit(tab, "decisions")
    await audit_every_size(tab, "decisions")

    worst = next(decision for decision in decisions if decision["play"])
    await tab.press(tab.button("Ver na mesa").first)
    await expect(tab.dialog).to_contain_text(f"O bot difícil jogaria {spoken(worst['better'][0])}.")
    assert [*await open_hand(tab, "check")] == worst["chosen"]
    assert [*await open_hand(tab, "bulb")] == worst["better"]
    await audit(tab, "a decision on the table", must_fit=True)


async def test_figures_count_each_round_once_whatever_the_tabs_and_reloads(
    devices: Devices, table: Table
):
    await table.deal()
    tab = await devices.of(table.host, DESKTOP)
    twin = await devices.beside(tab)
    await twin.page.goto(f"/r/{table.code}")
    await expect(twin.hand).to_have_count(13)
    await table.finish_round()
    for one in (tab, twin):
        await expect(one.page.locator("[data-result]")).to_be_visible()
        await one.page.reload()
        await expect(one.page.locator("[data-result]")).to_be_visible()
    await twin.page.close()

    # From here the browser only looks in on rounds that may be the last, and misses their results.
    await tab.page.goto("about:blank")
    seen = [table.room["sheet"][0]]
    while not table.room["winner"]:
        await table.deal()
        if looks := max(seat["total"] for seat in table.room["seats"]) + 26 >= 100:
            await tab.page.goto(f"/r/{table.code}")
            await expect(tab.hand).to_have_count(13)
            await tab.page.goto("about:blank")
        await table.finish_round()
        seen += table.room["sheet"][-1:] if looks else []
    await tab.page.goto(f"/r/{table.code}")
    await expect(tab.button("Nova partida")).to_be_visible()

    await tab.page.goto("/")
    await tab.press("Números")
    # The page rounds a half up, and Python to the even digit.
    average = sum(score["points"][0] for score in seen) / len(seen) + 1e-9
    wins, moons = int(table.room["winner"] == 1), sum(score["moon"] == 1 for score in seen)
    await expect(tab.dialog.locator("dd")).to_have_text(
        ["1", str(wins), f"{average:.1f}".replace(".", ","), str(moons)]
    )
    await expect(tab.dialog).to_contain_text(f"Em {len(seen)} rodadas.")
    await audit(tab, "figures")

    await tab.press("Zerar números")
    await tab.press(tab.button("Zerar números", tab.dialog))
    await expect(tab.dialog.locator("dd")).to_have_text(["0", "0", "\u2013", "0"])


@pytest.mark.parametrize(("judged", "tries"), [(0, 21), (1, 41)])
async def test_the_page_waits_longer_for_a_busy_review_that_has_advanced(
    devices: Devices, table: Table, judged: int, tries: int
):
    await table.deal()
    while table.host.state.in_round:
        await table.step()
    tab, asked = await devices.new(), set()

    def always_busy(page: WebSocketRoute) -> None:
        server = page.connect_to_server()

        def answer(text: str) -> None:
            if (sent := json.loads(text))["type"] != "review":
                server.send(text)
                return
            asked.add(sent["id"])
            progress = {"type": "review_progress", "round": 1, "judged": judged, "total": 9}
            refusal = {"type": "error", "id": sent["id"], "code": "busy", "message": ""}
            page.send(json.dumps(progress))
            page.send(json.dumps(refusal))

        page.on_message(answer)

    async def has_given_up() -> bool:
        await tab.page.clock.run_for(1_000)
        return await tab.button("Tentar de novo").is_visible()

    await tab.page.route_web_socket("**/ws/rooms/*", always_busy)
    await tab.page.clock.install()
    await tab.become(table.host)
    await tab.press("Rever rodada")
    await tab.press("Minhas decisões")
    await eventually(has_given_up)
    assert len(asked) == tries

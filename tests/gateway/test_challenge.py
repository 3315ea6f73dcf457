"""The routes of the day's challenge, and those of a match whose room has expired."""

from datetime import datetime

import pytest

from copas.client import ApiError, Client
from engine import challenge
from engine.bots.hard import player
from engine.bots.steps import finish
from gateway.http.days import read_day
from gateway.http.problems import HttpError
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, move, play_round, seat_table

DAY = "2026-03-04"


def test_a_day_begins_at_midnight_in_sao_paulo():
    midnight = datetime.fromisoformat("2027-01-31T03:00:00Z").timestamp()
    assert read_day("2027-01-31", midnight) == "2027-01-31"
    assert read_day("2026-01-01", midnight) == "2026-01-01"
    with pytest.raises(HttpError, match="to 2027-01-30"):
        read_day("2027-01-31", midnight - 1)


@pytest.mark.parametrize(
    "body",
    [
        *({"challenge": day} for day in ("2025-12-31", "9999-01-01", "2026-02-30", "20260304", "")),
        *({"challenge": DAY, name: True} for name in ("public", "hints")),
        {"challenge": DAY, "target_score": 50},
    ],
    ids=str,
)
async def test_a_challenge_that_cannot_be_is_refused(client: Client, body):
    with pytest.raises(ApiError, match="422 bad_request"):
        await client.request("POST", "/api/rooms", body)


@pytest.mark.slow
async def test_the_hard_bots_rounds_are_played_once_and_shown_only_for_finished_deals(
    client: Client, packed_server: Gateway
):
    before, players = packed_server.metric("copas_challenges_total"), []
    for name in ("Ana", "Bia"):
        room = await client.create_room(challenge=DAY)
        players.append(await client.connect(room.code, name, token=room.token))
    ana, bia = players

    async def shown_to(person):
        answer = await client.request("GET", f"/api/rooms/{code_of(person)}/challenge")
        return not answer["pending"] and answer

    await play_round([ana])
    await move(ana, await ana.start())
    await move(bia, await bia.start())
    first = await eventually(lambda: shown_to(ana), 240)
    assert ((await shown_to(bia))["rounds"], len(first["rounds"]), len(first["points"])) == (
        [],
        1,
        1,
    )
    log = finish(challenge.play(DAY, player.search))[0]
    [shown] = first["rounds"]
    assert (shown["plays"], shown["passes"]) == (log.plays, None)
    assert shown["own_pass"] == {"seat": 1, "cards": log.passes[0]}
    assert await eventually(lambda: packed_server.metric("copas_challenges_total") - before) == 1


@pytest.mark.slow
async def test_an_expired_room_keeps_its_record_and_its_result_until_it_is_reopened(tmp_path):
    with Gateway(tmp_path, *QUICK, "--rooms-per-actor", "9", "--expiry-seconds", "3") as server:
        async with server.client() as client:
            [ana], [bia] = await seat_table(client, target_score=50), await seat_table(client)
            await play_round([bia])
            while not ana.state.room["winner"]:
                await play_round([ana])
            done, begun = code_of(ana), code_of(bia)
            records = [await client.record(code) for code in (done, begun)]
            async with await client.connect(done, "Curiosa") as watcher:
                await watcher.leave()
            await ana.disconnect()
            await bia.disconnect()

            async def expired(code):
                answer = (await client.http.get(f"/api/rooms/{code}")).json()
                return answer["code"] == "room_expired" and (
                    answer["resumable"],
                    "finished" in answer,
                )

            assert await eventually(lambda: expired(done)) == (False, True)
            assert await eventually(lambda: expired(begun)) == (True, False)
            assert [await client.record(code) for code in (done, begun)] == records
            result = (await client.request("GET", f"/api/rooms/{done}/result"))["room"]
            assert "Curiosa" not in str(result)
            for name in ("winner", "sheet", "result", "match_id"):
                assert result[name] == ana.state.room[name]
            with pytest.raises(ApiError, match="not over"):
                await client.request("GET", f"/api/rooms/{begun}/result")
            with pytest.raises(ApiError, match="no_saved_match"):
                await client.resume(done, ana.token)
            await client.reopen(done, ana.token)
            assert (await client.record(done))["rounds"] == []
            async with server.client(operator=True) as operator:
                asked = {"codes": [begun]}
                assert await operator.request("POST", "/api/operator/rooms/close", asked) == asked
            with pytest.raises(ApiError, match="room_closed"):
                await client.record(begun)

"""What happens when nobody does anything, on servers whose clocks are short."""

from collections.abc import Iterator

import psutil
import pytest

from copas.client import ApiError, CloseCode, Closed
from tests.servers.gateway import QUICK, Gateway, is_alive
from tests.servers.tables import code_of, eventually, seat_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["1", "50"], ids=["single", "packed"])
def hasty(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Gateway]:
    # As variables, which shows that settings are read from those too.
    clocks = {
        "COPAS_GRACE_SECONDS": "0.3",
        "COPAS_ABSENCE_SECONDS": "2",
        "COPAS_EXPIRY_SECONDS": "4",
    }
    flags = (*QUICK, "--rooms-per-actor", request.param, "--guesses-per-minute", "1")
    with Gateway(tmp_path_factory.mktemp("hasty"), *flags, env=clocks) as gateway:
        yield gateway


async def test_abandoned_rooms_expire_and_their_actors_exit_by_themselves(hasty: Gateway) -> None:
    async with hasty.client(operator=True) as client:
        actors = set()

        async def note_actor(code: str) -> str:
            actors.add(actor := psutil.Process((await client.placement(code))["pid"]))
            assert actor.cmdline()[0].startswith("ray::RoomActor")
            return code

        async def rested() -> bool:
            """Under a light load, no room comes before the spares are ready."""
            return (await client.request("GET", "/api/operator/status"))["directory"]["spares"] > 1

        await eventually(rested)
        [ana] = await seat_table(client)
        await ana.start()
        abandoned = await note_actor(code_of(ana))
        never_entered = await note_actor((await client.create_room()).code)
        await eventually(rested)
        bots = await client.create_room(bot_only=True, lifetime_seconds=4, bot_seconds=1)
        await note_actor(bots.code)
        watcher = await client.connect(bots.code, "Bia")
        if (await client.request("GET", "/api/operator/status"))["rooms_per_actor"] == 1:
            assert len(actors) == 3
        await ana.disconnect()

        async def all_gone() -> bool:
            """Asking after a room is no connection, so this keeps none of them alive."""
            for code in (abandoned, never_entered):
                await client.http.get(f"/api/rooms/{code}")
            return not any(map(is_alive, actors))

        await eventually(all_gone)
        assert await watcher.wait_closed() == CloseCode.ROOM_CLOSED
        for code in (abandoned, never_entered):
            with pytest.raises(ApiError, match=r"^404 room_expired"):
                await client.summary(code)
        with pytest.raises(Closed) as closed:
            await client.connect(abandoned, "Ana", token=ana.token)
        assert closed.value.code == CloseCode.NO_ROOM
        assert (await client.request("GET", "/api/operator/status"))["rooms"] == 0


async def test_the_table_goes_on_without_someone_who_went_away(hasty: Gateway) -> None:
    async with hasty.client() as client:
        ana, bia = await seat_table(client, people=2)
        await ana.start()
        ana.drop()
        await bia.wait_for(lambda state: state.room["seats"][0]["passed"] and state.you["host"])
        await bia.wait_for(lambda state: state.room["seats"][0]["kind"] == "bot")
        back = await client.connect(code_of(bia), "Ana", token=ana.token)
        assert (back.state.you["reserved"], back.state.you["host"]) == (1, True)
        await back.close_room()


async def test_proxy_headers_are_not_believed_by_default(hasty: Gateway) -> None:
    async with hasty.client() as client:
        answers = [
            await client.http.get("/api/rooms/ZZZZZZ", headers={"X-Forwarded-For": f"192.0.2.{n}"})
            for n in (1, 2)
        ]
    assert [answer.status_code for answer in answers] == [404, 429]

"""Quick joins, and the commands for company, over real sockets."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator

import pytest

from copas.client import ApiError, Client, Closed, CommandError, Player
from gateway.public_list import PAGE_SIZE
from tests.servers.gateway import QUICK, Gateway
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow

PUBLIC = {"public": True, "turn_seconds": 60}


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Gateway]:
    """Its own, since a quick join may be sent to any test's public room."""
    flags = ("--rooms-per-actor", "100", "--grace-seconds", "1", "--rooms-per-address", "3")
    folder = tmp_path_factory.mktemp("company")
    with Gateway(folder, *QUICK, *flags, "--trusted-proxies", "127.0.0.1") as gateway:
        yield gateway


@pytest.fixture
async def client(server: Gateway) -> AsyncIterator[Client]:
    async with server.client(operator=True) as client:
        yield client
        rooms = (await client.request("GET", "/api/operator/rooms"))["rooms"]
        codes = [room["code"] for room in rooms]
        await client.request("POST", "/api/operator/rooms/close", {"codes": codes})


async def join(client: Client, *avoid: str) -> Player:
    place = await client.quick_join(avoid)
    player = await client.connect(place.code, "Eva", token=place.token)
    assert player.token == place.token
    return player


async def test_eight_who_ask_at_once_get_two_tables_each_with_a_host(client: Client):
    players = await asyncio.gather(*(join(client) for _ in range(8)))
    assert list(Counter(map(code_of, players)).values()) == [4, 4]
    assert len({(code_of(player), player.state.you["seat"]) for player in players}) == 8
    hosts = [player for player in players if player.state.you["host"]]
    assert len(hosts) == 2
    room = (await hosts[0].start()).room
    assert (room["public"], room["turn_seconds"], room["phase"]) == (True, 30, "passing")


async def test_the_fullest_waiting_table_comes_first_then_a_match_then_a_new_table(client: Client):
    playing, fuller, emptier, locked, avoided = [
        (await seat_table(client, people, **PUBLIC))[0] for people in (3, 3, 2, 3, 3)
    ]
    await seat_table(client, 3, public=True)
    await seat_table(client, 3, turn_seconds=60)
    await asyncio.gather(playing.start(), locked.lock())
    joined = [await join(client, code_of(avoided).lower()) for _ in range(5)]
    assert list(map(code_of, joined[:4])) == list(map(code_of, (fuller, emptier, emptier, playing)))
    assert (joined[3].state.you["reserved"], joined[4].state.you["host"]) == (4, True)


async def test_an_address_holds_eight_unclaimed_places_and_opens_only_its_share_of_rooms(
    server: Gateway, client: Client
):
    async with server.client(headers={"X-Forwarded-For": "192.0.2.1"}) as visitor:
        asked = await asyncio.gather(
            *(visitor.quick_join() for _ in range(9)), return_exceptions=True
        )
        (refusal,) = [each for each in asked if isinstance(each, ApiError)]
        assert (refusal.status, refusal.code) == (429, "rate_limited")
        asked.remove(refusal)
        for place in asked:
            await visitor.connect(place.code, "Eva", token=place.token)
        for _ in range(4):
            await join(visitor)
        with pytest.raises(ApiError, match="too_many_rooms"):
            await visitor.quick_join()
        (host,) = await seat_table(client, **PUBLIC)
        assert code_of(await join(visitor)) == code_of(host)


@pytest.mark.parametrize("body", [{"avoid": "ABCDEF"}, {"avoid": [1]}, {"avod": []}])
async def test_a_bad_request_for_a_place_says_what_is_wrong(client: Client, body):
    with pytest.raises(ApiError, match="422 bad_request: avo"):
        await client.request("POST", "/api/quick-join", body)


async def test_the_people_in_public_rooms_are_counted_on_every_page(client: Client):
    await seat_table(client, 2)
    await seat_table(client, 3, public=True)

    async def counts(people: int) -> None:
        async def agrees() -> bool:
            return await client.people_playing() == people

        await eventually(agrees)

    await counts(3)
    asked = {"count": PAGE_SIZE + 2, "public": True}
    for room in (await client.request("POST", "/api/operator/rooms", asked))["rooms"]:
        await client.connect(room["code"], "Eva")
    await counts(3 + PAGE_SIZE + 2)


async def test_a_phrase_reaches_the_table_and_free_text_does_not(client: Client):
    ana, bia = await seat_table(client, 2)
    await bia.say("good_luck")
    said = (await ana.wait_for(lambda state: state.room["signals"])).room["signals"][-1]
    assert (said["kind"], said["name"], said["phrase"]) == ("said", "Bia", "good_luck")
    with pytest.raises(CommandError, match="bad_message"):
        await ana.command("say", phrase="I hold the queen")


async def test_a_table_gets_past_an_idle_host(client: Client):
    ana, bia = await seat_table(client, 2)

    async def nudged() -> bool:
        try:
            return bool(await bia.nudge(ana.state.you["person"]))
        except CommandError as refusal:
            if refusal.code != "too_soon":
                raise
            return False

    await eventually(nudged)
    await bia.wait_for(lambda state: state.you["host"])
    await bia.unseat(ana.state.you["person"])
    await bia.add_bot(1)
    assert (await play_round([bia])).room["phase"] == "round_over"
    assert (await ana.say("back")).you["host"]


async def test_a_lock_turns_a_newcomer_away_and_a_readmitted_person_gets_in(client: Client):
    ana, bia = await seat_table(client, 2, public=True)
    await ana.remove_person(bia.state.you["person"])
    await ana.lock()
    with pytest.raises(Closed) as closed:
        await client.connect(code_of(ana), "Outra")
    assert (closed.value.code, closed.value.reason) == (4409, "room_locked")
    await ana.readmit(ana.state.you["removed"][0]["id"])
    assert (await client.connect(code_of(ana), "Bia", token=bia.token)).state.room["locked"]


async def test_a_short_match_is_in_the_state_the_summary_and_the_record(client: Client):
    (ana,) = await seat_table(client, target_score=50)
    assert (await play_round([ana])).room["target_score"] == 50
    assert (await client.summary(code_of(ana)))["target_score"] == 50
    assert (await client.record(code_of(ana)))["target"] == 50
    with pytest.raises(ApiError, match="target_score: Input should be 50 or 100"):
        await client.create_room(target_score=75)

"""Each command's answer, each error code, and what closes a socket."""

import asyncio
import json

import psutil
import pytest

from copas.client import Client, CloseCode, Closed, CommandError, Player
from engine.room.room import RECENT_IDS
from tests.gateway.wire import close_code, entered, receive, send
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, move, seat_table


async def refusal(client: Client, player: Player, type: str, **fields: object) -> str:
    """The code with which a command is refused, in a room where nothing else is happening."""
    before = await client.connect(code_of(player), "tab", token=player.token)
    with pytest.raises(CommandError) as refused:
        await player.command(type, **fields)
    after = await client.connect(code_of(player), "tab", token=player.token)
    assert refused.value.message
    assert (after.state.seq, after.state.room, after.state.you) == (
        before.state.seq,
        before.state.room,
        before.state.you,
    )
    return refused.value.code


def kinds(player: Player) -> list[str]:
    return [seat["kind"] for seat in player.state.room["seats"]]


async def test_each_command_is_acknowledged_by_a_state_that_shows_its_effect(
    each_server: Gateway,
) -> None:
    async with each_server.client() as client:
        room = await client.create_room()
        ana = await client.connect(room.code, "Ana", token=room.token)
        state = await ana.command("sit", id="first", seat=3)
        assert (state.acks, state.you["seat"]) == (["first"], 3)
        assert (await ana.stand()).you["seat"] is None
        assert (await ana.add_bot(2, "easy")).room["seats"][1]["level"] == "easy"
        assert (await ana.remove_bot(2)).room["seats"][1]["kind"] == "free"
        assert (await ana.pause()).room["paused"]
        assert not (await ana.resume()).room["paused"]
        await asyncio.gather(ana.sit(1), *map(ana.add_bot, (2, 3, 4)))

        state = await ana.start()
        assert (state.room["phase"], state.room["round"]) == ("passing", 1)
        assert (state.you["must"], len(state.you["hand"])) == ("pass", 13)
        cards = state.you["hand"][:3]
        assert set((await ana.pass_cards(cards)).you["passed"]) == set(cards)
        card = (await ana.wait_for(lambda state: state.my_turn)).you["legal"][0]
        assert card not in (await ana.play(card)).you["hand"]
        assert (await ana.new_match()).room["phase"] == "lobby"
        await ana.close_room()


async def test_commands_sent_at_once_are_applied_in_order(each_server: Gateway) -> None:
    async with each_server.client() as client:
        room = await client.create_room()
        ana = await client.connect(room.code, "Ana", token=room.token)
        # Out of order, one of these would be refused.
        steps = [step for _ in range(40) for step in (ana.add_bot(1), ana.remove_bot(1))]
        await asyncio.gather(*steps)
        assert kinds(ana) == ["free"] * 4
        await ana.close_room()


async def test_refusals_in_the_lobby(client: Client) -> None:
    room = await client.create_room()
    ana = await client.connect(room.code, "Ana", token=room.token)
    bia = await client.connect(room.code, "Bia")
    await ana.sit(1)
    for type in ("start", "pause", "resume", "new_match", "close"):
        assert await refusal(client, bia, type) == "not_host"
    for type in ("add_bot", "remove_bot"):
        assert await refusal(client, bia, type, seat=2) == "not_host"
    assert await refusal(client, bia, "remove_person", person=ana.state.you["person"]) == "not_host"
    assert await refusal(client, bia, "sit", seat=1) == "seat_taken"
    assert await refusal(client, bia, "stand") == "not_seated"
    assert await refusal(client, bia, "play", card="2C") == "not_seated"
    assert await refusal(client, ana, "play", card="2C") == "wrong_phase"
    assert await refusal(client, ana, "start") == "table_not_full"
    assert await refusal(client, ana, "remove_bot", seat=2) == "no_bot"
    assert await refusal(client, ana, "remove_person", person="nobody") == "no_person"
    await asyncio.gather(ana.stand(), *map(ana.add_bot, (1, 2, 3)))
    assert await refusal(client, ana, "add_bot", seat=4) == "too_many_bots"


async def test_refusals_during_a_round(client: Client) -> None:
    players = await seat_table(client, people=4)
    ana = players[0]
    lobby = ana.state.seq
    hand = (await ana.start()).you["hand"]
    for cards in (hand[:2], hand[:4], [hand[0]] * 3):
        assert await refusal(client, ana, "pass", cards=cards) == "illegal_pass"
    assert await refusal(client, ana, "pass", cards=hand[:3], seq=lobby) == "stale"
    assert await refusal(client, ana, "play", card=hand[0]) == "wrong_phase"
    assert await refusal(client, ana, "start") == "wrong_phase"
    await ana.pause()
    assert await refusal(client, ana, "pass", cards=hand[:3]) == "paused"
    assert ana.state.you["must"] == "pass"
    await ana.resume()

    for player in players:
        await move(player, await player.wait_for(lambda state: state.my_turn))
    for player in players:
        state = await player.wait_for(lambda state: state.room["phase"] == "playing")
        card = next(card for card in state.you["hand"] if card != "2C")
        expected = "illegal_play" if "2C" in state.you["hand"] else "not_your_turn"
        assert await refusal(client, player, "play", card=card) == expected


async def test_a_repeated_id_is_acknowledged_on_any_connection_and_not_applied_twice(
    each_server: Gateway,
) -> None:
    async with each_server.client() as client:
        room = await client.create_room()
        ana = await client.connect(room.code, "Ana", token=room.token)
        await ana.command("add_bot", id="once", seat=2)
        await ana.remove_bot(2)
        tab = await client.connect(room.code, "Ana", token=room.token)
        for connection in (ana, tab):
            state = await connection.command("add_bot", id="once", seat=2)
            assert (state.acks, kinds(connection)) == (["once"], ["free"] * 4)
        await ana.close_room()


async def test_an_id_belongs_to_one_person_and_a_refused_one_may_be_used_again(
    client: Client,
) -> None:
    room = await client.create_room()
    ana, bia = [await client.connect(room.code, name) for name in ("Ana", "Bia")]
    await ana.command("sit", id="1", seat=1)
    assert await refusal(client, bia, "sit", id="1", seat=1) == "seat_taken"
    assert (await bia.command("sit", id="1", seat=2)).you["seat"] == 2


async def test_every_command_gets_exactly_one_answer(client: Client) -> None:
    room = await client.create_room()
    async with entered(client, room.code, room.token) as socket:
        ids = [str(number) for number in range(60)]
        for id in ids:
            await send(socket, type="add_bot" if int(id) % 3 else "remove_bot", id=id, seat=1)
        answers = []
        for last in ("last", "really"):
            await send(socket, type="pause", id=last)
            while last not in answers:
                message = await receive(socket, "state", "error")
                answers += message["acks"] if message["type"] == "state" else [message["id"]]
    assert sorted(answers) == sorted([*ids, "last", "really"])


@pytest.mark.parametrize(
    ("frame", "id"),
    [
        ("", None),
        ("not json", None),
        ("[]", None),
        ("[" * 2000, None),
        (b"\x00\xff", None),
        ('{"type": "sit", "seat": 1}', None),
        ('{"type": "sit", "seat": 1, "id": 7}', None),
        ('{"type": "hello", "name": "Ana"}', None),
        ('{"id": "a"}', "a"),
        ('{"type": "dance", "id": "a"}', "a"),
        ('{"type": "sit", "id": "a", "seat": 5}', "a"),
        ('{"type": "sit", "id": "a", "seat": "1"}', "a"),
        ('{"type": "sit", "id": "a", "seat": true}', "a"),
        ('{"type": "add_bot", "id": "a", "seat": 1, "level": "exec:ls"}', "a"),
        ('{"type": "play", "id": "a", "card": "1Z"}', "a"),
        ('{"type": "pass", "id": "a", "cards": "2C3C4C"}', "a"),
    ],
    ids=lambda value: repr(value)[:60],
)
async def test_a_bad_message_gets_an_error_and_the_socket_goes_on(
    client: Client, frame: str | bytes, id: str | None
) -> None:
    room = await client.create_room()
    async with entered(client, room.code, room.token) as socket:
        await socket.send(frame)
        error = await receive(socket, "error")
        assert (error["code"], error["id"]) == ("bad_message", id)
        assert error["message"]
        await send(socket, type="close", id="next")
        assert await close_code(socket) == CloseCode.ROOM_CLOSED


async def test_a_ping_is_answered_on_both_sockets(client: Client) -> None:
    room = await client.create_room()
    async with entered(client, room.code) as socket, await client.websocket("/ws/lobby") as lobby:
        for each in (socket, lobby):
            await send(each, type="ping")
            assert await receive(each, "pong") == {"type": "pong"}


async def test_a_frame_may_have_4_kb_and_no_more(client: Client) -> None:
    room = await client.create_room()
    async with entered(client, room.code) as socket:
        await socket.send(json.dumps({"type": "ping"}).ljust(4096))
        await receive(socket, "pong")
        await socket.send(json.dumps({"type": "ping"}).ljust(4097))
        assert await close_code(socket) == CloseCode.TOO_LARGE


async def test_leaving_closes_every_tab_of_that_person_and_frees_the_seat(client: Client) -> None:
    ana, bia = await seat_table(client, people=2)
    tab = await client.connect(code_of(bia), "Bia", token=bia.token)
    await bia.leave()
    assert [await bia.wait_closed(), await tab.wait_closed()] == [CloseCode.NORMAL] * 2
    await ana.wait_for(lambda state: len(state.room["people"]) == 1)
    assert kinds(ana) == ["human", "free", "bot", "bot"]


async def test_a_removed_person_is_shut_out_by_token_and_by_key(client: Client) -> None:
    [ana] = await seat_table(client)
    bia = await client.connect(code_of(ana), "Bia", key="k" * 32)
    state = await ana.remove_person(bia.state.you["person"])
    assert [person["name"] for person in state.room["people"]] == ["Ana"]
    assert await bia.wait_closed() == CloseCode.REMOVED
    for secret in ({"token": bia.token}, {"key": "k" * 32}):
        with pytest.raises(Closed) as closed:
            await client.connect(code_of(ana), "Bia", **secret)
        assert closed.value.code == CloseCode.REMOVED


async def test_closing_a_room_closes_every_socket_and_the_room_is_gone(
    each_server: Gateway,
) -> None:
    async with each_server.client() as client:
        ana, bia = await seat_table(client, people=2)
        await ana.close_room()
        assert [await ana.wait_closed(), await bia.wait_closed()] == [CloseCode.ROOM_CLOSED] * 2
        assert (await client.http.get(f"/api/rooms/{code_of(ana)}")).status_code == 404
        with pytest.raises(Closed) as closed:
            await client.connect(code_of(ana), "Ana", token=ana.token)
        assert closed.value.code == CloseCode.NO_ROOM


async def test_a_ping_is_answered_while_the_most_commands_wait_for_a_frozen_room(operator):
    code = (await operator.create_room()).code
    actor = psutil.Process((await operator.placement(code))["pid"])
    ids = [str(number) for number in range(RECENT_IDS // 2)]
    async with entered(operator, code) as socket:
        actor.suspend()
        try:
            for id_ in ids:
                await send(socket, type="sit", id=id_, seat=1)
            await send(socket, type="ping")
            assert (await receive(socket, "pong", "state"))["type"] == "pong"
        finally:
            actor.resume()
        acks = []
        while len(acks) < len(ids):
            acks += (await receive(socket, "state"))["acks"]
        assert acks == ids


async def test_a_new_name_is_cleaned_like_a_first_one(client: Client) -> None:
    [ana] = await seat_table(client)
    for name in ("", " \u200b", "x" * 25, 7):
        assert await refusal(client, ana, "rename", name=name) == "bad_message"
    assert (await ana.rename(" Ana  Lu\u0301cia\u202e")).room["seats"][0]["name"] == "Ana Lúcia"
    assert await refusal(client, ana, "rename", name="Ana") == "rate_limited"

"""Carrying a seat to another device, and having one's last cards played, over real sockets."""

import pytest

from copas.client import Client, CloseCode, Closed, CommandError
from tests.gateway.test_secrets import contents
from tests.servers.tables import code_of, move, seat_table

KEY = "the key of the new phone"


async def turned_away(client: Client, code: str, **hello) -> int:
    with pytest.raises(Closed) as caught:
        await client.connect(code, "Outro", **hello)
    return caught.value.code


async def test_the_new_device_plays_the_same_hand_and_the_old_one_still_works(client):
    ana, bia = await seat_table(client, people=2)
    await ana.start()
    offer = await bia.transfer()
    phone = await client.connect(code_of(ana), "Outro", transfer=offer.secret, reconnect_seconds=60)
    first = await bia.wait_for(lambda state: state.you["devices"] == 2)
    assert (offer.seconds, phone.state.you) == (300, first.you)
    assert [person["name"] for person in phone.state.room["people"]] == ["Ana", "Bia"]
    assert phone.token not in (bia.token, offer.secret)

    phone.drop()
    passed = (await move(phone, phone.state)).you["passed"]
    await bia.wait_for(lambda state: state.you["passed"] == passed)
    assert (await client.connect(code_of(ana), "Outro", token=phone.token)).state.you["seat"] == 2
    assert (await bia.stand()).you["seat"] is None


async def test_a_secret_works_once_but_a_lost_welcome_can_be_repeated(client):
    [ana] = await seat_table(client)
    code, secret = code_of(ana), (await ana.transfer()).secret
    first = await client.connect(code, "Outro", transfer=secret, key=KEY)
    again = await client.connect(code, "Outro", transfer=secret, key=KEY)
    assert (again.token, again.state.you["seat"]) == (first.token, 1)
    for hello in ({"transfer": secret}, {"transfer": "wrong", "key": KEY}, {"transfer": ""}):
        assert await turned_away(client, code, **hello) == CloseCode.NO_TRANSFER


async def test_a_device_that_was_someone_else_here_becomes_the_person_who_offered(client):
    [ana] = await seat_table(client)
    watcher = await client.connect(code_of(ana), "Eva", key=KEY)
    secret = (await ana.transfer()).secret
    phone = await client.connect(code_of(ana), "Eva", token=watcher.token, key=KEY, transfer=secret)
    assert (phone.state.you["seat"], phone.token == watcher.token) == (1, False)


async def test_removal_shuts_out_every_device_and_no_secret_is_kept(client, packed_server):
    ana, bia = await seat_table(client, people=2)
    code, used = code_of(ana), (await bia.transfer()).secret
    phone = await client.connect(code, "Outro", transfer=used, key=KEY)
    unused = (await phone.transfer()).secret

    folder = packed_server.data_dir
    kept = contents(folder, "rooms.sqlite*") + contents(folder / "ray/session_latest/logs", "**/*")
    kept += packed_server.output.encode()
    assert code.encode() in kept
    assert [secret for secret in (used, unused, phone.token) if secret.encode() in kept] == []

    await ana.remove_person(bia.state.you["person"])
    assert await bia.wait_closed() == await phone.wait_closed() == CloseCode.REMOVED
    for hello in ({"token": bia.token}, {"token": phone.token}, {"transfer": used, "key": KEY}):
        assert await turned_away(client, code, **hello) == CloseCode.REMOVED
    assert await turned_away(client, code, transfer=unused) == CloseCode.NO_TRANSFER


async def test_autoplay_finishes_a_round_whose_points_are_all_taken(client):
    [ana] = await seat_table(client)
    await ana.start()
    with pytest.raises(CommandError, match="points_remain"):
        await ana.autoplay()
    while not ana.state.you["may_autoplay"]:
        if not ana.state.in_round:  # The last points fell in the last trick.
            await ana.new_match()
            await ana.start()
        await move(ana, ana.state)
        await ana.wait_for(lambda state: state.my_turn or not state.in_round)
    await ana.autoplay()
    over = await ana.wait_for(lambda state: not state.in_round)
    assert (over.room["tricks_collected"], over.you["autoplay"]) == (13, False)

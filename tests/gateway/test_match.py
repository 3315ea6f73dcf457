"""Whole games over real sockets and real Ray actors."""

import asyncio
import json
import re

from copas.client import Client, State
from engine.protocol.messages import State as StateModel
from engine.records import read_record, replay
from tests.gateway.wire import receive, send
from tests.servers.gateway import Gateway
from tests.servers.tables import code_of, eventually, move, play_round, seat_table

MOVES_IN_A_PASSING_ROUND = 4 + 52


async def test_a_match_is_played_to_a_winner_and_its_record_replays_to_the_same_totals(
    each_server: Gateway,
) -> None:
    async with each_server.client(operator=True) as client:
        players = await seat_table(client, people=2)
        directions = []
        while players[0].state.room["winner"] is None:
            directions.append((await play_round(players)).room["pass_to"])
        room = players[0].state.room
        record = await client.record(room["code"])

        match = replay(read_record(json.dumps(record).encode()))
        totals = [seat["total"] for seat in room["seats"]]
        assert room["phase"] == "match_over"
        assert max(totals) >= 100
        assert (list(match.totals), match.winner) == (totals, room["winner"])
        assert [list(score.points) for score in match.sheet] == [s["points"] for s in room["sheet"]]
        assert directions[:4] == ["left", "right", "across", "none"]
        assert all(played["passes"] is None for played in record["rounds"])

        fresh = (await players[0].new_match()).room
        assert (fresh["phase"], fresh["round"]) == ("lobby", 0)
        assert [seat["total"] for seat in fresh["seats"]] == [0, 0, 0, 0]
        assert (await client.record(room["code"]))["rounds"] == []
        await players[0].close_room()


async def test_the_record_holds_only_finished_rounds(client: Client) -> None:
    [ana] = await seat_table(client)
    await play_round([ana])
    await move(ana, await ana.start())
    await move(ana, await ana.wait_for(lambda state: state.you["must"] == "play"))
    [played] = (await client.record(code_of(ana)))["rounds"]
    assert len(played["plays"]) == 52


async def test_every_state_fits_the_schema_and_a_watcher_sees_no_card_before_it_is_played(
    client: Client,
) -> None:
    players = await seat_table(client, people=4)
    frames = []
    async with await client.websocket(f"/ws/rooms/{code_of(players[0])}") as socket:
        await send(socket, type="hello", name="Eva", watch=True)
        frames.append(await receive(socket, "state"))
        playing = asyncio.create_task(play_round(players))
        while frames[-1]["room"]["phase"] != "round_over":
            frames.append(await receive(socket, "state"))
        await playing

    plays = (await client.record(code_of(players[0])))["rounds"][0]["plays"]
    assert len(frames) > 13
    assert [frame["seq"] for frame in frames] == sorted(frame["seq"] for frame in frames)
    for frame in frames:
        text = json.dumps(frame)
        assert StateModel.model_validate_json(text).model_dump() == frame
        played = 4 * frame["room"]["tricks_collected"] + len(frame["room"]["trick"])
        assert set(re.findall(r'"([2-9TJQKA][CDHS])"', text)) <= set(plays[:played])


async def test_a_pass_reaches_the_next_seat_and_nobody_else(client: Client) -> None:
    players = await seat_table(client, people=4)
    await players[0].start()
    dealt = [await player.wait_for(lambda state: state.my_turn) for player in players]
    await asyncio.gather(*map(move, players, dealt))

    for index, player in enumerate(players):
        state = await player.wait_for(lambda state: state.room["phase"] == "playing")
        assert set(state.you["received"]) == set(dealt[index - 1].you["hand"][:3])
        mine = {*dealt[index].you["hand"], *state.you["received"]}
        assert set(re.findall(r"'([2-9TJQKA][CDHS])'", repr(state))) == mine


async def test_someone_who_enters_during_a_round_takes_a_bots_seat_at_the_result(
    client: Client,
) -> None:
    [ana] = await seat_table(client)
    await ana.start()
    late = await client.connect(code_of(ana), "Bia")
    watcher = await client.connect(code_of(ana), "Caio", watch=True)
    assert (late.state.you["reserved"], late.state.you["hand"]) == (2, [])
    assert watcher.state.you["reserved"] is None
    assert (await late.sit(4)).room["seats"][3]["reserved_by"] == "Bia"

    async for state in ana.turns(until=lambda state: not state.in_round):
        await move(ana, state)
    assert (await late.wait_for(lambda state: not state.in_round)).you["seat"] == 4


async def test_the_server_moves_for_someone_whose_time_runs_out(client: Client) -> None:
    [ana] = await seat_table(client, turn_seconds=5)
    dealt = await ana.start()
    assert 0 < (dealt.room["seats"][0]["deadline_ms"] or 0) <= 5000
    state = await ana.wait_for(lambda state: state.you["passed"])
    assert set(state.you["passed"]) < set(dealt.you["hand"])
    assert state.room["events"][-1]["kind"] == "timed_out"
    await ana.close_room()


async def test_a_room_has_its_own_pace(client: Client) -> None:
    [ana] = await seat_table(client, bot_seconds=0, collect_seconds=60)
    await ana.start()

    def collecting(state: State) -> bool:
        return state.room["phase"] == "collecting"

    async for state in ana.turns(until=collecting):
        await move(ana, state)
    state = await ana.pause()
    assert (state.room["phase"], len(state.room["trick"])) == ("collecting", 4)


async def test_the_metrics_count_every_move_of_people_and_bots(each_server: Gateway) -> None:
    def moves() -> float:
        return each_server.metric("copas_moves_total")

    async def settled() -> float | None:
        """Other tests' last moves reach the counter a little after they are made."""
        first = moves()
        await asyncio.sleep(2.5)
        return first + 1 if moves() == first else None

    before = await eventually(settled) - 1
    async with each_server.client() as client:
        players = await seat_table(client, people=2)
        await play_round(players)
        # The count must outlive the room, and its actor.
        await players[0].close_room()
    await eventually(lambda: moves() >= before + MOVES_IN_A_PASSING_ROUND)
    assert moves() == before + MOVES_IN_A_PASSING_ROUND

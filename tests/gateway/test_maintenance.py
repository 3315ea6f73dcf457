"""Maintenance, and what the log says of rooms, on a server whose rooms soon expire."""

import asyncio
import re
import subprocess
import sys

import pytest

from copas.client import ApiError
from tests.servers.gateway import QUICK, ROOT, Gateway
from tests.servers.tables import code_of, eventually, play_round, seat_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("maintenance"), *QUICK, "--expiry-seconds", "3") as server:
        yield server


def lines_about(server: Gateway, code: str) -> list[str]:
    return re.findall(rf"Room {code} (.*)", server.output)


async def test_in_maintenance_games_go_on_and_only_an_operator_opens_a_room(own: Gateway):
    async with own.client() as client, own.client(operator=True) as operator:
        [saved], [playing] = await seat_table(client), await seat_table(client)
        [public] = await seat_table(client, public=True, turn_seconds=300)
        await saved.start()
        await saved.disconnect()
        await eventually(lambda: "ended: expired in mid-match" in lines_about(own, code_of(saved)))

        await operator.request("POST", "/api/operator/maintenance", {"on": True})
        try:
            for opening in (
                client.create_room(),
                client.reopen(code_of(saved), saved.token),
                client.quick_join([code_of(public)]),
            ):
                with pytest.raises(ApiError, match="503 maintenance"):
                    await opening
            assert (await client.quick_join()).code == code_of(public)
            assert await client.resume(code_of(saved), saved.token)
            assert (await play_round([playing])).room["result"]
            token = str(own.data_dir / "operator-token")
            trial = [sys.executable, ROOT / "deploy/play_a_round.py", "60"]
            variables = {"COPAS_PORT": str(own.port), "COPAS_OPERATOR_TOKEN_FILE": token}
            await asyncio.to_thread(subprocess.run, trial, env=variables, check=True)
        finally:
            await operator.request("POST", "/api/operator/maintenance", {"on": False})
        assert await client.create_room()


async def test_the_log_tells_of_a_room_thrice_and_never_of_a_load_tests(own: Gateway):
    async with own.client() as client, own.client(operator=True) as operator:
        [tested] = await seat_table(operator, name="Load test 1")
        await tested.close_room()
        [ana] = await seat_table(client, name="Load test of a visitor", target_score=50)
        while not ana.state.room["winner"]:
            await play_round([ana])
        room = ana.state.room
        await ana.close_room()
    await eventually(lambda: len(lines_about(own, room["code"])) >= 3)
    won = f"ended a match: seat {room['winner']} won in {room['round']} rounds"
    assert lines_about(own, room["code"]) == ["opened (private)", won, "ended: closed"]
    assert lines_about(own, code_of(tested)) == []

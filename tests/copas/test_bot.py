"""`copas bot`, in real rooms."""

import asyncio
import signal
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import pytest

from copas.client import Client
from tests.copas.test_arena import program
from tests.servers.gateway import COPAS
from tests.servers.tables import code_of, play_round, seat_table

pytestmark = pytest.mark.slow

# It checks that it is told of every card, and plays the last one that it may.
CAREFUL = program(
    "import json, sys\n"
    "for line in sys.stdin:\n"
    "    asked = json.loads(line)\n"
    "    assert len(asked['plays']) // 4 == 13 - len(asked['hand'])\n"
    "    print(json.dumps({'cards': asked['legal'][-1:] or asked['hand'][-3:]}), flush=True)"
)


@asynccontextmanager
async def bot(*words: str) -> AsyncIterator[asyncio.subprocess.Process]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*COPAS, "bot", *words, **pipes)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def ending(process: asyncio.subprocess.Process) -> tuple[int, str]:
    _, errors = await process.communicate()
    return process.returncode, errors.decode()


async def test_bots_take_a_free_seat_then_a_bots_and_play_until_the_room_closes(client: Client):
    [ana] = await seat_table(client)
    await ana.remove_bot(3)
    link = f"{client.url}/r/{code_of(ana)}"
    async with bot(link, CAREFUL, "--name", "Meu") as mine:
        assert await mine.stdout.readline() == b"Playing in seat 3.\n"
        async with bot(f" {link.lower()}/?from=chat ", "medium") as ours:
            assert await ours.stdout.readline() == b"Playing in seat 2.\n"
            result = (await play_round([ana])).room["result"]
            assert [each["name"] for each in result["players"][1:3]] == ["Robô medium", "Meu"]
            await ana.close_room()
            assert [await ending(mine), await ending(ours)] == [(0, "")] * 2


async def test_a_function_plays_and_one_that_does_not_load_takes_no_seat(client: Client, tmp_path):
    [ana] = await seat_table(client)
    (tmp_path / "mine.py").write_text("def low(known): return known.legal[:1] or known.hand[:3]")
    link = f"{client.url}/r/{code_of(ana)}"
    async with bot(link, f"{tmp_path}/mine.py:high") as wrong:
        status, said = await ending(wrong)
    assert (status, "no function high" in said, len(ana.state.room["people"])) == (1, True, 1)
    async with bot(link, f"{tmp_path}/mine.py:low") as mine:
        assert await mine.stdout.readline() == b"Playing in seat 2.\n"
        assert (await play_round([ana])).room["result"]["players"][1]["name"] == "Robô"


async def test_the_hard_bot_plays_a_round_from_outside(client: Client):
    [ana] = await seat_table(client)
    async with bot(f"{client.url}/r/{code_of(ana)}", "hard") as process:
        assert await process.stdout.readline() == b"Preparing the hard bot\n"
        assert await process.stdout.readline() == b"Playing in seat 2.\n"
        result = (await play_round([ana])).room["result"]
        assert result["players"][1]["name"] == "Robô hard"
        await ana.close_room()
        assert await ending(process) == (0, "")


async def test_it_reserves_a_seat_during_a_round_and_leaves_when_it_is_stopped(client: Client):
    [ana] = await seat_table(client)
    await ana.start()
    async with bot(f"{client.url}/r/{code_of(ana)}", "easy", "--seat", "4") as process:
        assert await process.stdout.readline() == b"Playing in seat 4, from the next round.\n"
        await ana.wait_for(lambda state: state.room["seats"][3]["reserved_by"] == "Robô easy")
        process.send_signal(signal.SIGTERM)
        assert await ending(process) == (130, "")
    await ana.wait_for(lambda state: len(state.room["people"]) == 1)


async def test_a_foul_prints_the_position_and_gives_up_the_seat(client: Client):
    [ana] = await seat_table(client)
    cheat = program('input(); print(\'{"cards": ["QS"]}\')')
    async with bot(f"{client.url}/r/{code_of(ana)}", cheat) as process:
        await process.stdout.readline()
        await ana.start()
        status, said = await ending(process)
    assert (status, "three different cards" in said, '"type": "pass"' in said) == (1, True, True)
    await ana.wait_for(lambda state: state.room["seats"][1]["stand_in"])


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("{server} easy", 2, "expected an invite link"),
        ("{server}/r/ZZZZZZ easy", 1, "no_room"),
        ("{server}/r/{code} easy --seat 1", 1, "someone has seat 1"),
        ("{server}/r/{code} exec:./no-such-program", 1, "cannot be started"),
        ("{server}/r/{code} easy --name=", 2, "at least one visible character"),
    ],
)
async def test_a_mistake_gets_a_clear_error(client: Client, words: str, status: int, said: str):
    [ana] = await seat_table(client)
    async with bot(*words.format(server=client.url, code=code_of(ana)).split()) as process:
        ended, errors = await ending(process)
    assert (ended, said in errors, "Traceback" in errors) == (status, True, False), errors
    await ana.wait_for(lambda state: len(state.room["people"]) == 1)

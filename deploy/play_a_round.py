"""Plays a round against bots in a private room, and closes the room.

`upgrade.py` gives this to the Python of a gateway's pod, which may be any release's.
Arguments: the seconds that it may take, and optionally the bots' level.
"""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any

from copas.client import Client


def operator_token() -> str | None:
    """With it, a room opens even during maintenance."""
    file = os.environ.get("COPAS_OPERATOR_TOKEN_FILE")
    tokens = Path(file).read_text("utf-8-sig") if file else os.environ.get("COPAS_OPERATOR_TOKEN")
    lines = map(str.strip, (tokens or "").splitlines())
    return next((line for line in lines if line and not line.startswith("#")), None)


async def play(seconds: float, level: Any) -> None:
    port, base = os.environ.get("COPAS_PORT") or 8000, os.environ.get("COPAS_BASE_PATH", "")
    url = f"http://127.0.0.1:{port}/{base.strip('/')}"
    async with asyncio.timeout(seconds), Client(url, operator_token=operator_token()) as client:
        room = await client.create_room(bot_seconds=0, collect_seconds=0)
        me = await client.connect(room.code, "Teste", token=room.token, reconnect_seconds=seconds)
        await me.sit(1)
        for seat in (2, 3, 4):
            await me.add_bot(seat, level)
        await me.start()
        async for state in me.turns(until=lambda state: not state.in_round):
            if state.you["must"] == "pass":
                await me.pass_cards(state.you["hand"][:3], state.seq)
            else:
                await me.play(state.you["legal"][0], state.seq)
        if not me.state.room["result"]:
            sys.exit("The round ended with no result.")
        await me.close_room()


if __name__ == "__main__":
    asyncio.run(play(float(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "medium"))

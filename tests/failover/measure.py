"""Measures what Sentinel failovers cost tables at play: how long they wait. No move may be lost.

Needs root, `unshare`, `ip` and `nft`. It runs in a network namespace of its own.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

from cluster.store.interface import Store
from cluster.store.opening import open_store
from copas.client import CommandError, Player, State
from tests.recovery.deployment import PATIENT
from tests.servers.gateway import QUICK, Gateway
from tests.servers.redis import RedisServer
from tests.servers.sentinels import NAME, SOURCE, Watched, watched
from tests.servers.tables import eventually, move, seat_table

TABLES = 20
PACE_SECONDS = 0.25
DOWN_AFTER_MS = 5000
FAULT_SECONDS = 20


class Crowd:
    """Tables of four people, so that every move in the store is one that a person sent."""

    def __init__(self) -> None:
        self.acknowledged: list[float] = []
        self.going = asyncio.Event()
        self.commands_out = 0

    async def play(self, player: Player) -> None:
        def to_act(state: State) -> bool:
            return bool(state.you["must"] or (state.you["host"] and not state.in_round))

        while True:
            state = await player.wait_for(to_act)
            await asyncio.sleep(PACE_SECONDS)
            await self.going.wait()
            self.commands_out += 1
            with suppress(CommandError):  # The room has gone back.
                if state.you["must"]:
                    await move(player, state)
                    self.acknowledged.append(time.monotonic())
                else:
                    await (player.new_match() if state.room["winner"] else player.start())
            self.commands_out -= 1

    async def missing_from(self, store: Store) -> int:
        """The store counts each move in the write that saves it."""
        self.going.clear()
        await eventually(lambda: not self.commands_out)
        missing = len(self.acknowledged) - store.counters().get("moves", 0)
        self.going.set()
        return missing


def killed(_: Watched, primary: RedisServer) -> None:
    primary.kill()
    time.sleep(FAULT_SECONDS)
    primary.start()


def frozen(_: Watched, primary: RedisServer) -> None:
    primary.freeze()
    time.sleep(FAULT_SECONDS)
    primary.thaw()


def cut_off(_: Watched, primary: RedisServer) -> None:
    """From its replicas and the Sentinels, but not from Copas."""
    rules = f"""table ip cut {{ chain input {{ type filter hook input priority 0
        ip saddr {SOURCE} tcp dport {primary.port} drop
        ip daddr {SOURCE} tcp sport {primary.port} drop
    }}; }}"""
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)
    time.sleep(FAULT_SECONDS)
    subprocess.run(["nft", "delete table ip cut"], check=True)


def asked_for(group: Watched, _: RedisServer) -> None:
    group.sentinels[0].client.sentinel_failover(NAME)
    time.sleep(FAULT_SECONDS)


FAULTS = {fault.__name__: fault for fault in (killed, frozen, cut_off, asked_for)}


async def measure(group: Watched, server: Gateway, store: Store, faults: list[str]) -> None:
    crowd = Crowd()
    async with server.client(operator=True) as client, asyncio.TaskGroup() as tasks:
        people = [player for _ in range(TABLES) for player in await seat_table(client, 4)]
        playing = [tasks.create_task(crowd.play(player)) for player in people]
        crowd.going.set()
        await eventually(lambda: len(crowd.acknowledged) > 10 * TABLES)
        missing = await crowd.missing_from(store)
        assert missing == 0
        for fault in faults:
            primary = await asyncio.to_thread(group.primary)
            await asyncio.sleep(3)
            first = len(crowd.acknowledged)
            rate = sum(at > time.monotonic() - 2 for at in crowd.acknowledged) / 2
            await asyncio.to_thread(FAULTS[fault], group, primary)
            replaced = await asyncio.to_thread(group.primary) is not primary
            seqs = {player: player.state.seq for player in people}
            await eventually(lambda seqs=seqs: all(p.state.seq > seqs[p] + 4 for p in people))
            pause = max(b - a for a, b in pairwise(crowd.acknowledged[first - 1 :]))
            lost = await crowd.missing_from(store) - missing
            missing += lost
            print(
                f"{fault}: {'a' if replaced else 'no'} new primary, a pause of {pause:.1f} s,"
                f" {lost} acknowledged moves lost, of {rate:.0f} a second",
                flush=True,
            )
        print("Sockets that had to reconnect:", sum(player.reconnections for player in people))
        for task in playing:
            task.cancel()
    assert missing == 0, "acknowledged moves were lost"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--times", type=int, default=3)
    args = parser.parse_args()
    if Path("/proc/self/ns/net").readlink() == Path(f"/proc/{os.getppid()}/ns/net").readlink():
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    flags = (*QUICK, *PATIENT, "--rooms-per-actor", "10")
    with (
        tempfile.TemporaryDirectory() as folder,
        watched(Path(folder), DOWN_AFTER_MS) as group,
        Gateway(Path(folder, "data"), *flags, "--store", group.url) as server,
        closing(open_store(group.url)) as store,
    ):
        asyncio.run(measure(group, server, store, args.faults * args.times))


if __name__ == "__main__":
    main()

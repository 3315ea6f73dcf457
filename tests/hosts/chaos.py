"""The chaos run on six hosts, started from the chart, with partitions, delay and loss. Needs root.

    python -m tests.hosts.chaos --kills 1000 [--seed N] [--rooms-per-actor N]

A partition counts as a kill. The seed fixes the order of the failures. Deals and timing vary.
"""

import asyncio
import random
import sys
from pathlib import Path

from tests.hosts.deployment import chart_for, hosted
from tests.hosts.faults import FAULTS, HostStriker
from tests.hosts.leaks import Leaks
from tests.hosts.network import why_not
from tests.recovery import chaos
from tests.recovery.faults import Fault, schedule


async def run(
    folder: Path, faults: list[Fault], chance: random.Random, packing: int
) -> chaos.Outcome:
    """Raises at the first thing that goes wrong."""
    async with hosted(chart_for(packing, chaos.SPARES), folder) as server:
        leaks = Leaks(server)
        sampling = asyncio.create_task(leaks.sample_for_ever())
        try:
            outcome = await chaos.play_through(server, HostStriker, faults, chance)
        finally:
            sampling.cancel()
        print(
            outcome, leaks, f"Ended by themselves: {dict(server.gave_up)}", sep="\n\n", flush=True
        )
        await leaks.check()
        print(
            "No process, key or memory has leaked, and no socket outside Ray's control store."
            f" Its sockets are not checked: it keeps {leaks.kept_by_ray()} whose other end is gone."
        )
    return outcome


def main() -> None:
    with chaos.command_line(__doc__) as (args, folder, chance):
        if reason := why_not():
            sys.exit(f"Not here: {reason}.")
        asyncio.run(run(folder, schedule(args.kills, chance, FAULTS), chance, args.rooms_per_actor))


if __name__ == "__main__":
    main()

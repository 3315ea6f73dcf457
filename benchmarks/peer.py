"""Runs the same load on Colyseus or boardgame.io. `peers/README.md` gives the method."""

import asyncio
import json
import shutil
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench, Figures
from copas.loadtest.plan import CannotRun, Limits

_FOLDER = Path(__file__).parent / "peers"


async def peer(bench: Bench, name: str, rooms: int, patch: str = "default", *flags: str) -> Figures:
    await _install()
    size = ("--rooms", str(bench.scaled(rooms)), "--seconds", str(bench.seconds))
    output = await _run("node", "run.js", "--peer", name, "--patch", patch, *size, *flags)
    return dict(json.loads(output.splitlines()[-1]))


async def beside_colyseus(bench: Bench, rooms: int, patch: str = "default") -> Figures:
    theirs = await peer(bench, "colyseus", rooms, patch)
    p99, times = (50, 1.25) if patch == "move" else (theirs["latency_ms"]["p99"], 2)
    limits = Limits(max_p99_ms=p99, max_cpu_ms=times * theirs["cpu_ms_per_move"])
    ours = await bench.load("players", rooms, limits, packed=True)
    cpu = ours["cpu_ms_per_move"]
    ratio = cpu and round(cpu / theirs["cpu_ms_per_move"], 2)
    return {"cpu_ratio": ratio, "copas": ours, "colyseus": theirs}


async def _install() -> None:
    if not (_FOLDER / "node_modules" / ".package-lock.json").exists():
        await _run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")


async def _run(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise CannotRun(f"the peers need Node.js 20 or later, and `{program}` is not on the PATH.")
    process = await asyncio.create_subprocess_exec(
        program, *arguments, cwd=_FOLDER, stdout=asyncio.subprocess.PIPE
    )
    try:
        output, _ = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise CannotRun(f"`{program} {arguments[0]}` ended with status {process.returncode}.")
    return output.decode()

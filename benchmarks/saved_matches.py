"""What saved matches cost: the size of each, and whether a store full of them is any slower."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import redis

from benchmarks.bench import Bench, Figures, wait_for_spares
from cluster.store.interface import End, MatchToSave, Retention, Save, Store, Tombstone
from cluster.store.opening import open_store
from copas.client import Client, NewRoom
from copas.loadtest.plan import microseconds
from copas.loadtest.results import Spread
from engine.cards import SEATS
from engine.match import shuffled_hands
from engine.room import commands, views
from engine.room.room import Room
from engine.room.state import Options
from engine.saving import saved_match, snapshot
from gateway import tokens

_KINDS_OF_MATCH = 200
_MOVES_OF_A_LONG_MATCH = 600
_A_WRITE = 200


async def saved_matches(bench: Bench, matches: int, *, packed: bool) -> Figures:
    """Times the same calls on one server, before and after its store is filled."""
    matches, tries = bench.scaled(matches), 60 if packed else 12
    retention, chance = Retention(86_400, matches + tries), Random(1)
    kinds = [
        _expired(NewRoom("FILLER", "token"), chance, retention) for _ in range(_KINDS_OF_MATCH)
    ]
    async with (
        bench.server(packed=packed) as (target, folder),
        Client(target.url, operator_token=target.operator_token) as client,
    ):
        with closing(open_store(bench.store or str(next(folder.rglob("rooms.sqlite"))))) as store:

            async def measure() -> Figures:
                rooms = [NewRoom(tokens.new_code(), tokens.new_token()) for _ in range(tries)]
                _save(store, [_expired(room, chance, retention) for room in rooms])
                return await _time_calls(client, rooms)

            await measure()  # A process's first calls are slow.
            empty, before = await measure(), _bytes_used(bench, store, folder)
            await asyncio.to_thread(_fill, store, kinds, matches)
            used = _bytes_used(bench, store, folder) - before
            full, held = await measure(), store.count_saved()
    sizes = [len(end.match.data) for end in kinds if end.match]
    return {
        "saved_matches": held,
        "data_bytes": {"mean": sum(sizes) // len(sizes), "max": max(sizes)},
        "store_bytes_each": used // matches,
        "empty_p50_ms": empty,
        "full_p50_ms": full,
    }


def _expired(of: NewRoom, chance: Random, retention: Retention) -> End:
    """One to four people, who stop at any point of a match."""
    dealer, now, ids = partial(shuffled_hands, chance), 0, map(str, count())
    room = Room(of.code, Options(), tokens.credential(of.token), dealer, now)
    people = chance.choice(SEATS)
    for seat in SEATS:
        if seat <= people:
            token = of.token if seat == 1 else tokens.new_token()
            person = room.enter([tokens.credential(token)], f"Pessoa {seat}", now).id
            room.apply(person, commands.Sit(id=next(ids), seat=seat), now)
        else:
            room.apply("p1", commands.AddBot(id=next(ids), seat=seat), now)
    moves = chance.randrange(1, _MOVES_OF_A_LONG_MATCH)
    while room.moves < moves and not (room.match.in_round and max(room.match.totals) >= 74):
        id_ = f"{chance.getrandbits(48):x}"  # As random as the page's.
        movers = (views.you_view(room, person) for person in room.people.by_id)
        you = next((you for you in movers if you["must"]), None)
        if not room.match.in_round:
            room.apply("p1", commands.Control(id=id_, type="start"), now)
        elif you is None:
            room.tick(now := room.deadline() or now)
        elif you["must"] == "pass":
            room.apply(you["person"], commands.Pass(id=id_, cards=you["hand"][:3]), now)
        else:
            room.apply(you["person"], commands.Play(id=id_, card=chance.choice(you["legal"])), now)
    room.ended = "expired"
    data = saved_match.dump(room, [snapshot.dump_round(each) for each in room.finished_rounds])
    tombstone = Tombstone("expired", snapshot.dump_expired(room, 1, saved=True) or b"")
    return End(of.code, 1, tombstone, match=MatchToSave(data, saved_match.worth(room), retention))


def _save(store: Store, ends: list[End]) -> None:
    born = [Save(end.code, 1, snapshot.FORMAT, 1, b"", new=True) for end in ends]
    store.commit("benchmark", [*born, *ends], {})


def _fill(store: Store, kinds: list[End], matches: int) -> None:
    while (missing := matches - store.count_saved()) > 0:
        some = kinds[: min(missing, _A_WRITE)]
        _save(store, [End(tokens.new_code(), 1, end.tombstone, match=end.match) for end in some])
        time.sleep(0.02)  # The server's own processes must get to write too.


def _bytes_used(bench: Bench, store: Store, folder: Path) -> int:
    if bench.store:
        with redis.Redis.from_url(bench.store) as client:
            memory: Any = client.info("memory")
        return int(memory["used_memory"])
    store.checkpoint()
    return next(folder.rglob("rooms.sqlite")).stat().st_size


async def _time_calls(client: Client, saved: list[NewRoom]) -> Figures:
    times: defaultdict[str, Counter[int]] = defaultdict(Counter)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        times[name][microseconds(time.monotonic() - start)] += 1

    for old in saved:
        await wait_for_spares(client)
        with timed("resume"):
            await client.resume(*old)
        await client.request("POST", "/api/operator/rooms/close", {"codes": [old.code]})
        await wait_for_spares(client)
        with timed("create"):
            new = await client.create_room(public=True, bot_seconds=0, collect_seconds=0)
        await wait_for_spares(client)
        host = await client.connect(new.code, "Ana", token=new.token)
        with timed("list"):
            await client.list_rooms("0")  # With a cursor, it reads the store.
        await host.sit(1)
        for seat in SEATS[1:]:
            await host.add_bot(seat)
        await host.start()
        await host.pass_cards(host.state.you["hand"][:3])
        async for state in host.turns(until=lambda state: state.room["tricks_collected"] > 4):
            with timed("move"):
                await host.play(state.you["legal"][0])
        await host.close_room()
    return {name: Spread.of(taken).p50 for name, taken in times.items()}

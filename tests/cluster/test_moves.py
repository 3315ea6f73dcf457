"""A room that moves between actors has had no outage, and nobody in it can tell."""

import json
from collections import defaultdict
from contextlib import closing
from functools import partial
from itertools import count
from random import Random

import pytest
from msgspec import msgpack

from cluster.actor.connections import Peer
from cluster.actor.room_set import RoomSet
from cluster.protocol import timing
from cluster.protocol.calls import Adoption, RoomSpec
from cluster.protocol.wire import (
    Admitted,
    Answer,
    Ask,
    Attach,
    Detach,
    Dismissed,
    ErrorReply,
    Judging,
    Moved,
    Shown,
)
from cluster.store.interface import Located, Retention
from cluster.store.sqlite.store import SqliteStore
from engine.bots import quick
from engine.bots.advice import Judgement
from engine.coach.coaching import Advice
from engine.match import shuffled_hands
from engine.room.commands import (
    AddBot,
    AskHint,
    AskReview,
    Control,
    Leave,
    Nudge,
    Pass,
    Play,
    Say,
    Sit,
)
from engine.room.state import Options
from tests.cluster.thinkers import HeldThinkers, think

NAMES = ("Ana", "Bia", "Caio")
MOVE_MS = round(1000 * timing.MOVE)


class World:
    """One room, and a gateway that follows it between actors and notes what people are told."""

    def __init__(self, store, seed, **options):
        self.store, self.now, self.thinkers = store, 0, HeldThinkers()
        self.dealer = partial(shuffled_hands, Random(seed))
        self.numbers, self.ids = count(1), map(str, count())
        self.sockets, self.unanswered, self.states = {}, defaultdict(list), {}
        self.seen = []
        self.new_actor()
        self.actor.create(RoomSpec("ROOM", Options(hints=True, **options), "Ana"))

    @property
    def stored(self):
        return self.store.locate(["ROOM"])["ROOM"]

    def new_actor(self):
        name, zero = f"actor {next(self.numbers)}", 10**6 * next(self.numbers)
        self.clock = lambda: zero + self.now  # Each node has its own.
        self.actor = RoomSet(
            name, self.store, self.clock, Retention(60, 9), self.thinkers, self.dealer
        )
        self.peer = Peer(self.clock())

    def release(self):
        self.actor.release(1, 0)
        self.actor.save()
        assert sorted(self.peer.outbox, key=lambda told: told.connection) == list(
            map(Moved, sorted(self.sockets.values()))
        )
        self.peer.outbox.clear()
        return msgpack.decode(msgpack.encode(self.actor.released["ROOM"]), type=Adoption)

    async def move(self):
        adoption = self.release()
        self.new_actor()
        self.actor.adopt(adoption, "room_moves")
        await self.follow()

    async def follow(self):
        for name in self.sockets:
            self.attach(name, resuming=True)
        await self.settle()

    def attach(self, name, *, resuming):
        number = self.sockets[name] = next(self.numbers)
        self.actor.receive(self.peer, Attach(number, "ROOM", [name], name, False, resuming))
        for command in self.unanswered[name]:
            self.actor.receive(self.peer, Ask(number, command))

    async def toggle(self, name, *, outage=False):
        if name in self.sockets:
            self.unanswered[name].clear()
            self.actor.receive(self.peer, Detach(self.sockets.pop(name), outage))
        else:
            self.attach(name, resuming=False)
        await self.settle()

    async def do(self, name, kind, **fields):
        if name in self.sockets:
            self.unanswered[name].append(command := kind(id=next(self.ids), **fields))
            self.actor.receive(self.peer, Ask(self.sockets[name], command))
            await self.settle()

    async def wait(self, ms):
        end = self.now + ms
        while (due := self.actor.next_timer) is not None and due - self.clock() <= end - self.now:
            self.now += max(0, due - self.clock())
            self.peer.heard = self.clock()
            self.actor.run_timers()
            await self.settle()
        self.now = end
        self.peer.heard = self.clock()

    async def let_thinkers_answer(self):
        for question in list(self.thinkers.open):
            about = question.about
            if question.kind == "choose":
                answer = quick.choose(about, "easy")
            elif question.kind == "advise":
                answer = Advice(about, quick.choose(about, "easy"), "hard")
            else:
                answer = Judgement(quick.choose(about.known), 1, 0)
            question.answer.set_result(answer)
        await self.settle()

    async def let_thinkers_finish(self):
        """Before someone goes. Work that nobody waits for is not taken up by the next actor, so
        whoever asked for it later would get the same answer, but not as soon."""
        while self.thinkers.open:
            await self.let_thinkers_answer()

    async def settle(self):
        await think(self.actor)
        names = {number: name for name, number in self.sockets.items()}
        outputs, self.peer.outbox = self.peer.outbox, []
        for output in sorted(outputs, key=lambda output: names[output.connection]):
            if (told := self.hear(names[output.connection], output)) is not None:
                self.seen.append((self.now, names[output.connection], told))

    def hear(self, name, output):
        settled = getattr(output, "acks", None) or [getattr(output, "id", None)]
        self.unanswered[name] = [each for each in self.unanswered[name] if each.id not in settled]
        match output:
            case Shown() if output.acks or output.seq != self.states.get(name, [0])[0]:
                self.states[name] = output.seq, json.loads(output.room), json.loads(output.you)
                return self.states[name]
            case Dismissed():
                del self.sockets[name]
                self.unanswered[name].clear()
                return output.reason
            case Answer():
                return output.id, output.fields
            case ErrorReply():
                return output.id, output.code
            case Judging():
                return output.judged, output.total
        assert isinstance(output, Admitted | Shown)
        return None

    async def deal(self):
        for seat, name in enumerate(NAMES[:2], 1):
            await self.toggle(name)
            await self.do(name, Sit, seat=seat)
        await self.do("Ana", AddBot, seat=3, level="hard")
        await self.do("Ana", AddBot, seat=4)
        await self.do("Ana", Control, type="start")

    async def anything(self, chance):
        """Mostly what keeps the game going."""
        name, roll = chance.choice(NAMES), chance.random()
        _, room, you = self.states.get(name, (0, {}, {}))
        if roll < 0.04:
            await self.let_thinkers_finish()
            await self.toggle(name, outage=chance.random() < 0.2)
        elif roll < 0.07:
            await self.wait(chance.choice([7_000, 16_000, 45_000]))
        elif roll < 0.25:
            await self.let_thinkers_answer()
        elif roll < 0.40:
            kind, fields = chance.choice(
                [
                    (AskHint, {}),
                    (AskReview, {"round": max(1, len(room.get("sheet", ())))}),
                    (Nudge, {"person": chance.choice(["p1", "p2"])}),
                    (Say, {"phrase": "hello"}),
                    (Control, {"type": chance.choice(["pause", "resume"] * 9 + ["new_match"])}),
                    (Leave, {}) if chance.random() < 0.1 else (Sit, {"seat": chance.randint(1, 4)}),
                ]
            )
            if kind is Leave:
                await self.let_thinkers_finish()
            await self.do(name, kind, **fields)
        elif name not in self.sockets:
            await (self.toggle(name) if roll < 0.5 else self.wait(500))
        elif you["host"] and (room["paused"] or room["phase"] in ("lobby", "round_over")):
            await self.do(name, Control, type="resume" if room["paused"] else "start")
        elif you["must"] == "pass":
            await self.do(name, Pass, cards=you["hand"][:3])
        elif you["must"]:
            await self.do(name, Play, card=chance.choice(you["legal"]))
        else:
            await self.wait(chance.randrange(2_000))


@pytest.fixture
def stores(tmp_path):
    paths = [str(tmp_path / f"{name}.sqlite") for name in "ab"]
    with (
        closing(SqliteStore(paths[0], lossy=True)) as a,
        closing(SqliteStore(paths[1], lossy=True)) as b,
    ):
        yield a, b


@pytest.mark.parametrize("seed", range(2))
async def test_people_see_what_they_would_have_seen_had_the_room_never_moved(stores, seed):
    worlds = still, moving = [
        World(store, seed, turn_ms=[None, 15_000][seed % 2]) for store in stores
    ]
    luck, moves = Random(seed), 0
    for world in worlds:
        await world.deal()
    for step in count():
        for world in worlds:
            if step < 600:
                await world.anything(Random(f"{seed} {step}"))
            elif world.sockets:
                await world.let_thinkers_finish()
                await world.toggle(min(world.sockets))
            else:
                await world.wait(20_000)
        assert (moving.seen, type(moving.stored)) == (still.seen, type(still.stored))
        if not isinstance(still.stored, Located):
            break
        still.seen, moving.seen = [], []
        if luck.random() < 0.4:
            await moving.move()
            moves += 1
    assert (moves > 20, moving.stored.reason) == (True, "expired")


@pytest.fixture
async def world(stores):
    world = World(stores[0], 1, turn_ms=60_000)
    await world.deal()
    yield world
    world.actor.drop_all()


def deadline_ms(world):
    room = world.actor.rooms["ROOM"].room
    return room.time_left(room.seating[1], world.clock())


async def test_a_room_that_nobody_adopts_is_recovered_where_it_was_released(world):
    await world.wait(58_000)
    world.release()
    await world.wait(MOVE_MS)
    await world.follow()
    assert (deadline_ms(world), world.stored.epoch) == (5_000, 2)
    assert world.states["Ana"][0] > 100_000  # A store may have lost another actor's claim.
    assert world.actor.counts.keys().isdisjoint({"rollbacks", "faults", "recoveries"})


async def test_an_actor_forgets_a_released_room_that_another_has_adopted(world):
    first = world.actor
    await world.move()
    assert (first.held, list(first.released)) == (0, ["ROOM"])
    await world.wait(MOVE_MS)
    first.save()
    assert (first.released, first.rooms, world.stored.owner) == ({}, {}, world.actor.name)


async def test_a_socket_that_does_not_follow_its_room_was_cut_off_and_loses_no_turn(world):
    await world.wait(59_000)
    adoption = world.release()
    del world.sockets["Bia"]
    world.new_actor()
    world.actor.adopt(adoption)
    await world.follow()
    await world.do("Ana", Pass, cards=world.states["Ana"][2]["hand"][:3])
    await world.wait(MOVE_MS)
    seat = world.states["Ana"][1]["seats"][1]
    assert (seat["connected"], seat["passed"], seat["deadline_ms"]) == (False, False, 5_000)


async def test_a_review_goes_on_from_where_it_was(world):
    while not world.states["Ana"][1]["sheet"]:
        you = world.states["Ana"][2]
        if you["must"] == "play":
            await world.do("Ana", Play, card=you["legal"][0])
        elif you["must"]:
            await world.do("Ana", Pass, cards=you["hand"][:3])
        await world.wait(30_000)
    world.seen.clear()
    await world.do("Ana", AskReview, round=1)
    while world.thinkers.open:
        await world.let_thinkers_answer()
        await world.move()
    *progress, (_, review) = [told for _, _, told in world.seen]
    assert progress == [(judged, review["judged"]) for judged in range(1, review["judged"])]


async def test_a_move_whose_save_the_store_has_lost_is_a_recovery(world):
    await world.wait(58_000)
    adoption = world.release()
    adoption.handover.seq += 1
    world.new_actor()
    world.actor.adopt(adoption)
    await world.follow()
    assert (deadline_ms(world), world.states["Ana"][0] > 100_000) == (5_000, True)

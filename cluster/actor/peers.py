"""A room actor's end of its links: takes the gateways' batches in, and sends the replies."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from cluster.actor.connections import Peer
from cluster.actor.room_set import RoomSet
from cluster.protocol import channel, timing
from cluster.protocol.wire import INPUTS_A_BATCH, Input, Reply


@dataclass(slots=True, eq=False)
class _End:
    writer: asyncio.StreamWriter
    inputs: list[Input] = field(default_factory=list)
    """For the next turn. They go with the link, and the gateway sends them again on its next."""
    owed: bool = False
    """A batch awaits its answer."""
    probed: bool = False
    stalled: bool = False
    """What the gateway was last told."""


class Peers:
    def __init__(self, room_set: RoomSet, clock: Callable[[], int]) -> None:
        self._room_set = room_set
        self._clock = clock
        self._ends: dict[Peer, _End] = {}
        self._lost: list[Peer] = []

    def __len__(self) -> int:
        return len(self._ends)

    async def keep_link(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Raises when the link ends."""
        peer, due = Peer(self._clock()), self._room_set.turns.due
        end = self._ends[peer] = _End(writer)
        try:
            while True:
                async with asyncio.timeout(timing.BEAT + timing.PATIENCE):
                    inputs = await channel.read_batch(reader)
                end.inputs += inputs
                if len(end.inputs) > 2 * INPUTS_A_BATCH:
                    raise channel.Garbled("batch after batch without waiting for them to be taken")
                peer.heard = self._clock()
                end.owed, end.probed = True, False
                due.set()
        finally:
            writer.transport.abort()
            del self._ends[peer]
            if peer.connections:
                self._lost.append(peer)
                due.set()

    def receive(self) -> None:
        """In a turn, which `reply` must follow."""
        for peer, end in self._ends.items():
            inputs, end.inputs = end.inputs, []
            for message in inputs:
                self._room_set.receive(peer, message)
        while self._lost:
            self._room_set.cut_off(self._lost.pop())

    def reply(self) -> None:
        suspects, stalled = self._room_set.suspects, self._room_set.turns.stalled is not None
        for peer, end in self._ends.items():
            probe = peer in suspects and not end.probed
            if peer.outbox or end.owed or probe or stalled != end.stalled:
                outputs, peer.outbox = peer.outbox, []
                channel.write_reply(end.writer, Reply(outputs, end.owed, probe, stalled))
                end.owed, end.probed, end.stalled = False, end.probed or probe, stalled
        suspects.clear()

    def close(self) -> None:
        """Ends every link, once what was written to it has gone out."""
        for end in self._ends.values():
            end.writer.close()

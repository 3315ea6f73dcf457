"""The hints and reviews that a room's sockets are waiting for."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import asdict

from cluster.actor.connections import Connection, Connections
from cluster.actor.thinking import Thinking
from cluster.protocol.wire import Answer, Judging
from engine.bots.knowledge import Knowledge
from engine.coach import coaching
from engine.refusal import Refusal
from engine.room.commands import AskHint, AskReview
from engine.room.room import Room


@dataclass(slots=True, eq=False)
class _Question:
    connection: Connection
    asked: AskHint | AskReview
    about: Knowledge | int
    """A hint's position, or the number of a review's match."""


class Questions:
    def __init__(self, room: Room, connections: Connections, thinking: Thinking) -> None:
        self._room = room
        self._connections = connections
        self._thinking = thinking
        self._open: list[_Question] = []

    def ask(
        self, connection: Connection, asked: AskHint | AskReview
    ) -> Callable[[], Awaitable[None]]:
        """Gives the work that will answer it. Raises `Refusal`."""
        if isinstance(asked, AskHint):
            known = coaching.position_for_hint(self._room, connection.person)
            self._open.append(question := _Question(connection, asked, known))
            return partial(self._give_hint, question, known)
        self._open.append(question := _Question(connection, asked, self._room.match_number))
        return partial(self._give_review, question, asked.round)

    def refuse_the_outdated(self) -> None:
        """At once. Otherwise one that is sent again, after a move, would ask something else."""
        room = self._room
        self._open = [each for each in self._open if each.connection in self._connections.open]
        for question in list(self._open):
            if isinstance(question.about, int):
                if question.about != room.match_number:
                    self._settle(question, coaching.no_such_round())
            elif not coaching.is_pending(room, question.connection.person, question.about):
                self._settle(question, Refusal("stale", "That decision is no longer pending."))

    def refuse_for_a_fault(self) -> bool:
        for question in self._open:
            connection = question.connection
            connection.peer.refuse_for_a_fault(connection.id, question.asked.id)
        return bool(self._open)

    async def _give_hint(self, question: _Question, known: Knowledge) -> None:
        hint = await self._thinking.hint(known)
        if await self._is_wanted(question):
            coaching.note_hint(self._room, question.connection.person, hint)
            fields = {
                "cards": hint.cards,
                "reason": hint.reason,
                "level": hint.level,
                "odds": hint.odds,
                "moon": hint.moon,
            }
            self._settle(
                question, Answer(question.connection.id, question.asked.id, "hint", fields)
            )

    async def _give_review(self, question: _Question, number: int) -> None:
        connection = question.connection
        reply: Answer | Refusal
        try:
            found = await self._thinking.review(connection.person, number, self._tell_progress)
            reply = Answer(
                connection.id, question.asked.id, "review", asdict(found) | {"round": number}
            )
        except Refusal as refusal:
            reply = refusal
        if await self._is_wanted(question):
            self._settle(question, reply)

    def _tell_progress(self, person: str, number: int, judged: int, total: int) -> None:
        for question in self._open:
            connection, asked = question.connection, question.asked
            if isinstance(asked, AskReview) and (connection.person, asked.round) == (
                person,
                number,
            ):
                self._connections.tell(
                    connection.peer, Judging(connection.id, number, judged, total)
                )

    async def _is_wanted(self, question: _Question) -> bool:
        await self._thinking.next_turn()
        self.refuse_the_outdated()
        return question in self._open

    def _settle(self, question: _Question, reply: Answer | Refusal) -> None:
        self._open.remove(question)
        if isinstance(reply, Refusal):
            self._connections.refuse(question.connection, question.asked.id, reply)
        else:
            self._connections.tell(question.connection.peer, reply)

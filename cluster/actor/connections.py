"""The sockets that are attached to one room, and what they will be told once the room is saved."""

from dataclasses import dataclass, field

from msgspec.json import encode

from cluster.protocol.wire import ErrorReply, Moved, Output, Shown
from engine.refusal import Refusal
from engine.room import views
from engine.room.room import Room


@dataclass(slots=True, eq=False)
class Peer:
    """The actor's end of a link to a gateway."""

    heard: int
    """When the gateway last called."""
    connections: dict[int, "Connection"] = field(default_factory=dict)
    outbox: list[Output] = field(default_factory=list)

    def refuse_for_a_fault(self, connection: int, id_: str) -> None:
        """At once, since the room will not be saved."""
        message = "The server could not do that, and nothing changed."
        self.outbox.append(ErrorReply(connection, id_, "internal_error", message))


@dataclass(slots=True, eq=False)
class Connection:
    peer: Peer
    id: int
    code: str
    person: str
    acks: list[str] = field(default_factory=list)
    shown_seq: int = -1


class Connections:
    def __init__(self) -> None:
        self.open: list[Connection] = []
        self.expected: list[str] = []
        """The person at each socket that has yet to follow the room from its last actor."""
        self.expected_until = 0
        self.addresses: dict[str, str] = {}
        """Where each person last connected from. They are never saved."""
        self._untold: list[tuple[Peer, Output]] = []

    @property
    def people(self) -> list[str]:
        """The person at each socket, be it open or expected."""
        return [connection.person for connection in self.open] + self.expected

    def add(self, connection: Connection) -> None:
        connection.peer.connections[connection.id] = connection
        self.open.append(connection)
        if connection.person in self.expected:
            self.expected.remove(connection.person)

    def drop(self, connection: Connection, last_word: Output | None = None) -> None:
        self.open.remove(connection)
        del connection.peer.connections[connection.id]
        if last_word:
            self.tell(connection.peer, last_word)

    def tell(self, peer: Peer, output: Output) -> None:
        self._untold.append((peer, output))

    def refuse(self, connection: Connection, id_: str, refusal: Refusal) -> None:
        self.tell(connection.peer, ErrorReply(connection.id, id_, refusal.code, refusal.message))

    def show(self, room: Room, now: int) -> None:
        public = b""
        for connection in self.open:
            if connection.acks or connection.shown_seq != room.seq:
                public = public or encode(views.room_view(room, now))
                you = encode(views.you_view(room, connection.person))
                shown = Shown(connection.id, room.seq, connection.acks, public, you)
                self._untold.append((connection.peer, shown))
                connection.acks, connection.shown_seq = [], room.seq

    def send_what_was_saved(self) -> None:
        for peer, output in self._untold:
            peer.outbox.append(output)
        self._untold.clear()

    def send_away(self) -> None:
        """Forgets what was not saved, and has every socket look for the room again."""
        for connection in list(self.open):
            self.drop(connection, Moved(connection.id))
        for peer, number in {(peer, output.connection) for peer, output in self._untold}:
            peer.outbox.append(Moved(number))
        self._untold.clear()

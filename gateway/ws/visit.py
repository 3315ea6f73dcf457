"""One socket's visit to a room, from its hello to its close."""

import asyncio
import itertools
import time
from collections.abc import Callable

from cluster.protocol.wire import (
    Admitted,
    Answer,
    Attach,
    Dismissed,
    ErrorReply,
    Farewell,
    Judging,
    Offered,
    OfferTransfer,
    Request,
    Shown,
    Told,
)
from engine.protocol.messages import (
    Error,
    Hello,
    Hint,
    Review,
    ReviewProgress,
    Status,
    Transfer,
    Welcome,
)
from engine.protocol.sockets import CloseCode
from engine.room.commands import AskTransfer, Command, Question
from engine.room.people import TRANSFER_MS
from engine.room.room import RECENT_IDS
from engine.room.state import Ticket
from gateway import tokens
from gateway.context import Caller
from gateway.ws.outbox import Outbox

# An unknown code is refused by the store, sooner than a real one is by its room. So an address that
# is out of guesses gets either refusal this long after its hello.
_REFUSAL_SECONDS = 0.5

_numbers = itertools.count(1)


class Visit:
    """A `cluster.client.link.Socket`. It remembers enough to attach again if the room moves."""

    def __init__(self, caller: Caller, outbox: Outbox, code: str, hello: Hello) -> None:
        self.number = next(_numbers)
        self.code = code
        self.on_welcome: Callable[[], None] = lambda: None
        self._caller = caller
        self._router = caller.gateway.cluster.router
        self._metrics = caller.gateway.metrics
        self._outbox = outbox
        self._hello = hello
        self._transfer = None if hello.transfer is None else tokens.credential(hello.transfer)
        # A device that takes a transfer may already be someone else here, by its token or its key.
        held, scope = (None, code + self._transfer) if self._transfer else (hello.token, code)
        fresh = tokens.token_from_key(hello.key, scope) if hello.key else tokens.new_token()
        self._tokens = {tokens.credential(token): token for token in (held, fresh) if token}
        self._began = time.monotonic()
        self._known_only = False
        self._welcomed = False
        self._stalled = False
        self._pending: list[tuple[Request, float]] = []
        self._secrets: dict[str, str] = {}
        """Of the pending transfers, by their hashes."""
        self._answered: asyncio.Event | None = None

    @property
    def busy(self) -> bool:
        """The room must still remember every id that this socket might have to send again."""
        return len(self._pending) >= RECENT_IDS // 2

    async def wait_while_busy(self) -> None:
        while self.busy:
            self._answered = asyncio.Event()
            await self._answered.wait()

    def ask(self, command: Command | Question) -> None:
        request = self._offer(command) if isinstance(command, AskTransfer) else command
        self._pending.append((request, time.monotonic()))
        self._router.ask(self, request)

    def hello(self) -> Attach:
        # Out of guesses, an address can still return to its rooms, but learns of no others.
        self._known_only = not (self._welcomed or self._caller.may_guess)
        name, watch = self._hello.name, self._hello.watch
        credentials = list(self._tokens)
        return Attach(
            self.number,
            self.code,
            credentials,
            name,
            watch,
            self._welcomed,
            self._known_only,
            self._transfer,
            self._caller.address,
        )

    def unanswered(self) -> list[Request]:
        return [command for command, _ in self._pending]

    def show(self, state: Shown) -> None:
        for id_ in state.acks:
            self._settle(id_)
        self._outbox.put_state(state)

    def receive(self, output: Told) -> None:
        match output:
            case ErrorReply():
                self._settle(output.id)
                self._metrics.refusals.labels(output.code).inc()
                error = Error(id=output.id, code=output.code, message=output.message)
                self._outbox.put(error.model_dump_json())
            case Answer():
                model = Hint if output.kind == "hint" else Review
                self._answer(output.id, model(id=output.id, **output.fields))
            case Offered() if secret := self._secrets.pop(
                output.secret_hash, None
            ):  # Or it was told.
                seconds = TRANSFER_MS // 1000
                self._answer(output.id, Transfer(id=output.id, secret=secret, seconds=seconds))
            case Judging(round=number, judged=judged, total=total):
                progress = ReviewProgress(round=number, judged=judged, total=total)
                self._outbox.put(progress.model_dump_json())
            case Admitted():
                self._admitted(output.credential)
            case Dismissed(reason="room_locked"):
                self._outbox.close(CloseCode.ROOM_FULL, "room_locked")
            case Dismissed(reason="expelled"):
                self._outbox.close(CloseCode.REMOVED, "by_operator")
            case Dismissed():
                self._dismissed(self._close_code(output.reason))

    def set_stalled(self, stalled: bool) -> None:
        if not self._welcomed:
            return
        if stalled != self._stalled:
            self._stalled = stalled
            self._outbox.put(Status(stalled=stalled).model_dump_json())

    def give_up_unless_welcomed(self) -> None:
        if not self._welcomed:
            self._outbox.close(CloseCode.TRY_LATER)

    def _offer(self, command: AskTransfer) -> OfferTransfer:
        secret = tokens.new_token()
        self._secrets[tokens.credential(secret)] = secret
        salt, until_ms = tokens.new_token(), time.time_ns() // 1_000_000 + TRANSFER_MS
        ticket = Ticket(salt, tokens.credential(tokens.token_from_key(secret, salt)), until_ms)
        return OfferTransfer(command.id, tokens.credential(secret), ticket=ticket)

    def _answer(self, id_: str, message: Hint | Review | Transfer) -> None:
        self._settle(id_)
        self._outbox.put(message.model_dump_json())

    def _admitted(self, credential: str) -> None:
        self._router.arrived(self)
        self._tokens = {credential: self._tokens[credential]}
        if not self._welcomed:
            self._welcomed = True
            settings = self._caller.gateway.settings
            seconds = settings.saved_match_seconds if settings.max_saved_matches else 0
            welcome = Welcome(token=self._tokens[credential], saved_match_seconds=seconds)
            self._outbox.put(welcome.model_dump_json())
            self.on_welcome()
        self.set_stalled(False)

    def _dismissed(self, code: CloseCode) -> None:
        if code is CloseCode.TOO_MANY:
            left = self._began + _REFUSAL_SECONDS - time.monotonic()
            asyncio.get_running_loop().call_later(left, self._outbox.close, code)
        else:
            self._outbox.close(code)

    def _settle(self, id_: str) -> None:
        for place, (command, asked_at) in enumerate(self._pending):
            if command.id == id_:
                del self._pending[place]
                if command.type in ("pass", "play"):
                    seconds = time.monotonic() - asked_at
                    self._metrics.move_seconds.observe(seconds)
                    self._caller.gateway.cluster.directory.lateness[int(1000 * seconds)] += 1
                break
        if self._answered:
            self._answered.set()

    def _close_code(self, reason: Farewell) -> CloseCode:
        match reason:
            case "left":
                return CloseCode.NORMAL
            case "removed":
                return CloseCode.REMOVED
            case "no_transfer":
                return CloseCode.NO_TRANSFER
            case "fault":
                return CloseCode.TRY_LATER
            case "room_full":
                return CloseCode.ROOM_FULL
        if self._welcomed:
            return CloseCode.ROOM_CLOSED
        if self._known_only or not self._caller.may_guess:
            return CloseCode.TOO_MANY
        if reason == "no_room":
            self._caller.guessed_wrong()
        return CloseCode.NO_ROOM

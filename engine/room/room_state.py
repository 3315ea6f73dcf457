"""All that a room is at one moment. `engine.room.room` has the inputs that change it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypeVar

from msgspec import Struct

from engine import challenge
from engine.match import Dealer, Match
from engine.room.people import People
from engine.room.seating import Seating
from engine.room.state import Ages, Clocks, FinishedRound, Options, OwnMoves, Person, Player
from engine.room.thinking import Thought
from engine.room.view_types import EventKind, EventView, SignalKind, SignalView

RECENT_EVENTS = 3
RECENT_SIGNALS = 4
_TALK = ("said", "nudged")

Task: TypeAlias = Literal["move", "start", "resume"]
_Told = TypeVar("_Told", EventView, SignalView)


def _latest(told: list[_Told], count: int) -> list[_Told]:
    """So many, and any more that belong to the newest state, since nobody has seen those yet."""
    return [each for each in told[:-count] if each["seq"] == told[-1]["seq"]] + told[-count:]


class Effects(Struct, frozen=True, gc=False):
    """What a room has done that its caller must count, store or answer."""

    moves: int = 0
    finished_rounds: Sequence[FinishedRound] = ()
    to_think: Sequence[Thought] = ()
    """Each is answered with `Room.conclude`."""
    counts: Sequence[tuple[str, int]] = ()
    """Rarer things, such as timeouts and who moved for a hard bot."""


class LiveState(Struct):
    """What a running room knows and does not save. It goes along when the room moves."""

    connected: set[str]
    cut_off: set[str]
    thoughts: dict[int, Thought]
    waited: dict[tuple[str, Task], int]
    until_nudge_ms: dict[str, int]
    fell_back: set[str]


class RoomState:
    def __init__(
        self, code: str, options: Options, creator_credential: str, dealer: Dealer
    ) -> None:
        self.code = code
        self.options = options
        self.seq = 0
        self.people = People.created_by(creator_credential)
        self.seating = Seating()
        self.match = Match(target=options.target)
        self.match_number = 1
        self.match_began = 0
        """The `seq` at which it did."""
        self.players: list[Player] = []
        """Of the latest deal, by seat."""
        self.host_paused = False
        self.clocks = Clocks(lifetime_ms=options.lifetime_ms)
        self.ages = Ages()
        self.events: list[EventView] = []
        self.signals: list[SignalView] = []
        self.own_moves: dict[str, OwnMoves] = {}
        """By person, in the round under way."""
        self.skipped_seqs: list[tuple[int, int]] = []
        """The start and the end of each gap that `Room.skip_to` has left since the deal."""

        # These are not saved.
        self.dealer = dealer
        self.ended: Literal["closed", "expired"] | None = None

        # Nor are these, which make up the `LiveState`.
        self.connected: set[str] = set()
        self.cut_off: set[str] = set()
        """Those who are disconnected through the server's fault."""
        self.thoughts: dict[int, Thought] = {}
        """By seat."""
        self.waited: dict[tuple[str, Task], int] = {}
        """For how long the table has wanted this of that person (`engine.room.waiting`)."""
        self.until_nudge_ms: dict[str, int] = {}
        """What that came to in the latest state, which reads the same whenever it is shown."""
        self.fell_back: set[str] = set()
        """Whether medium has made a `pass`, or a `play`, for a hard bot since the deal."""

        # These pile up until `take_effects`.
        self.moves = 0
        self.timeouts = 0
        self.finished_rounds: list[FinishedRound] = []
        self.to_think: list[Thought] = []
        self.counts: Counter[str] = Counter()

    def live_state(self) -> LiveState:
        return LiveState(
            self.connected,
            self.cut_off,
            self.thoughts,
            self.waited,
            self.until_nudge_ms,
            self.fell_back,
        )

    def carry_on(self, live: LiveState) -> None:
        """For a room that was loaded in the very state in which `live` was taken."""
        self.connected, self.cut_off, self.thoughts = live.connected, live.cut_off, live.thoughts
        self.waited, self.until_nudge_ms = live.waited, live.until_nudge_ms
        self.fell_back = live.fell_back
        self.to_think = [thought for thought in live.thoughts.values() if not thought.cards]

    @property
    def pause_reason(self) -> Literal["host", "empty"] | None:
        if self.host_paused:
            return "host"
        return None if self.connected or self.options.bot_only else "empty"

    @property
    def listed(self) -> bool:
        open_to_all = self.options.public and not (self.options.bot_only or self.options.locked)
        return open_to_all and bool(self.connected) and not self.ended

    @property
    def in_challenge(self) -> bool:
        """Its cards are no secret, so nobody else sits, and it has no hints and no other bots."""
        return self.options.challenge is not None and len(self.match.sheet) < challenge.ROUNDS

    @property
    def hints(self) -> bool:
        if self.in_challenge:
            return False
        return self.options.hints or [seat.person for seat in self.seating.seats].count(None) == 3

    def may_resume(self, person: Person) -> bool:
        return self.people.is_a_player(person) and self.match.under_way

    def note(self, kind: EventKind, person: Person) -> None:
        """Announces something in the state that is being made."""
        event = EventView(seq=self.seq + 1, kind=kind, name=person.name, person=person.id)
        self.events = _latest([*self.events, event], RECENT_EVENTS)

    def signal(self, kind: SignalKind, person: Person) -> SignalView:
        """Like `note`. The caller may add details to what it returns."""
        signal = SignalView(seq=self.seq + 1, kind=kind, name=person.name, person=person.id)
        # Counted apart, so that no amount of talk pushes out a change of seats.
        talk = [each for each in (*self.signals, signal) if each["kind"] in _TALK]
        news = [each for each in (*self.signals, signal) if each["kind"] not in _TALK]
        kept = _latest(talk, RECENT_SIGNALS) + _latest(news, RECENT_SIGNALS)
        self.signals = sorted(kept, key=lambda each: each["seq"])
        return signal

    def take_effects(self) -> Effects:
        """Hands over what has piled up since the last call."""
        moves, self.moves = self.moves, 0
        if not (self.timeouts or self.finished_rounds or self.to_think or self.counts):
            return Effects(moves)  # As after nearly every move.
        counts = self.counts + Counter(timeouts=self.timeouts, rounds=len(self.finished_rounds))
        effects = Effects(moves, self.finished_rounds, self.to_think, list(counts.items()))
        self.timeouts, self.finished_rounds, self.to_think, self.counts = 0, [], [], Counter()
        return effects

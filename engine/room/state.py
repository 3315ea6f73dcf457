"""What a room remembers besides its cards.

Every clock is the time left, in milliseconds, or None when it is not running. These classes are
stored as they are (see `engine.saving.snapshot`), so a new field needs a default, and one that is
renamed keeps its stored `name`. They are msgspec's structs because every move encodes them, which
is several times slower with dataclasses.
"""

from base64 import urlsafe_b64encode
from hashlib import blake2b
from typing import Literal

from msgspec import Struct, field

from engine.cards import Card, Level
from engine.match import Target
from engine.round import RoundLog

THE_PASS = 0
"""Stands for the pass among the numbers of a round's plays, which count from 1."""


class Options(Struct, frozen=True):
    """Chosen when the room is created. Its times and its target never change."""

    name: str = ""
    public: bool = False
    turn_ms: int | None = None
    bot_ms: int = 800
    collect_ms: int = 1_200
    grace_ms: int = 30_000
    absence_ms: int = 120_000
    expiry_ms: int = 120_000
    lifetime_ms: int | None = None
    """Set for a bot-only room, and for no other."""
    max_people: int = 32
    hints: bool = False
    locked: bool = False
    target: Target = 100
    holder: str = ""
    """A keyed hash of the creator's address, whose share of the server the room counts against."""
    challenge: str | None = None
    """The day whose deals open the match (`engine.challenge`). A new match has none."""

    @property
    def bot_only(self) -> bool:
        return self.lifetime_ms is not None


class Person(Struct):
    id: str
    credential: str
    """The hash of their token."""
    name: str = ""
    status: Literal["invited", "here", "absent", "left"] = "invited"
    """`here` includes a short disconnection. A hello in any other status is an entry."""
    former_seat: int | None = None
    """Only stored, for a release that has no `Seating.claims`."""
    absence_ms: int | None = None
    recent_ids: list[str] = field(default_factory=list)
    """Of their latest commands, each as its `short_id`."""
    devices: list[str] = field(default_factory=list)
    """The hashes of the further tokens that transfers have given them."""

    @property
    def credentials(self) -> list[str]:
        return [self.credential, *self.devices]


def short_id(command_id: str) -> str:
    """The id itself, or a hash of one that would take up more room."""
    if len(command_id) <= 16 and command_id.isascii() and command_id.isprintable():
        return command_id
    digest = blake2b(command_id.encode(errors="surrogatepass"), digest_size=9).digest()
    return urlsafe_b64encode(digest).decode()


class Removal(Struct, frozen=True, omit_defaults=True):
    """Someone who was removed."""

    id: str
    name: str
    credentials: list[str]
    by_operator: bool = False
    """Then no host may let them back in."""
    seat: int | None = None
    """The one that they last had."""


class Ticket(Struct, frozen=True):
    """Lets a transfer's secret resume a saved match, which has no room to say hello to."""

    salt: str
    """With the secret, it gives the new device's token."""
    credential: str
    """That token's hash. A hello with the token completes the transfer."""
    until_ms: int
    """Since 1970, because no room counts the time left while a match is saved."""


class Transfer(Struct):
    """An offer for one more device to be this person."""

    person: str
    secret: str
    """Its hash."""
    left_ms: int
    ticket: Ticket | None = None


class Seat(Struct):
    person: str | None = None
    bot: Level | None = None
    leaving: bool = False
    stand_in: bool = False
    reserved_by: str | None = None
    clock_ms: int | None = None
    """Until the bot acts, or the server acts for the person."""
    decision_seq: int = 0
    """The state in which what is awaited from this seat last changed."""
    autoplay: bool = False

    @property
    def free(self) -> bool:
        return self.person is None and self.bot is None


class Claim(Struct):
    """A seat that someone has given up or lost in this match."""

    person: str
    seat: int
    intact: bool = False
    """They lost it only by absence, and no other person has had it since."""


class Clocks(Struct):
    """The clocks that belong to the whole room."""

    collect_ms: int | None = None
    next_round_ms: int | None = None
    autoplay_ms: int | None = None
    host_ms: int | None = None
    expiry_ms: int | None = None
    lifetime_ms: int | None = None
    nudged_host_ms: int | None = field(default=None, name="nudge_ms")
    """Until a host who was nudged loses the hosting."""


class Ages(Struct, omit_defaults=True):
    """These count up, and only operators see them."""

    open_ms: int = 0
    idle_ms: int = 0
    """Since the last deal, move or collected trick, pauses aside."""
    pause_reason: str | None = None
    paused_ms: int = 0
    """For that reason."""


class OwnMoves(Struct, omit_defaults=True):
    """What a person chose by themselves in a round, as against what was chosen for them."""

    seat: int
    plays: list[int]
    hints: dict[int, list[list[Card]]] = field(default_factory=dict)
    """What they were advised, numbered as `plays` are. A recovered room may advise anew."""


class Player(Struct):
    """Whoever was dealt a seat's cards, under the name that they had then."""

    name: str | None = None
    """None if the round was stored without it."""
    person: str | None = None
    """None for a bot."""
    finished_by_bot: bool = False
    missed: int = 0
    """How many of the person's moves were made for them, when out of time or by a bot."""


class FinishedRound(Struct, frozen=True):
    match: int
    number: int
    log: RoundLog
    seated_at_end: list[str | None] = field(name="players")
    """The person in each seat at the last trick, or None for a bot."""
    own_moves: dict[str, OwnMoves] = field(default_factory=dict)
    players: list[Player] = field(default_factory=list, name="dealt")
    """By seat."""

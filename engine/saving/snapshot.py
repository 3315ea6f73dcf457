"""A room as versioned JSON. It holds no connections, and its clocks are the time left."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from engine.cards import DECK, SEATS
from engine.match import END_SCORE, Dealer, Match, shuffled_hands
from engine.refusal import Refusal
from engine.room import places
from engine.room.people import CREATOR, People
from engine.room.room import Room
from engine.room.seating import Seating
from engine.room.state import Ages, Clocks, FinishedRound, Options, OwnMoves, Player, Removal
from engine.room.view_types import EventView, SignalView
from engine.round import Round, RoundLog, Score
from engine.saving import migration

FORMAT = 3
"""The newest that can be read. A room is written in the oldest that holds it: see `format_of`."""
_FIRST_SIGNALS = frozenset(("sat", "stood", "renamed", "resumed", "unseated", "said", "nudged"))
"""A reader of format 2 takes any other kind among `signals` for damage."""


class Unreadable(Exception):
    """The message never quotes the data, which holds hidden cards."""


class FromNewerVersion(Unreadable):
    """Not damaged: a later release wrote it and can open it, so it must not be overwritten."""


class _Damage(Exception):
    pass


class _Header(Struct):
    format: int


class _WithOptions(Struct):
    options: Options


class _WithPeople(Struct):
    people: People


class _Snapshot(Struct):
    format: int
    code: str
    seq: int
    options: Options
    people: People
    seating: Seating
    clocks: Clocks
    host_paused: bool
    events: list[EventView]
    match_number: int
    round_number: int
    totals: list[int]
    sheet: list[Score]
    round: RoundLog | None
    own_moves: dict[str, OwnMoves] = field(default_factory=dict)
    skipped_seqs: list[tuple[int, int]] = field(default_factory=list)
    players: list[Player] = field(default_factory=list)
    match_began: int = 0
    signals: list[SignalView] = field(default_factory=list)
    later_signals: list[tuple[int, SignalView]] = field(default_factory=list)
    """Those of later kinds, each with its place among all."""
    ages: Ages = field(default_factory=Ages)


class ExpiredRoom(Struct, frozen=True):
    """The data of an expired room's tombstone, from which it is opened again."""

    options: Options
    owner: str = field(name="creator")
    """Their credential. Empty if they were removed, or the room never had one."""
    devices: list[str]
    seq: int
    epoch: int
    refused_credentials: list[str] = field(default_factory=list, name="removed")
    ever: int = 1
    saved: bool = False
    """Its match was saved too, though it may have gone since."""
    removals: list[Removal] = field(default_factory=list, name="barred")
    finished: bool = False
    """In the place of `saved`: what was saved is a match that is over."""
    dealt: bool = False

    @property
    def credentials(self) -> list[str]:
        return [self.owner, *self.devices] if self.owner else []


class _NumberedExpiredRoom(Struct):
    """Format 1 has no number to raise, so later ones take a shape that its readers refuse."""

    format: int = 1
    expired: ExpiredRoom | None = field(default=None, name="remains")


def format_of(options: Options) -> int:
    """A reader of format 1 would ignore a lock or a target, and so must leave such a room alone.
    One of format 2 would deal a challenge at random."""
    if options.challenge:
        return 3
    return 2 if options.locked or options.target != END_SCORE else 1


def dump(room: Room) -> bytes:
    match = room.match
    return msgspec.json.encode(
        _Snapshot(
            format_of(room.options),
            room.code,
            room.seq,
            room.options,
            room.people,
            room.seating,
            room.clocks,
            room.host_paused,
            room.events,
            room.match_number,
            match.round_number,
            match.totals,
            match.sheet,
            match.round.log() if match.round else None,
            room.own_moves,
            room.skipped_seqs,
            room.players,
            room.match_began,
            [each for each in room.signals if each["kind"] in _FIRST_SIGNALS],
            [each for each in enumerate(room.signals) if each[1]["kind"] not in _FIRST_SIGNALS],
            room.ages,
        )
    )


def load(data: bytes, dealer: Dealer, now: int) -> Room:
    """The room as it was saved. Before any input, it must `recover` or `carry_on`."""
    with _reading("snapshot"):
        if msgspec.json.decode(data, type=_Header).format > FORMAT:
            raise FromNewerVersion(f"the snapshot's format is newer than {FORMAT}")
        return _rebuild(msgspec.json.decode(data, type=_Snapshot), dealer, now)


def recover(data: bytes, dealer: Dealer, now: int) -> Room:
    """The room after an outage, with nobody connected."""
    room = load(data, dealer, now)
    room.recover(now)
    return room


def inspect(data: bytes) -> Room:
    """The room, to look at and never to play: its deals would not be secure."""
    return recover(data, partial(shuffled_hands, Random()), 0)


def owner_credentials(data: bytes) -> list[str]:
    return inspect(data).people.owner_credentials()


def people_of(data: bytes) -> People:
    with _reading("snapshot"):
        return msgspec.json.decode(data, type=_WithPeople).people


def options_of(data: bytes) -> Options:
    with _reading("snapshot"):
        return msgspec.json.decode(data, type=_WithOptions).options


def dump_expired(room: Room, epoch: int, *, saved: bool = False) -> bytes:
    people = room.people
    owner, *devices = people.owner_credentials() or [""]
    # The owner will be the reopened room's creator, so the two exchange ids.
    removals = [replace(r, id=people.owner) if r.id == CREATOR else r for r in people.removals]
    options = room.options
    expired = ExpiredRoom(
        options,
        owner,
        devices,
        room.seq,
        epoch,
        people.refused_credentials,
        people.ever,
        saved and room.match.under_way,
        removals,
        saved and not room.match.under_way,
        room.match.round is not None,
    )
    format_ = format_of(options)
    return msgspec.json.encode(expired if format_ == 1 else _NumberedExpiredRoom(format_, expired))


def load_expired(data: bytes) -> ExpiredRoom:
    with _reading("expired room"):
        newer = msgspec.json.decode(data, type=_NumberedExpiredRoom)
        _require(newer.format <= FORMAT)
        return newer.expired or msgspec.json.decode(data, type=ExpiredRoom)


def reopen(code: str, expired: ExpiredRoom, dealer: Dealer, now: int) -> Room:
    options = replace(expired.options, challenge=None) if expired.dealt else expired.options
    room = Room(code, options, expired.owner, dealer, now)
    room.people.by_id[CREATOR].devices = list(expired.devices)
    room.seq += expired.seq  # A page that stayed open ignores states that seem older.
    room.match_began = room.seq
    room.people.refused_credentials, room.people.ever = (
        list(expired.refused_credentials),
        expired.ever,
    )
    room.people.removals = list(expired.removals)
    return room


def dump_round(finished: FinishedRound) -> bytes:
    return msgspec.json.encode(finished)


def load_round(data: bytes) -> FinishedRound:
    with _reading("round"):
        finished = msgspec.json.decode(data, type=FinishedRound)
        _require(_replay(finished.log).phase == "round_over" and len(finished.seated_at_end) == 4)
        _require(len(finished.players) in (0, 4))
        _require(all(own.seat in SEATS for own in finished.own_moves.values()))
        return migration.round_brought_up_to_date(finished)


def rounds_on_sheet(data: bytes, stored: Sequence[bytes]) -> tuple[list[int], list[FinishedRound]]:
    """The latest unbroken run of a saved room's finished rounds, and the totals before it.

    Rounds go by their own numbers. Under an earlier release, a store that lost some writes could
    be left without a round, or with rounds of the match before.
    """
    with _reading("snapshot"):
        saved = msgspec.json.decode(data, type=_Snapshot)
        found = [msgspec.json.decode(each, type=FinishedRound) for each in stored]
    by_number = {each.number: each for each in found if each.match == saved.match_number}
    for finished in by_number.values():
        saved.people.impose_names(finished.players)
    last = max((number for number in by_number if number <= len(saved.sheet)), default=0)
    first = last + 1
    while first - 1 in by_number:
        first -= 1
    totals = [sum(score.points[s - 1] for score in saved.sheet[: first - 1]) for s in SEATS]
    return totals, [by_number[number] for number in range(first, last + 1)]


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    # Any other error is a bug of ours, and says nothing against the data.
    except (_Damage, Refusal, RecursionError, UnicodeError, msgspec.DecodeError) as error:
        raise Unreadable(f"not a readable {what} ({type(error).__name__})") from None


def _rebuild(saved: _Snapshot, dealer: Dealer, now: int) -> Room:
    _check(saved)
    room = Room(saved.code, saved.options, saved.people.by_id[CREATOR].credential, dealer, now)
    room.seq = saved.seq
    room.people = saved.people
    room.seating = saved.seating
    room.clocks, room.ages = saved.clocks, saved.ages
    room.host_paused = saved.host_paused
    room.events = saved.events
    room.own_moves = saved.own_moves
    room.skipped_seqs = saved.skipped_seqs
    room.match_number = saved.match_number
    room.match = Match(saved.round_number + 1, saved.totals, saved.options.target)
    room.match.sheet = saved.sheet
    room.match.round = _replay(saved.round) if saved.round else None
    room.players, room.match_began, room.signals = saved.players, saved.match_began, saved.signals
    for place, signal in saved.later_signals:
        room.signals.insert(place, signal)
    _check_seats(room)
    migration.bring_up_to_date(room)
    return room


def _replay(log: RoundLog) -> Round:
    _require([len(hand) for hand in log.hands] == [13] * 4 and len(log.passes) == 4)
    _require({card for hand in log.hands for card in hand} == set(DECK))
    return Round.replay(log)


# Damage can leave valid JSON. These checks keep it from becoming a room that crashes or sticks.


def _check(saved: _Snapshot) -> None:
    people, options, clocks = saved.people, saved.options, saved.clocks
    _require(saved.format == format_of(options) and _in_range(msgspec.to_builtins(saved)))
    _require(len(saved.totals) == 4 and all(len(score.points) == 4 for score in saved.sheet))
    _require(CREATOR in people.by_id and people.host in (None, *people.by_id))
    _require(people.owner in ("", *people.by_id))
    for key, person in people.by_id.items():
        _require(key == person.id and re.fullmatch(r"p\d{1,16}", key) is not None)
        _require(int(key[1:]) <= people.ever)
    _require(people.host not in people.nudgers)
    _require(all(each.credentials for each in people.removals))
    _require(all(transfer.person in people.by_id for transfer in people.transfers))
    _require(all(own.seat in SEATS for own in saved.own_moves.values()))
    _require(len(saved.players) in (0, 4))
    _require(options.bot_only == (clocks.lifetime_ms is not None))
    if options.bot_only:
        _require(not saved.host_paused and clocks.host_ms is None and clocks.expiry_ms is None)
        _require(clocks.nudged_host_ms is None)
    else:
        _require(clocks.next_round_ms is None)


def _check_seats(room: Room) -> None:
    seats = room.seating.seats
    holders = [who for seat in seats for who in (seat.person, seat.reserved_by) if who is not None]
    _require(len(seats) == 4 and len(set(holders)) == len(holders))
    _require(places.unpromised(room) >= 0)
    _require(set(holders) <= {person.id for person in room.people.here()})
    _require(all(map(room.seating.seat_of, room.seating.missing)))
    claims = room.seating.claims
    _require(len({claim.person for claim in claims}) == len(claims))
    for claim in claims:
        _require(claim.seat in SEATS and not room.seating.seat_of(claim.person))
        _require(not (claim.intact and room.seating[claim.seat].person))
    for seat in seats:
        _require(not (seat.person and seat.bot) and seat.decision_seq <= room.seq)
        _require(not seat.autoplay or (seat.person is not None and room.match.in_round))
        _require(not (seat.free and room.match.in_round))
        _require(seat.bot is not None or not room.options.bot_only)
        if seat.leaving or seat.stand_in or seat.reserved_by:
            _require(seat.bot is not None and room.match.in_round and not room.options.bot_only)


def _in_range(value: object) -> bool:
    """Every number in a snapshot is a count or a time."""
    if isinstance(value, dict):
        return all(map(_in_range, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_in_range, value))
    return not isinstance(value, int) or 0 <= value < 2**53


def _require(condition: bool) -> None:
    if not condition:
        raise _Damage

"""When each of a room's clocks runs. A clock is the time left, or None while it is not running."""

from engine.room.room_state import RoomState
from engine.room.state import Seat

EXPIRY_FACTOR_AFTER_OUTAGE = 5


def elapse(room: RoomState, spent: int) -> None:
    clocks = room.clocks
    elapse_unstoppable(room, spent)
    if clocks.host_ms:
        clocks.host_ms = max(0, clocks.host_ms - spent)
    if clocks.expiry_ms:
        clocks.expiry_ms = max(0, clocks.expiry_ms - spent)
    if clocks.nudged_host_ms:
        clocks.nudged_host_ms = max(0, clocks.nudged_host_ms - spent)
    for wait in room.waited:
        room.waited[wait] += spent
    promised = room.people.promised_ms
    for credential, left in promised.items():
        promised[credential] = max(0, left - spent)
    if room.pause_reason:
        room.ages.paused_ms += spent
        return
    room.ages.idle_ms += spent
    if clocks.collect_ms:
        clocks.collect_ms = max(0, clocks.collect_ms - spent)
    if clocks.next_round_ms:
        clocks.next_round_ms = max(0, clocks.next_round_ms - spent)
    if clocks.autoplay_ms:
        clocks.autoplay_ms = max(0, clocks.autoplay_ms - spent)
    for seat in room.seating.seats:
        if seat.clock_ms:
            seat.clock_ms = max(0, seat.clock_ms - spent)
    for person in room.people.by_id.values():
        if person.absence_ms:
            person.absence_ms = max(0, person.absence_ms - spent)


def elapse_unstoppable(room: RoomState, spent: int) -> None:
    """The clocks that not even an outage stops."""
    room.ages.open_ms += spent
    if room.clocks.lifetime_ms:
        room.clocks.lifetime_ms = max(0, room.clocks.lifetime_ms - spent)
    for transfer in room.people.transfers:
        transfer.left_ms = max(0, transfer.left_ms - spent)
    if waits := room.people.rename_ms:
        room.people.rename_ms = _unfinished(waits, spent)
    if waits := room.people.quiet_ms:
        room.people.quiet_ms = _unfinished(waits, spent)


def soonest(room: RoomState) -> int | None:
    clocks = room.clocks
    left = {clocks.host_ms, clocks.expiry_ms, clocks.lifetime_ms, clocks.nudged_host_ms}
    left.update(room.people.promised_ms.values())
    # A lapse has to be saved, or a recovery would give the secret its time back.
    for transfer in room.people.transfers:
        left.add(transfer.left_ms)
    if not room.pause_reason:
        left.update((clocks.collect_ms, clocks.next_round_ms, clocks.autoplay_ms))
        for seat in room.seating.seats:
            left.add(seat.clock_ms)
        for person in room.people.by_id.values():
            left.add(person.absence_ms)
    left.discard(None)
    return min(left) if left else None  # type: ignore[type-var]


def start_and_stop(room: RoomState, *, after_outage: bool) -> None:
    options, clocks, match, connected = room.options, room.clocks, room.match, room.connected
    awaited = match.round.awaited() if match.round else ()
    autoplaying = False
    for number, seat in enumerate(room.seating.seats, 1):
        if number in awaited:
            seat.clock_ms = _run(True, seat.clock_ms, _time_to_act(room, seat))
            autoplaying |= seat.autoplay
        else:
            seat.clock_ms = None
    # Apart from the seat's clock, or switching it on and off would renew a time limit.
    clocks.autoplay_ms = _run(autoplaying, clocks.autoplay_ms, options.bot_ms)
    for person in room.people.by_id.values():
        if person.id not in connected and person.status == "here":
            person.absence_ms = _run(True, person.absence_ms, options.absence_ms)
        else:
            person.absence_ms = None
    clocks.collect_ms = _run(match.phase == "collecting", clocks.collect_ms, options.collect_ms)
    if options.bot_only:
        clocks.next_round_ms = _run(not match.in_round, clocks.next_round_ms, options.bot_ms)
        return
    host_away = bool(connected) and room.people.host not in connected
    clocks.host_ms = _run(host_away, clocks.host_ms, options.grace_ms)
    clocks.nudged_host_ms = _run(
        bool(room.people.nudgers), clocks.nudged_host_ms, 2 * options.grace_ms
    )
    patience = EXPIRY_FACTOR_AFTER_OUTAGE if after_outage else 1
    clocks.expiry_ms = _run(not connected, clocks.expiry_ms, options.expiry_ms * patience)


def is_out(left: int | None) -> bool:
    return left == 0


def _unfinished(waits: dict[str, int], spent: int) -> dict[str, int]:
    return {key: left - spent for key, left in waits.items() if left > spent}


def _time_to_act(room: RoomState, seat: Seat) -> int | None:
    if seat.bot:
        return room.options.bot_ms
    if room.options.turn_ms is None and seat.person not in room.connected:
        return room.options.grace_ms
    return room.options.turn_ms


def _run(running: bool, left: int | None, full: int | None) -> int | None:
    """A clock starts full, goes on for as long as it should run, and is then cleared."""
    if not running or full is None:
        return None
    return full if left is None else left

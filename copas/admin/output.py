"""Each command's answer as lines of text."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from copas.admin.server import Answer
from engine.room.overview import span
from gateway.release import release_name


def show_status(status: Answer) -> Iterable[str]:
    directory, active = status["directory"], status["active_cluster"]
    role = "active" if active == status["cluster"] else f"standing by; {active} is active"
    release = release_name(status["version"], status.get("commit"))
    yield f"Cluster {status['cluster']} ({role}): Copas {release} on {status['store']}"
    yield f"Uptime: {span(status['uptime_seconds'])}"
    backup = status["last_backup"]
    ago = backup and f"{span(max(0, status['now'] - backup))} ago ({_moment(backup)})"
    yield f"Last backup: {ago or 'never'}"
    for each in status["gateways"]:
        theirs = release_name(each["version"], each["commit"])
        yield f"Gateway: {each['hostname']}, process {each['pid']}, Copas {theirs}"
    if status["maintenance"]:
        yield from show_maintenance({"on": True})
    yield f"Rooms: {status['rooms']} of {directory['max_rooms']}"
    yield f"People connected: {status['people']}"
    if shared := directory["shared_rooms"]:
        yield f"Rooms in shared actors, for want of their own: {shared}"
    if cause := directory["refusal"]:
        yield f"New rooms are refused. {cause}"
    yield f"Saved matches: {status['saved_matches']}"
    yield f"Finished matches: {status['counters'].get('matches', 0)}"
    if notice := status["notice"]:
        yield f"Notice: {notice}"
    if blocks := status["blocks"]:
        yield f"Blocked addresses: {blocks}"
    yield (
        f"Actors: {directory['actors']} in use and {directory['spares']} spare,"
        f" of {status['rooms_per_actor']} room(s) each"
    )
    yield from (f"Warning: {warning}" for warning in status["warnings"])
    yield ""
    rows = [
        (n["hostname"], n["address"], n["rooms"], "draining" if n["draining"] else "open", n["id"])
        for n in status["nodes"]
    ]
    yield from _table(("NODE", "ADDRESS", "ROOMS", "STATE", "ID"), rows)


def show_rooms(answer: Answer) -> Iterable[str]:
    rows = [
        (
            *(
                r["code"],
                r["phase"],
                r["people"],
                _span(r["age_seconds"]),
                _span(r["wait_seconds"]),
            ),
            "(none)" if r["recovering"] else r["owner"].rpartition("-")[2],
            r["name"],
            ", ".join(person["name"] for person in r["persons"]),
        )
        for r in answer["rooms"]
    ]
    heads = ("CODE", "PHASE", "PEOPLE", "AGE", "WAIT", "ACTOR", "NAME", "WHO")
    return _table(heads, rows) if rows else ["No room was found."]


def show_people(answer: Answer) -> Iterable[str]:
    rows = [(p["room"], p["id"], p["seat"] or "-", p["name"]) for p in answer["people"]]
    return _table(("ROOM", "PERSON", "SEAT", "NAME"), rows) if rows else ["Nobody was found."]


def show_room(answer: Answer) -> Iterable[str]:
    room, place = answer["room"], answer["placement"]
    yield f"Room {room['code']} ({'public' if room['public'] else 'private'}) {room['name']}"
    yield f"Round {room['round']}, {room['phase']}{', paused' if room['paused'] else ''}"
    yield answer["waiting"]
    yield f"Open for {span(answer['age_seconds'])}"
    yield f"State {place['seq']}, in process {place['pid']} of node {place['node_id']}"
    yield f"People: {', '.join(person['name'] for person in room['people']) or 'nobody'}"
    yield ""
    rows = [
        (
            f"{seat['seat']}{'*' if seat['seat'] == room['turn'] else ''}",
            seat["kind"],
            "yes" if seat["connected"] else "no",
            seat["points"],
            seat["total"],
            seat["name"] or "",
        )
        for seat in room["seats"]
    ]
    yield from _table(("SEAT", "KIND", "CONNECTED", "POINTS", "TOTAL", "NAME"), rows)
    if people := [(p["id"], p["address"] or "-", p["name"]) for p in answer["people"]]:
        yield ""
        yield from _table(("PERSON", "ADDRESS", "NAME"), people)


def show_notice(answer: Answer) -> Iterable[str]:
    until = f" until {_moment(answer['until'])}" if "until" in answer else ""
    text = answer["text"]
    return [f"Every open page shows{until}: {text}" if text else "There is no notice."]


def show_maintenance(answer: Answer) -> Iterable[str]:
    on = "Maintenance is on: games go on, and no new room opens."
    return [on if answer["on"] else "Maintenance is off."]


def show_renamed(answer: Answer) -> Iterable[str]:
    return [f"{answer['person'] or 'The room'} is now called: {answer['name']}"]


def show_unlisted(answer: Answer) -> Iterable[str]:
    return [f"Unlisted {answer['code']}"]


def show_removed(person: Answer) -> Iterable[str]:
    yield f"Removed {person['id']} ({person['name']})"
    if not (address := person["address"]):
        return
    if person.get("blockable", True):
        yield f"To keep them from coming back as someone new: copas admin block {address}"
    else:
        yield f"Their address, {address}, seems to be a proxy's. See `copas admin status`."


def show_blocks(answer: Answer) -> Iterable[str]:
    rows = [(block["address"], block["until"]) for block in answer["blocks"]]
    return _table(("ADDRESS", "BLOCKED UNTIL"), rows) if rows else ["No address is blocked."]


def show_closed(answer: Answer) -> Iterable[str]:
    return [f"Closed {code}" for code in answer["codes"]]


def show_set_aside(answer: Answer) -> Iterable[str]:
    rows = [(room["code"], room["since"], room["until"]) for room in answer["rooms"]]
    return _table(("CODE", "SET ASIDE", "KEPT UNTIL"), rows) if rows else ["No room is set aside."]


def show_restored(answer: Answer) -> Iterable[str]:
    return [f"Restored {code}" for code in answer["codes"]]


def _span(seconds: int | None) -> str:
    return "-" if seconds is None else span(seconds)


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [heads, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]

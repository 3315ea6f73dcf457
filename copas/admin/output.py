"""Each command's answer as lines of text."""

from collections.abc import Iterable, Sequence

from copas.admin.server import Answer
from gateway.release import release_name


def show_status(status: Answer) -> Iterable[str]:
    directory, active = status["directory"], status["active_cluster"]
    role = "active" if active == status["cluster"] else f"standing by; {active} is active"
    release = release_name(status["version"], status.get("commit"))
    yield f"Cluster {status['cluster']} ({role}): Copas {release} on {status['store']}"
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
        (r["code"], r["phase"], r["people"], "(none)" if r["recovering"] else r["owner"], r["name"])
        for r in answer["rooms"]
    ]
    return _table(("CODE", "PHASE", "PEOPLE", "ACTOR", "NAME"), rows)


def show_room(answer: Answer) -> Iterable[str]:
    room, place = answer["room"], answer["placement"]
    yield f"Room {room['code']} ({'public' if room['public'] else 'private'}) {room['name']}"
    yield f"Round {room['round']}, {room['phase']}{', paused' if room['paused'] else ''}"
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
    return [f"Every open page shows: {answer['text']}" if answer["text"] else "There is no notice."]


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


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [heads, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]

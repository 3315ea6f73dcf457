"""Builds a seat's `Knowledge` from states, each of which shows only the last two tricks."""

from collections.abc import Iterable

from engine.bots.knowledge import Knowledge
from engine.cards import Card, Played
from engine.room.view_types import PlayView, RoomView, YouView


class Memory:
    """It must be shown at least one state of every trick, such as the seat's own turn."""

    def __init__(self) -> None:
        self._round: object = None
        self._tricks: dict[int, list[Played]] = {}
        """Those that were collected, by their number from 1."""
        self._received: tuple[Card, ...] | None = None

    def note(self, room: RoomView, you: YouView) -> None:
        round_, collected = (room["match_id"], room["round"], you["seat"]), room["tricks_collected"]
        if round_ != self._round:
            self._round, self._tricks, self._received = round_, {}, None
        # A room can go back, when its store has lost writes.
        self._tricks = {n: trick for n, trick in self._tricks.items() if n <= collected}
        if last := room["last_trick"]:
            self._tricks[collected] = _played(last["cards"])
        else:
            self._received = tuple(you["received"])

    def knowledge(self, room: RoomView, you: YouView) -> Knowledge | None:
        """None unless the seat must move, and no part of the round was missed."""
        self.note(room, you)
        seat, tricks = you["seat"], self._tricks
        missed = len(tricks) < room["tricks_collected"]
        if not (seat and you["must"]) or missed or self._received is None:
            return None
        earlier = (play for number in sorted(tricks) for play in tricks[number])
        return Knowledge(
            seat=seat,
            hand=tuple(you["hand"]),
            legal=tuple(you["legal"]),
            pass_to=room["pass_to"],
            passed=tuple(you["passed"]),
            received=self._received,
            plays=(*earlier, *_played(room["trick"])),
            points=tuple(each["points"] for each in room["seats"]),
            totals=tuple(each["total"] for each in room["seats"]),
            target=room["target_score"],
        )


def _played(plays: Iterable[PlayView]) -> list[Played]:
    return [Played(play["seat"], play["card"]) for play in plays]

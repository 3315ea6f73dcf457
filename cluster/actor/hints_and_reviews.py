"""A room's hints and reviews together. It is made when the first is asked for, and is not saved."""

from collections.abc import Callable

from cluster.actor.errands import Errand
from cluster.actor.hints import HintReply, Hints
from cluster.actor.reviews import REVIEWS_A_MINUTE, ReviewReply, Reviews, ReviewWatcher
from engine.room.room import Room

__all__ = ["REVIEWS_A_MINUTE", "Coach", "HintReply", "ReviewReply"]


class Coach:
    """A question is refused at once by raising, or else `reply` is called once, now or later."""

    def __init__(self, room: Room, send: Callable[[Errand], None]) -> None:
        self._hints, self._reviews = Hints(room, send), Reviews(room, send)

    def hint(self, person: str, reply: HintReply) -> None:
        self._hints.ask(person, reply)

    def review(
        self,
        person: str,
        number: int,
        reply: ReviewReply,
        now: int,
        watcher: ReviewWatcher | None = None,
    ) -> None:
        self._reviews.ask(person, number, reply, now, watcher)

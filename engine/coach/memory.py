"""What a room's coach remembers: hints, how far each review has got, and who has asked lately."""

from msgspec import Struct, field

from engine.bots.advice import Decision, Judgement
from engine.coach.coaching import Advice
from engine.refusal import Refusal

REVIEWS_A_MINUTE = 6
"""Those that were refused count too, since each read and replayed a round."""
# So did one that found the thinkers busy, but that is not the asker's fault. It has a looser limit,
# which the page stays under by asking every three seconds.
_BUSY_TRIES = 10
_BUSY_MS = 20_000


def too_many() -> Refusal:
    return Refusal("rate_limited", "Too many reviews. Wait a moment.")


def busy() -> Refusal:
    return Refusal("busy", "The thinkers are busy or starting. Try again soon.")


class Findings(Struct, frozen=True):
    seat: int
    decisions: list[Decision]
    judged: int


class Review(Struct):
    judgements: list[Judgement] = field(default_factory=list)
    """One that is interrupted goes on from these."""
    findings: Findings | None = None


class _Try(Struct):
    person: str
    found_busy: bool
    counts_until: int


class CoachMemory(Struct):
    """It is not saved, but goes along when the room moves."""

    hints: dict[int, Advice] = field(default_factory=dict)
    """The latest of each seat."""
    match: int = 0
    reviews: dict[tuple[str, int], Review] = field(default_factory=dict)
    """By person and round, in that match."""
    tries: list[_Try] = field(default_factory=list)

    def reviews_of(self, match: int) -> dict[tuple[str, int], Review]:
        if match != self.match:
            self.match, self.reviews = match, {}
        return self.reviews

    def check_limits(self, person: str, now: int) -> None:
        self.tries = [each for each in self.tries if each.counts_until > now]
        found_busy = [each.found_busy for each in self.tries if each.person == person]
        if found_busy.count(False) >= REVIEWS_A_MINUTE:
            raise too_many()
        if found_busy.count(True) >= _BUSY_TRIES:
            raise busy()

    def note_try(self, person: str, now: int, *, found_busy: bool) -> None:
        self.tries.append(_Try(person, found_busy, now + (_BUSY_MS if found_busy else 60_000)))

    def change_clock(self, ahead_ms: int) -> None:
        for each in self.tries:
            each.counts_until += ahead_ms

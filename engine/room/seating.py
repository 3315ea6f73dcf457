"""Who plays each seat, now and in the next round, and whose seat each one last was.

Between rounds a change takes effect at once. During a round the cards stay where they are, so
a change is noted (a reservation, a bot that is leaving) and `settle` applies it at the result.

Whoever goes from a seat, for any reason, keeps a claim to it for the length of the match. A claim
holds nobody off, but `ranked`, the one order in which the room chooses seats, goes by it.
"""

from msgspec import Struct, field

from engine.cards import SEATS, Level
from engine.refusal import Refusal
from engine.room.state import Claim, Person, Seat

MAX_BOTS = 3
DEFAULT_LEVEL: Level = "medium"
BOT_NAMES = ("Arara", "Capivara", "Sabiá", "Tatu")
REMEMBERED_CLAIMS = 3
"""To each seat."""


class Seating(Struct):
    seats: list[Seat] = field(default_factory=lambda: [Seat() for _ in SEATS])
    claims: list[Claim] = field(default_factory=list)
    """The oldest first, and at most one a person."""
    missing: dict[str, Level | None] = field(default_factory=dict)
    """Who was given a seat back by `give_back` and has yet to come, with the bot that had it."""

    def __getitem__(self, number: int) -> Seat:
        return self.seats[number - 1]

    def seat_of(self, person: str) -> int | None:
        for number, seat in enumerate(self.seats, 1):
            if seat.person == person:
                return number
        return None

    def own_seat(self, person: str) -> int:
        if number := self.seat_of(person):
            return number
        raise Refusal("not_seated", "You have no seat in this round.")

    def reservation_of(self, person: str) -> int | None:
        for number, seat in enumerate(self.seats, 1):
            if seat.reserved_by == person:
                return number
        return None

    def has_place(self, person: str) -> bool:
        """A seat or a reservation."""
        return any(person in (seat.person, seat.reserved_by) for seat in self.seats)

    @property
    def bots(self) -> int:
        return sum(seat.bot is not None and not seat.stand_in for seat in self.seats)

    def claim_of(self, person: str) -> Claim | None:
        return next((claim for claim in self.claims if claim.person == person), None)

    def claimants(self) -> dict[int, str]:
        """Whose seat each one last was."""
        return {claim.seat: claim.person for claim in self.claims}

    def ranked(self, person: str | None) -> list[int]:
        """The seats that are to be had, best first: their own, nobody's, and then another's.
        Among equals, one that was theirs earlier, and then one that no bot is to keep."""
        claimants = self.claimants()
        earlier = [claim.seat for claim in self.claims if claim.person == person]
        return sorted(
            (n for n in SEATS if not (self[n].person or self[n].reserved_by)),
            key=lambda n: (
                claimants.get(n, person) != person,
                n not in earlier,
                not (self[n].free or self[n].leaving),
            ),
        )

    def sit(self, person: Person, number: int, in_round: bool) -> None:
        seat = self[number]
        if person.id in (seat.person, seat.reserved_by):
            return
        if in_round and self.seat_of(person.id):
            raise Refusal("wrong_phase", "Seats can be changed between rounds.")
        if seat.person or seat.reserved_by:
            raise Refusal("seat_taken", "Someone else has that seat.")
        if in_round:
            self._cancel_reservation(person.id)
            seat.reserved_by = person.id
        else:
            self.vacate(person, in_round)
            self._replace(number, Seat(person=person.id))

    def give_back(self, claim: Claim) -> None:
        """At once, with the cards that the seat now holds. Whoever reserved it gets another."""
        seat = self[claim.seat]
        self._cancel_reservation(claim.person)
        self.missing[claim.person] = seat.bot
        self._replace(claim.seat, Seat(person=claim.person))
        if seat.reserved_by and (others := self.ranked(seat.reserved_by)):
            self[others[0]].reserved_by = seat.reserved_by

    def vacate(
        self, person: Person, in_round: bool, *, absent: bool = False, leave_a_bot: bool = False
    ) -> None:
        """Gives up any seat or reservation. A bot finishes a round that is under way."""
        self._cancel_reservation(person.id)
        level = self.missing.pop(person.id, None) or DEFAULT_LEVEL
        number = self.seat_of(person.id)
        if number is None:
            if claim := self.claim_of(person.id):
                claim.intact &= absent
            return
        person.former_seat = number
        self.claims.append(Claim(person.id, number, intact=absent))
        for claim in [each for each in self.claims if each.seat == number][:-REMEMBERED_CLAIMS]:
            self.claims.remove(claim)
        if leave_a_bot and self.bots < MAX_BOTS:
            self._replace(number, Seat(bot=level))
        elif in_round:
            self._replace(number, Seat(bot=level, leaving=True, stand_in=True))
        else:
            self._replace(number, Seat())

    def add_bot(self, number: int, level: Level | None) -> None:
        """Fills a free seat, or keeps a bot that was about to leave."""
        seat = self[number]
        if not (seat.free or seat.leaving):
            raise Refusal("seat_taken", "That seat is not free.")
        if (seat.free or seat.stand_in) and self.bots >= MAX_BOTS:
            raise Refusal("too_many_bots", "A table has at most three bots.")
        seat.bot = level or seat.bot or DEFAULT_LEVEL
        seat.leaving = seat.stand_in = False

    def set_bot(self, number: int, level: Level) -> None:
        self._bot_seat(number).bot = level

    def remove_bot(self, number: int, in_round: bool) -> None:
        seat = self._bot_seat(number)
        if in_round:
            seat.leaving = True
        else:
            self._replace(number, Seat())

    def settle(self) -> None:
        for number, seat in enumerate(self.seats, 1):
            seat.autoplay = False
            if seat.reserved_by or seat.leaving:
                self._replace(number, Seat(person=seat.reserved_by))

    def _cancel_reservation(self, person: str) -> None:
        if reserved := self.reservation_of(person):
            self[reserved].reserved_by = None

    def _bot_seat(self, number: int) -> Seat:
        if self[number].bot is None:
            raise Refusal("no_bot", "No bot plays that seat.")
        return self[number]

    def _replace(self, number: int, seat: Seat) -> None:
        seat.decision_seq = self[number].decision_seq
        self.seats[number - 1] = seat
        if seat.person:
            self.claims = [claim for claim in self.claims if claim.person != seat.person]
            for claim in self.claims:
                claim.intact &= claim.seat != number

"""Who plays each seat, now and in the next round.

Between rounds a change takes effect at once. During a round the cards stay where they are, so
a change is noted (a reservation, a bot that is leaving) and `settle` applies it at the result.
"""

from msgspec import Struct, field

from engine.cards import SEATS, Level
from engine.refusal import Refusal
from engine.room.state import Person, Seat

MAX_BOTS = 3
DEFAULT_LEVEL: Level = "medium"
BOT_NAMES = ("Arara", "Capivara", "Sabiá", "Tatu")


class Seating(Struct):
    seats: list[Seat] = field(default_factory=lambda: [Seat() for _ in SEATS])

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

    def sit(self, person: Person, number: int, in_round: bool) -> None:
        seat = self[number]
        if person.id in (seat.person, seat.reserved_by):
            return
        if in_round and self.seat_of(person.id):
            raise Refusal("wrong_phase", "Seats can be changed between rounds.")
        if seat.person or seat.reserved_by:
            raise Refusal("seat_taken", "Someone else has that seat.")
        self.vacate(person, in_round)
        if in_round:
            seat.reserved_by = person.id
        else:
            self._replace(number, Seat(person=person.id))

    def reserve_for(self, person: Person) -> None:
        """Picks an entrant's seat: their former one, then one about to be free, then the lowest."""
        available = [n for n in SEATS if self[n].bot and not self[n].reserved_by]
        if available:
            best = min(available, key=lambda n: (n != person.former_seat, not self[n].leaving))
            self[best].reserved_by = person.id

    def vacate(self, person: Person, in_round: bool, *, leave_a_bot: bool = False) -> None:
        """Gives up any seat or reservation. A bot finishes a round that is under way."""
        if reserved := self.reservation_of(person.id):
            self[reserved].reserved_by = None
        number = self.seat_of(person.id)
        if number is None:
            return
        person.former_seat = number
        if leave_a_bot and self.bots < MAX_BOTS:
            self._replace(number, Seat(bot=DEFAULT_LEVEL))
        elif in_round:
            self._replace(number, Seat(bot=DEFAULT_LEVEL, leaving=True, stand_in=True))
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

    def _bot_seat(self, number: int) -> Seat:
        if self[number].bot is None:
            raise Refusal("no_bot", "No bot plays that seat.")
        return self[number]

    def _replace(self, number: int, seat: Seat) -> None:
        seat.decision_seq = self[number].decision_seq
        self.seats[number - 1] = seat

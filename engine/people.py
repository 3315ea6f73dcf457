"""Who belongs to a room, and which of them hosts it."""

from collections.abc import Iterator
from hmac import compare_digest

from msgspec import Struct, field

from engine.refusal import Refusal
from engine.state import Person, Transfer

CREATOR = "p1"
# Every move saves these lists, so they are bounded. The oldest entries are forgotten first.
REMEMBERED_AFTER_GOING = 32
REMEMBERED_REMOVALS = 256
REMEMBERED_DEVICES = 6
TRANSFER_MS = 300_000


class People(Struct):
    by_id: dict[str, Person]
    """In order of entry."""
    host: str | None = CREATOR
    creator_may_reclaim: bool = True
    """False once the creator has left on purpose or been removed."""
    removed: list[str] = field(default_factory=list)
    """Credentials that are refused."""
    ever: int = 1
    transfers: list[Transfer] = field(default_factory=list)
    """At most one a person."""

    @classmethod
    def created_by(cls, credential: str) -> "People":
        return cls({CREATOR: Person(CREATOR, credential)})

    def here(self) -> Iterator[Person]:
        return (person for person in self.by_id.values() if person.status == "here")

    def present(self, person_id: str) -> Person:
        """A command may already be on its way when its sender leaves or is removed."""
        person = self.by_id.get(person_id)
        if person is None or person.status != "here":
            raise Refusal("no_person", "You are no longer in this room.")
        return person

    def find(self, credential: str) -> Person | None:
        for person in self.by_id.values():
            if any(_same(own, credential) for own in person.credentials):
                return person
        return None

    def offer_transfer(self, person: Person, secret: str) -> None:
        self._withdraw_transfer(person)
        self.transfers.append(Transfer(person.id, secret, TRANSFER_MS))

    def offering(self, secret: str) -> Person | None:
        offers = (t for t in self.transfers if t.left_ms and _same(t.secret, secret))
        return next((self.by_id[transfer.person] for transfer in offers), None)

    def complete_transfer(self, person: Person, credential: str) -> None:
        self._withdraw_transfer(person)
        person.devices = [*person.devices, credential][-REMEMBERED_DEVICES:]

    def forget_lapsed_transfers(self) -> None:
        if self.transfers:
            self.transfers = [transfer for transfer in self.transfers if transfer.left_ms]

    def was_removed(self, credential: str) -> bool:
        return any(_same(removed, credential) for removed in self.removed)

    def creator_credentials(self) -> list[str]:
        creator = self.by_id[CREATOR]
        return [] if self.was_removed(creator.credential) else creator.credentials

    def add(self, credential: str) -> Person:
        gone = [p for p in self.by_id.values() if p.status != "here" and p.id != CREATOR]
        for person in gone[:-REMEMBERED_AFTER_GOING]:
            if person.id != self.host:
                del self.by_id[person.id]
                self._withdraw_transfer(person)
        self.ever += 1
        person = self.by_id[f"p{self.ever}"] = Person(f"p{self.ever}", credential)
        return person

    def admit(self, person: Person, name: str) -> None:
        person.name, person.status = name, "here"
        self.by_id[person.id] = self.by_id.pop(person.id)

    def see_off(self, person: Person, *, for_good: bool) -> None:
        person.status = "left"
        self._withdraw_transfer(person)
        if self.host == person.id:
            self.host = None
        if person.id == CREATOR:
            self.creator_may_reclaim = False
        if for_good:
            self.removed = [*self.removed, *person.credentials][-REMEMBERED_REMOVALS:]

    def _withdraw_transfer(self, person: Person) -> None:
        self.transfers = [transfer for transfer in self.transfers if transfer.person != person.id]


def _same(credential: str, other: str) -> bool:
    # As bytes, because `compare_digest` raises on text that is not ASCII.
    return compare_digest(credential.encode(), other.encode())

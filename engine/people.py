"""Who belongs to a room, and which of them hosts it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hmac import compare_digest

from engine.state import Person

CREATOR = "p1"
# Every move saves these lists, so they are bounded. The oldest entries are forgotten first.
REMEMBERED_AFTER_GOING = 32
REMEMBERED_REMOVALS = 256


@dataclass(slots=True)
class People:
    by_id: dict[str, Person]
    """In order of entry."""
    host: str | None = CREATOR
    creator_may_reclaim: bool = True
    """False once the creator has left on purpose or been removed."""
    removed: list[str] = field(default_factory=list)
    """Credentials that are refused."""
    ever: int = 1

    @classmethod
    def created_by(cls, credential: str) -> "People":
        return cls({CREATOR: Person(CREATOR, credential)})

    def here(self) -> Iterator[Person]:
        return (person for person in self.by_id.values() if person.status == "here")

    def find(self, credential: str) -> Person | None:
        return next((p for p in self.by_id.values() if _same(p.credential, credential)), None)

    def was_removed(self, credential: str) -> bool:
        return any(_same(removed, credential) for removed in self.removed)

    def add(self, credential: str) -> Person:
        gone = [p for p in self.by_id.values() if p.status != "here" and p.id != CREATOR]
        for person in gone[:-REMEMBERED_AFTER_GOING]:
            if person.id != self.host:
                del self.by_id[person.id]
        self.ever += 1
        person = self.by_id[f"p{self.ever}"] = Person(f"p{self.ever}", credential)
        return person

    def admit(self, person: Person, name: str) -> None:
        person.name, person.status = name, "here"
        self.by_id[person.id] = self.by_id.pop(person.id)

    def see_off(self, person: Person, *, for_good: bool) -> None:
        person.status = "left"
        if self.host == person.id:
            self.host = None
        if person.id == CREATOR:
            self.creator_may_reclaim = False
        if for_good:
            self.removed = [*self.removed, person.credential][-REMEMBERED_REMOVALS:]


def _same(credential: str, other: str) -> bool:
    # As bytes, because `compare_digest` raises on text that is not ASCII.
    return compare_digest(credential.encode(), other.encode())

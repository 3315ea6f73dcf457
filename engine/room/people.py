"""Who belongs to a room. `engine.room.hosting` says what its owner and its host may do."""

from collections.abc import Container, Iterable, Iterator
from hmac import compare_digest

from msgspec import Struct, field
from msgspec.structs import replace

from engine.refusal import Refusal
from engine.room.state import Person, Player, Removal, Ticket, Transfer

CREATOR = "p1"
NO_CREATOR = ""
"""The creator's credential in a room that the server opened for strangers."""
# Every move saves these lists, so they are bounded. The oldest entries are forgotten first.
REMEMBERED_AFTER_GOING = 32
REMEMBERED_REMOVALS = 64
"""Credentials, or two for each person that the room can hold, if that is more."""
NAMED_REMOVALS = 10
"""The latest of those credentials, whose owners the host is shown and can readmit."""
REMEMBERED_DEVICES = 6
TRANSFER_MS = 300_000
RENAME_MS = 60_000
PHRASE_MS = 3_000


class People(Struct):
    by_id: dict[str, Person]
    """In order of entry."""
    host: str | None = CREATOR
    owner: str = ""
    """One who has left is the owner until there is someone to take the room."""
    creator_owns: bool = field(default=True, name="creator_may_reclaim")
    successor: str | None = field(default=None, name="caretaker")
    """These two say who the owner is to a release that has no `owner`, and last through it."""
    refused_credentials: list[str] = field(default_factory=list, name="removed")
    ever: int = 1
    transfers: list[Transfer] = field(default_factory=list)
    """At most one a person."""
    played: list[str] = field(default_factory=list)
    """Those who have been dealt cards in this match."""
    missed_rounds: dict[str, list[int]] = field(default_factory=dict)
    """By person: those of this match in which most of their moves were made for them."""
    lost_seats: list[str] = field(default_factory=list)
    """Those who have lost a seat or a reservation by absence in this match."""
    rename_ms: dict[str, int] = field(default_factory=dict)
    """How long those who have just changed their names must wait to do so again."""
    quiet_ms: dict[str, int] = field(default_factory=dict)
    """The same for phrases and nudges, by what was done."""
    nudgers: list[str] = field(default_factory=list)
    """Of the host, who has not answered, in order."""
    owner_idle: bool = field(default=False, name="creator_idle")
    """They lost the hosting to a nudge, so a tab that merely reconnects does not win it back."""
    removals: list[Removal] = field(default_factory=list, name="barred")
    """Whose the latest `refused_credentials` are, and all those that an operator removed."""
    promised_ms: dict[str, int] = field(default_factory=dict)
    """By credential: how much longer a place is kept for a stranger (`engine.room.places`)."""
    imposed_names: dict[str, str] = field(default_factory=dict)
    """By person: what an operator has called them, for as long as the room lasts."""

    @classmethod
    def created_by(cls, credential: str) -> "People":
        if credential == NO_CREATOR:
            nobody = Person(CREATOR, credential, status="left")
            return cls({CREATOR: nobody}, host=None, owner=CREATOR, creator_owns=False)
        return cls({CREATOR: Person(CREATOR, credential)}, owner=CREATOR)

    def here(self) -> Iterator[Person]:
        return (person for person in self.by_id.values() if person.status == "here")

    def present(self, person_id: str) -> Person:
        """A command may already be on its way when its sender leaves or is removed."""
        person = self.by_id.get(person_id)
        if person is None or person.status != "here":
            raise Refusal("no_person", "You are no longer in this room.")
        return person

    def another(self, asker: Person, person_id: str) -> Person:
        person = self.by_id.get(person_id)
        if person is None or person is asker or person.status != "here":
            raise Refusal("no_person", "No other person in the room has that id.")
        return person

    def find(self, credential: str) -> Person | None:
        for person in self.by_id.values():
            if any(_same(own, credential) for own in person.credentials):
                return person
        return None

    def offer_transfer(self, person: Person, secret: str, ticket: Ticket | None = None) -> None:
        self._withdraw_transfer(person)
        self.transfers.append(Transfer(person.id, secret, TRANSFER_MS, ticket))

    def transfer_of(self, secret: str) -> Transfer | None:
        return next((t for t in self.transfers if t.left_ms and _same(t.secret, secret)), None)

    def offering(self, secret: str) -> Person | None:
        transfer = self.transfer_of(secret)
        return self.by_id[transfer.person] if transfer else None

    def expecting(self, credential: str) -> Person | None:
        """The person whose transfer has a ticket for this credential."""
        for transfer in self.transfers:
            if (
                transfer.left_ms
                and transfer.ticket
                and _same(transfer.ticket.credential, credential)
            ):
                return self.by_id[transfer.person]
        return None

    def complete_transfer(self, person: Person, credential: str) -> None:
        self._withdraw_transfer(person)
        person.devices = [*person.devices, credential][-REMEMBERED_DEVICES:]

    def forget_lapsed_transfers(self) -> None:
        if self.transfers:
            self.transfers = [transfer for transfer in self.transfers if transfer.left_ms]

    def was_removed(self, credential: str) -> bool:
        return any(_same(removed, credential) for removed in self.refused_credentials)

    @property
    def ownerless(self) -> bool:
        return self.by_id[self.owner].status == "left"

    def make_owner(self, person_id: str) -> None:
        self.owner, self.owner_idle, self.creator_owns = person_id, False, person_id == CREATOR
        self.successor = None if self.creator_owns else person_id

    def owner_credentials(self) -> list[str]:
        owner = self.by_id[self.owner]
        gone = owner.credential == NO_CREATOR or self.was_removed(owner.credential)
        return [] if gone else owner.credentials

    def has_a_role(self, person: Person) -> bool:
        """Such a person is never forgotten."""
        return person.id in (CREATOR, self.owner, self.host)

    def is_a_player(self, person: Person) -> bool:
        return person.id in self.played and person.status != "left"

    def always_has_space(self, person: Person) -> bool:
        return person.id in (self.owner, self.host, *self.lost_seats)

    def passes_a_lock(self, person: Person) -> bool:
        expected = person.status == "invited"
        return expected or self.is_a_player(person) or self.always_has_space(person)

    def add(self, credential: str, claimants: Container[str]) -> Person:
        gone = [p for p in self.by_id.values() if p.status != "here" and p.id != CREATOR]
        for person in gone[:-REMEMBERED_AFTER_GOING]:
            awaited = person.status == "absent" and person.id in (*self.played, *self.lost_seats)
            if not (awaited or self.has_a_role(person) or person.id in claimants):
                self.forget(person)
        self.ever += 1
        person = self.by_id[f"p{self.ever}"] = Person(f"p{self.ever}", credential)
        return person

    def forget(self, person: Person) -> None:
        del self.by_id[person.id]
        self._withdraw_transfer(person)
        self.rename_ms.pop(person.id, None)
        self.missed_rounds.pop(person.id, None)
        self.quiet_ms = {
            deed: ms for deed, ms in self.quiet_ms.items() if person.id not in deed.split()
        }
        self.nudgers = [each for each in self.nudgers if each != person.id]
        self.lost_seats = [each for each in self.lost_seats if each != person.id]

    def admit(self, person: Person, name: str) -> None:
        person.name, person.status = self.imposed_names.get(person.id, name), "here"
        self.by_id[person.id] = self.by_id.pop(person.id)

    def rename(self, person: Person, name: str) -> None:
        if person.id in self.imposed_names:
            raise Refusal("not_allowed", "The server's operator has chosen your name here.")
        if person.id in self.rename_ms:
            raise Refusal("rate_limited", "A name can be changed once a minute.")
        person.name, self.rename_ms[person.id] = name, RENAME_MS

    def impose_name(self, person: Person, name: str) -> None:
        person.name = name
        imposed = [*self.imposed_names.items(), (person.id, name)]
        self.imposed_names = dict(imposed[-REMEMBERED_AFTER_GOING:])
        self.removals = [
            replace(each, name=name) if each.id == person.id and each.name else each
            for each in self.removals
        ]

    def impose_names(self, players: Iterable[Player]) -> None:
        for player in players:
            player.name = self.imposed_names.get(player.person or "", player.name)

    def space_out(self, deed: str, ms: int) -> None:
        if deed in self.quiet_ms:
            raise Refusal("rate_limited", "That was done a moment ago.")
        self.quiet_ms[deed] = ms

    def note_lost_seat(self, person: Person) -> None:
        others = [each for each in self.lost_seats if each != person.id]
        self.lost_seats = [*others, person.id][-REMEMBERED_AFTER_GOING:]

    def see_off(self, person: Person) -> None:
        person.status = "left"
        self.lost_seats = [each for each in self.lost_seats if each != person.id]
        self._withdraw_transfer(person)
        if self.host == person.id:
            self.host = None
        self.nudgers = [each for each in self.nudgers if each != person.id and self.host]
        if person.id == CREATOR:
            self.creator_owns = False

    def remove(self, person: Person, seat: int | None, max_people: int, by_operator: bool) -> None:
        """Refuses their tokens. An operator's removals are counted apart from the hosts', so
        that no host can push one out."""
        most = max(REMEMBERED_REMOVALS, 2 * max_people)
        name = "" if by_operator else person.name
        removals = [each for each in self.removals if each.id != person.id]
        removals.append(Removal(person.id, name, person.credentials, by_operator, seat))
        expelled = [c for each in removals if each.by_operator for c in each.credentials]
        by_hosts = [
            c for c in (*self.refused_credentials, *person.credentials) if c not in expelled
        ]
        self.refused_credentials = expelled[-most:] + by_hosts[-most:]
        named = {*expelled[-most:], *by_hosts[-NAMED_REMOVALS:]}
        self.removals = [each for each in removals if each.credentials[-1] in named]
        unnamed = {each.id for each in removals if each not in self.removals}
        for gone in [p for p in self.by_id.values() if p.id in unnamed and p.status == "left"]:
            if not self.has_a_role(gone):
                self.forget(gone)

    def removed_by_hosts(self) -> list[Removal]:
        return [each for each in self.removals if not each.by_operator]

    def was_expelled(self, credential: str) -> bool:
        return any(each.by_operator and credential in each.credentials for each in self.removals)

    def readmit(self, person_id: str) -> Person:
        """They are expected, under their old id, so that not even a lock stops them."""
        removal = next((each for each in self.removed_by_hosts() if each.id == person_id), None)
        if removal is None:
            raise Refusal("no_person", "Nobody with that id was removed.")
        self.removals.remove(removal)
        self.refused_credentials = [
            each for each in self.refused_credentials if each not in removal.credentials
        ]
        first, *devices = removal.credentials
        anew = Person(removal.id, first, removal.name, devices=devices)
        person = self.by_id.setdefault(removal.id, anew)
        person.status = "invited"
        return person

    def readmitted(self) -> list[str]:
        """The latest of them who have yet to come back."""
        waited = [p.id for p in self.by_id.values() if p.status == "invited" and p.name]
        return waited[-NAMED_REMOVALS:]

    def _withdraw_transfer(self, person: Person) -> None:
        self.transfers = [transfer for transfer in self.transfers if transfer.person != person.id]


def _same(credential: str, other: str) -> bool:
    # As bytes, because `compare_digest` raises on text that is not ASCII.
    return compare_digest(credential.encode(), other.encode())

"""Fills in what an earlier release left out of a room or a round, where a default cannot.

Nothing past `engine.saving` can tell which release stored a room.
"""

from msgspec.structs import replace

from engine.cards import SEATS
from engine.room import play
from engine.room.people import CREATOR, People
from engine.room.room import Room
from engine.room.state import Claim, FinishedRound, Player, Removal, short_id


def bring_up_to_date(room: Room) -> None:
    if not room.people.removals:
        _name_the_removed(room.people)
    if room.match.round and not room.players:
        _work_out_who_played(room)
    if not room.people.owner:
        _work_out_the_owner(room.people)
        _work_out_the_claims(room)
    for person in room.people.by_id.values():
        person.recent_ids = list(map(short_id, person.recent_ids))


def round_brought_up_to_date(finished: FinishedRound) -> FinishedRound:
    """It may have been stored with no names, and with only those who sat at its last trick."""
    unnamed = [Player(None, person) for person in finished.seated_at_end]
    return replace(finished, players=finished.players or unnamed)


def _name_the_removed(people: People) -> None:
    """Only their credentials were stored."""
    people.removals = [
        Removal(person.id, person.name, person.credentials)
        for person in people.by_id.values()
        if person.credential in people.refused_credentials
    ]


def _work_out_the_owner(people: People) -> None:
    """Once the creator had left, whoever hosted had all of the creator's powers."""
    if people.creator_owns:
        people.owner, people.successor = CREATOR, None
    elif people.successor and people.successor in people.by_id:
        people.owner = people.successor
    else:
        players = [p.id for p in people.by_id.values() if people.is_a_player(p)]
        people.owner = (
            players[0] if players and people.host not in players else people.host or CREATOR
        )


def _work_out_the_claims(room: Room) -> None:
    """Only each person's former seat was stored, and not who went last."""
    people, seating = room.people, room.seating
    dealt = {(player.person, seat) for seat, player in enumerate(room.players, 1)}
    seatless = [p for p in people.by_id.values() if not seating.seat_of(p.id)]
    claims = [Claim(p.id, p.former_seat) for p in seatless if p.former_seat in SEATS]
    claims = [claim for claim in claims if claim.person in people.played]
    seating.claims = sorted(claims, key=lambda claim: (claim.person, claim.seat) in dealt)
    last = {claim.seat: claim for claim in seating.claims}
    for claim in last.values():
        lost = claim.person in people.lost_seats and people.by_id[claim.person].status == "absent"
        claim.intact = lost and not seating[claim.seat].person


def _work_out_who_played(room: Room) -> None:
    """Seats do not change hands during a round, except to a bot, but after one they may have."""
    people = room.people.by_id
    play.credit_the_seated(room)
    for person_id, own in room.own_moves.items():
        if person_id in people and room.seating[own.seat].bot:
            room.players[own.seat - 1] = Player(people[person_id].name, person_id, True)
    if not room.match.in_round:
        room.players = [Player() for _ in SEATS]
    unseated = [p.id for p in people.values() if p.former_seat and p.id not in room.people.played]
    room.people.played += unseated
    room.people.lost_seats = [each for each in unseated if people[each].status == "absent"]

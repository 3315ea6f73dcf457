"""Adds an unfinished match to the write that ends its room."""

from cluster.actor.hosted_room import HostedRoom
from cluster.store.interface import End, Keeping, Kept, Store, Tombstone
from engine.saving import saved_match, snapshot


def with_its_match(end: End, hosted: HostedRoom, store: Store, keeping: Keeping) -> End:
    room = hosted.room
    if not (keeping.seconds and keeping.most and saved_match.can_be_resumed(room)):
        return end
    rounds = [*store.rounds(end.code), *map(snapshot.dump_round, hosted.effects.finished_rounds)]
    data, worth = saved_match.dump(room, rounds), saved_match.cards_played(room)
    kept = Kept(data, worth, keeping, room.options.holder)
    remains = snapshot.remains_of(room, end.epoch, saved=True)
    assert remains is not None
    return End(end.code, end.epoch, Tombstone("expired", remains), end.moves, kept)

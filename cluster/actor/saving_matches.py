"""Adds an unfinished match to the write that ends its room."""

from cluster.actor.hosted_room import HostedRoom
from cluster.store.interface import End, MatchToSave, Retention, Store, Tombstone
from engine.saving import saved_match, snapshot


def with_its_match(end: End, hosted: HostedRoom, store: Store, retention: Retention) -> End:
    room = hosted.room
    if not (retention.seconds and retention.most and saved_match.can_be_resumed(room)):
        return end
    rounds = [*store.rounds(end.code), *map(snapshot.dump_round, hosted.effects.finished_rounds)]
    data, worth = saved_match.dump(room, rounds), saved_match.cards_played(room)
    match = MatchToSave(data, worth, retention, room.options.holder)
    expired = snapshot.dump_expired(room, end.epoch, saved=True)
    assert expired is not None
    return End(end.code, end.epoch, Tombstone("expired", expired), end.moves, match)

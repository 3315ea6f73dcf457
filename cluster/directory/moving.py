"""Moves rooms that share an actor to actors of their own, as spares come."""

from contextlib import suppress

from cluster.directory.actor_pool import Pool
from cluster.directory.placement import ActorInfo, next_move
from cluster.protocol import calls


async def move_rooms_for_ever(pool: Pool) -> None:
    while True:
        await pool.changed()
        for crowded, spare in next_move(pool.layout):
            if await _move(pool, crowded, spare):
                break


async def _move(pool: Pool, crowded: ActorInfo, spare: ActorInfo) -> bool:
    """The spare takes rooms over as it would orphans. So if either actor dies on the way,
    the store still names one owner, and recovery does the rest."""
    with suppress(calls.NoAnswer, TimeoutError):
        epochs = await calls.ask(crowded.address, calls.RoomsToMove(pool.config.rooms_per_actor))
        if not epochs or spare.used:
            return False
        moved: list[str] = []
        pool.take(spare, len(epochs))
        try:
            answer = await calls.ask(spare.address, calls.Adopt(epochs, moving=True))
            moved = answer or []
        finally:
            pool.release(spare, len(epochs) - len(moved))
        crowded.rooms -= len(moved)
        await calls.ask(crowded.address, calls.LetGo({code: epochs[code] for code in moved}))
        return True
    return False

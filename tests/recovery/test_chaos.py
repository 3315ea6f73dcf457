"""The chaos run, shortened."""

import random
from pathlib import Path

import pytest

from tests.recovery import chaos, saving_chaos
from tests.recovery.faults import schedule


@pytest.mark.parametrize("kills", [1, 20, 200])
def test_a_seed_gives_one_schedule_with_as_many_kills_as_asked(kills: int) -> None:
    faults = schedule(kills, random.Random(7))
    assert faults == schedule(kills, random.Random(7))
    assert sum(fault.kills for fault in faults) == kills


@pytest.mark.long
@pytest.mark.timeout(900)  # Some thirty processes start, one after another.
async def test_no_saved_move_is_lost_or_doubled_in_twenty_kills(tmp_path: Path) -> None:
    """With packed rooms. `tests/hosts` has the run with an actor a room."""
    chance = random.Random(50)
    outcome = await chaos.run(tmp_path, schedule(20, chance), chance, packing=50)
    assert sum(map(len, outcome.recoveries.values())) == 22
    assert {"mid move", "store failover", "lost writes"} < outcome.recoveries.keys()
    assert outcome.undone > 0
    assert outcome.moves >= 13 * sum(chaos.PEOPLE_AT_EACH_TABLE)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("rooms_per_actor", [1, pytest.param(50, marks=pytest.mark.long)])
async def test_kills_during_expiry_and_resuming_lose_no_match(tmp_path: Path, rooms_per_actor):
    kills = await saving_chaos.run(tmp_path, 4, random.Random(rooms_per_actor), rooms_per_actor)
    assert kills == dict.fromkeys(saving_chaos.VICTIMS, 2)

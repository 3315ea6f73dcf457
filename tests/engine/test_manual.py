"""The examples of the manual's page on the engine."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.match import Match
from engine.records import last_round_record, replay
from engine.refusal import Refusal
from tests.engine.table import SEAT_ONE_OPENS


def test_the_examples_run(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/engine.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    script = "\n".join([*examples, "import sys; assert 'ray' not in sys.modules"])
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    winner, *totals = map(int, re.findall(r"\d+", said))
    assert totals[winner - 1] == min(totals) < 100 <= max(totals)


def test_a_round_has_a_record_once_its_pass_is_over():
    match = Match(first_round=2, totals=(1, 2, 3, 20), target=50)
    round_ = match.deal(SEAT_ONE_OPENS)
    for seat in round_.awaited():
        with pytest.raises(Refusal):
            last_round_record(match)
        round_.pass_cards(seat, round_.hands[seat][:3])
    round_.play(round_.turn, "2C")
    again = replay(last_round_record(match))
    assert (again.round.log(), again.totals, again.target) == (round_.log(), match.totals, 50)

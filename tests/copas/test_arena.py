import json
import re
import shlex
import signal
import statistics
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from copas.arena.duel import Side, figures, seatings
from engine.match import Match
from engine.records import read_and_replay

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "copas", "arena"]


def arena(*args) -> subprocess.CompletedProcess:
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True)


def result(*args) -> dict:
    done = arena(*args, "--json")
    assert done.returncode == 0, done.stderr
    return {key: value for key, value in json.loads(done.stdout).items() if "_ms_" not in key}


def program(source: str) -> str:
    return "exec:" + shlex.join([sys.executable, "-c", source])


@pytest.mark.parametrize("count", [2, 6, 14])
def test_each_bot_holds_each_hand_half_of_the_time(count):
    for deal in range(3):
        tables = seatings(count, deal)
        assert len(set(tables)) == count
        assert [sum(seat) for seat in zip(*tables, strict=True)] == [count // 2] * 4


def test_the_interval_is_students_over_deals():
    deals = [[Side([4, 4], 0, 28, 0.028), Side([b, b], 1, 28, 0.056)] for b in (5, 6, 7, 8, 9)]
    assert figures(deals) == pytest.approx(
        {
            "deals": 5,
            "rounds": 5,
            "a_points": 4,
            "b_points": 7,
            "a_moons": 0,
            "b_moons": 5,
            "a_ms_per_move": 1,
            "b_ms_per_move": 2,
            "advantage": 3,
            "ci95": 2.776 * 0.5**0.5,
        },
        rel=0.005,
    )
    assert figures(deals[:1])["ci95"] is None


def test_a_bot_has_no_advantage_over_itself():
    same = result("easy", "easy", "--deals", 4, "--seatings", 14)
    assert (same["rounds"], same["advantage"], same["ci95"]) == (56, 0, 0)


def test_the_seed_fixes_the_result_whatever_the_number_of_processes():
    duel = "easy", "random", "--deals", 30
    first = result(*duel, "--seed", 7, "--processes", 1)
    assert result(*duel, "--seed", 7, "--processes", 3) == first
    assert result(*duel, "--seed", 8) != first
    assert first["advantage"] == pytest.approx(first["b_points"] - first["a_points"])
    assert first["advantage"] > first["ci95"] > 0


def test_medium_beats_easy():
    duel = result("medium", "easy", "--deals", 30)
    assert duel["advantage"] > duel["ci95"] > 0


def test_hard_plays_open_spiels_search_through_the_outside_protocol():
    rival = "exec:" + shlex.join([sys.executable, "-m", "benchmarks.ismcts"])
    done = arena("hard", rival, "--deals", 1, "--seatings", 2)
    assert done.returncode == 0, done.stderr
    assert "1 deals, 2 rounds" in done.stdout


def test_the_manuals_function_and_program_play(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "bots.md").read_text()
    function, source = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len([line for line in function.splitlines() if line]) <= 10
    (tmp_path / "my bot.py").write_text(function, encoding="utf-8-sig", newline="\r\n")
    duel = result("medium", program(source), "--deals", 8)
    assert duel["rounds"] == 48
    assert duel["advantage"] > 0
    assert result(f"{tmp_path}/my bot.py:duck", "random", "--deals", 20)["advantage"] > 0


def test_a_function_may_print_import_its_neighbour_and_draw_lots_that_the_seed_fixes(tmp_path):
    (tmp_path / "lots.py").write_text("from random import sample")
    (tmp_path / "mine.py").write_text(
        "import lots\ndef f(known):\n    print(known.trick)\n"
        "    return lots.sample(known.legal or known.hand, 1 if known.legal else 3)"
    )
    first, again = (
        result(f"{tmp_path}/mine.py:f", "easy", "--deals", 3, "--processes", n) for n in (1, 2)
    )
    assert first == again


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "there is no file"),
        (b"def f(known)\n", r"line 1.*SyntaxError"),
        (b"import numpi", r"line 1.*No module named 'numpi'"),
        ("def f(known): pass".encode("utf-16"), "Save it as UTF-8"),
        (b"def duck(known): pass", "no function f. It has: duck"),
        (b"def f(known):\n  return known.cards", r"line 2.*AttributeError.*The position"),
        (b"def f(known): return known.hand[0]", "and not a list of cards"),
        (b"def f(known):\n  while True: pass", r"gave no answer in 1 s\.\n"),
    ],
    ids=["missing", "syntax", "import", "utf-16", "unnamed", "raises", "one card", "endless"],
)
def test_a_function_that_does_not_load_or_play_gets_a_clear_error(source, said, tmp_path):
    if source:
        (tmp_path / "mine.py").write_bytes(source)
    limit = 1 if "no answer" in said else 60
    done = arena(f"{tmp_path}/mine.py:f", "medium", "--deals", 1, "--move-seconds", limit)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(said, done.stderr, re.DOTALL), done.stderr
    assert "copas/arena" not in done.stderr


@pytest.mark.parametrize(
    ("bot", "status", "said"),
    [
        ("expert", 2, "a bot is random, easy, medium, hard, FILE.py:FUNCTION or exec:COMMAND"),
        ("exec:", 2, "a bot is"),
        ("exec:'unclosed", 2, "the command cannot be read"),
        ("exec:./no-such-program", 1, "cannot be started"),
        (program("pass"), 1, "ended without answering"),
        (program("input(); print('\\x1b[2Jhello')"), 1, r'answered "\u001b[2Jhello"'),
        (program('input(); print(\'{"cards": ["ZZ"]}\')'), 1, "three different cards"),
        ("exec:sleep 600", 1, "gave no answer in 1 s"),
    ],
    ids=["unknown", "empty", "unclosed", "missing", "exits", "babbles", "illegal", "silent"],
)
def test_a_bad_bot_gets_a_clear_error(bot, status, said):
    done = arena("medium", bot, "--deals", 2, "--move-seconds", 1 if "sleep" in bot else 60)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr
    assert "Traceback" not in done.stderr


def replayed(folder: Path) -> dict[str, Match]:
    return {file.stem: read_and_replay(file.read_bytes())[0] for file in sorted(folder.iterdir())}


def points_of(side: str, rounds: dict[str, Match]) -> float:
    return statistics.fmean(
        points
        for name, match in rounds.items()
        for letter, points in zip(name.split("-")[2], match.sheet[0].points, strict=True)
        if letter == side
    )


def test_the_records_hold_every_round_and_a_second_run_replaces_none(tmp_path):
    folder = tmp_path / "new" / "folder"
    duel = result("medium", "easy", "--deals", 4, "--record", folder)
    rounds = replayed(folder)
    assert len(rounds) == duel["rounds"] == 24
    assert [points_of(side, rounds) for side in "AB"] == [duel["a_points"], duel["b_points"]]
    assert duel == result("medium", "easy", "--deals", 4)

    for place, said in ((folder, "an earlier run's records"), (next(folder.iterdir()), "exists")):
        done = arena("random", "random", "--record", place)
        assert (done.returncode, said in done.stderr) == (1, True)
    assert points_of("A", replayed(folder)) == duel["a_points"]


@pytest.mark.parametrize("count", [2, 14])
def test_whole_matches_end_with_one_winner_a_table(count, tmp_path):
    duel = result("medium", "easy", "--matches", 2, "--seatings", count, "--record", tmp_path)
    rounds = replayed(tmp_path)
    winners = [name.split("-")[2][m.winner - 1] for name, m in rounds.items() if m.winner]
    assert (duel["matches"], duel["rounds"], len(winners)) == (2, len(rounds), 2 * count)
    assert [duel["a_wins"], duel["b_wins"]] == [winners.count("A"), winners.count("B")]
    assert [points_of(side, rounds) for side in "AB"] == [duel["a_points"], duel["b_points"]]


@pytest.mark.parametrize("length", ["--deals", "--matches"])
def test_a_foul_gives_the_position_and_a_command_that_repeats_it(length):
    cheat = program(
        "import json, sys\n"
        "for line in sys.stdin:\n"
        "    asked = json.loads(line)\n"
        "    cards = asked['legal'][:1] or asked['hand'][:3]\n"
        "    foul = asked['legal'] and asked['seed'] % 300 == 0\n"
        "    print(json.dumps({'cards': cards * 2 if foul else cards}), flush=True)"
    )
    done = arena("easy", cheat, length, 50, "--seed", 5, "--seatings", 2, "--first", 3)
    assert done.returncode == 1
    told, _, command = done.stderr.partition("To repeat it:\n")
    position = json.loads(told.splitlines()[-1])
    assert (position["type"], position["seed"] % 300) == ("play", 0)
    again = arena(*shlex.split(command)[2:])
    assert (again.returncode, again.stdout, again.stderr) == (1, "", done.stderr)


def test_ctrl_c_reports_the_finished_deals_and_leaves_no_process():
    slow = program(
        "import json, sys\n"
        "for n, line in enumerate(sys.stdin):\n"
        "    if n == 600: print('stuck', file=sys.stderr, flush=True); input()\n"
        "    asked = json.loads(line)\n"
        "    print(json.dumps({'cards': asked['legal'][:1] or asked['hand'][:3]}), flush=True)"
    )
    command = [*COMMAND, "medium", slow, "--json", "--processes", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert running.stderr.readline() == b"stuck\n"
        family = psutil.Process(running.pid).children(recursive=True)
        running.send_signal(signal.SIGINT)
        try:
            output, errors = running.communicate(timeout=60)
        finally:
            running.terminate()  # Or an arena that missed the signal would hang the whole run.
    assert (running.returncode, errors) == (130, b"")
    assert 1 <= json.loads(output)["deals"] <= 3
    assert len(family) == 2
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("workers", ["0", "1"])
def test_ctrl_c_can_be_tested_in_a_scripts_background_job(workers):
    test = f"{__file__}::{test_ctrl_c_reports_the_finished_deals_and_leaves_no_process.__name__}"
    job = [sys.executable, "-m", "pytest", "-n", workers, test]
    done = subprocess.run(
        ["sh", "-c", '"$@" & wait $!', "sh", *job], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout

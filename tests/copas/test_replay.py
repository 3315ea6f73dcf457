"""`copas replay`. Each file in `records/` carries its right answer under "expect"."""

import argparse
import io
import json
import re
from pathlib import Path

import pytest

from copas import replay

RECORDS = Path(__file__).parent / "records"
MOON = RECORDS / "moon-ends-the-match-and-the-shooter-loses.json"
REFUSED = RECORDS / "first-trick-heart-refused.json"
UNFINISHED = RECORDS / "hearts-and-queen-must-lead-the-queen.json"
TEXT = MOON.read_text()


@pytest.fixture
def run(capsys):
    def run(*arguments):
        parser = argparse.ArgumentParser()
        replay.add_arguments(parser)
        status = replay.run(parser.parse_args(list(map(str, arguments))))
        return status, capsys.readouterr().out.splitlines()

    return run


@pytest.fixture
def answer_to(run, tmp_path):
    def answer_to(content: bytes | str):
        path = tmp_path / "record.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        status, [line] = run(path, "--json")
        answer = json.loads(line)
        assert status == int("error" in answer)
        return answer

    return answer_to


@pytest.mark.parametrize("path", sorted(RECORDS.iterdir()), ids=lambda path: path.stem)
def test_a_sample_gives_its_expected_answer(answer_to, path):
    answer, expected = answer_to(path.read_bytes()), json.loads(path.read_text())["expect"]
    if "error" in expected:
        assert answer["error"].pop("message")
    else:
        answer["legal"].sort()
        expected["legal"].sort()
    assert answer == expected


def each_card(change):
    return re.sub(r'"([2-9TJQKA])([CDHS])"', lambda card: f'"{change(*card.groups())}"', TEXT)


AS_SAVED = {
    "UTF-8 with a mark": TEXT.encode("utf-8-sig"),
    "two marks": ("\ufeff" + TEXT).encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 big-endian with a mark": ("\ufeff" + TEXT).encode("utf-16-be"),
    "UTF-16 without a mark": TEXT.encode("utf-16-le"),
    "UTF-32": TEXT.encode("utf-32"),
    "Windows-1252": TEXT.replace("{", '{"note": "São João",', 1).encode("cp1252"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "blank lines": f"\n\n{TEXT}\n\n",
    "lower case": each_card(lambda rank, suit: (rank + suit).lower()),
    "tens": each_card(lambda rank, suit: rank.replace("T", "10") + suit),
    "spaces": each_card(lambda rank, suit: f" {rank}\u00a0{suit} "),
    "suit symbols": each_card(lambda rank, suit: rank + "♣♦♥♠"["CDHS".index(suit)] + "\ufe0f"),
    "numbers with a point": re.sub(r"(?<=[ \[])(\d+)", r"\1.0", TEXT),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_record_is_read_as_people_save_it(answer_to, form):
    assert AS_SAVED[form] != TEXT
    assert answer_to(AS_SAVED[form]) == json.loads(TEXT)["expect"]


CAUSES = {
    "The file is empty": " \n",
    "line 3, column 1: the file ends before": '{\n"format": 1,\n',
    "the file ends before the record does": TEXT[: TEXT.index("QS") + 1],
    "a second record starts here": TEXT + TEXT,
    "a comma cannot follow the last item": '{"format": 1, "rounds": [],}',
    "straight double quotes": TEXT.replace('"', "'"),
    "JSON has no comments": "// our match\n" + TEXT,
    "Markdown fence": f"```json\n{TEXT}```",
    'expecting value, found "PK': b"PK\x03\x04\xff\xfe",
    "too many levels": "[" * 100_000,
    "levels or digits": "9" * 100_000,
    "expected a JSON object, found a list": f"[{TEXT}]",
    '"rounds" is given twice': TEXT.replace('"expect"', '"rounds": [], "expect"'),
    '"format": this field is missing': "{}",
    "reads format 1, found 2": TEXT.replace('"format": 1', '"format": 2'),
    "reads format 1, found NaN": TEXT.replace('"format": 1', '"format": NaN'),
    "reads format 1, found true": TEXT.replace('"format": 1', '"format": true'),
    'a number without quotes, found "90"': TEXT.replace("[90, 74", '["90", 74'),
    '"start_totals": expected 4 entries, found 3': TEXT.replace("[90, 74", "[74"),
    'Round 3, "hands" of seat 1: "QX" is not a card': TEXT.replace("QS", "QX", 1),
    'Round 3, "hands" of seat 1: expected 13 entries, found 12': TEXT.replace('"QS", ', "", 1),
    "Round 3: the hands repeat KS and lack QS": TEXT.replace("QS", "KS", 1),
    'Round 3, play 2: "1D" is not a card': TEXT.replace('"2C", "JD"', '"2C", "1D"'),
    'Round 3, "plays": this field is missing': TEXT.replace('"plays"', '"play"'),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_file_that_is_no_record_is_refused_with_the_cause(answer_to, cause):
    error = answer_to(CAUSES[cause])["error"]
    assert error["code"] == "bad_record"
    assert cause in error["message"]


def test_there_is_one_line_a_file_in_order_and_any_refusal_gives_status_one(run, tmp_path):
    status, lines = run("--json", MOON, tmp_path / "missing.json", tmp_path, REFUSED, UNFINISHED)
    moon, missing, folder, refused, unfinished = map(json.loads, lines)
    assert (status, moon["winner"], unfinished["turn"]) == (1, 3, 4)
    assert "No such file" in missing["error"]["message"]
    assert (folder["error"]["code"], refused["error"]["code"]) == ("bad_record", "illegal_play")


def test_the_earliest_wrong_round_is_the_one_reported(answer_to):
    record = json.loads(REFUSED.read_text())
    record["rounds"] += [{"hands": "none"}] * 1000
    error = answer_to(json.dumps(record))["error"]
    assert (error["code"], error["round"], error["play"]) == ("illegal_play", 4, 4)


def test_a_huge_file_is_refused(answer_to):
    assert "over 16 MiB" in answer_to(TEXT + " " * replay.LARGEST_FILE)["error"]["message"]


def test_a_dash_reads_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert json.loads(run("-", "--json")[1][0])["winner"] == 3


def test_the_default_output_is_a_score_sheet(run):
    assert run(MOON) == (
        0,
        [
            str(MOON),
            "             Seat 1  Seat 2  Seat 3  Seat 4",
            "  Before         90      74      20      60",
            "  Round 3         0      26      26      26  seat 1 shot the moon",
            "  Total          90     100      46      86",
            "  Seat 3 wins.",
        ],
    )


@pytest.mark.parametrize(
    ("path", "ending"),
    [
        (UNFINISHED, "Round 4 is unfinished. Seat 4 may play: QS"),
        (RECORDS / "tie-for-lowest-plays-on.json", "No winner yet: round 2 comes next."),
        (REFUSED, "Refused (illegal_play). Round 4, play 4: seat 4 cannot play 2H. Point cards"),
    ],
)
def test_the_default_output_ends_with_how_the_record_ends(run, path, ending):
    assert run(path)[1][-1].startswith("  " + ending)


def test_neither_a_files_name_nor_its_text_reaches_the_terminal_raw(run, tmp_path):
    path = tmp_path / "\x1b[2J\udcff.json"
    path.write_text(TEXT.replace("QS", r"\u001b[2J\ud800", 1))
    status, lines = run(path)
    assert (status, len(lines)) == (1, 2)
    assert all(line.isprintable() for line in lines)


def named(folder: Path, *names: str, **fields) -> Path:
    record = json.loads(TEXT) | fields
    record["rounds"][0]["players"] = list(names) or None
    (path := folder / f"{len(list(folder.iterdir()))}.json").write_text(json.dumps(record))
    return path


def test_the_players_are_named_and_several_records_are_added_up_by_name(run, tmp_path):
    first = named(tmp_path, "Ana", "Bia", "Jo\u00e3o", "\x1b[2JDavi")
    second = named(
        tmp_path, names=["Joa\u0303o", "Ana", " Bia ", 7]
    )  # As an earlier page saved it.
    status, lines = run(first, second, REFUSED)
    assert status == 1
    assert lines[1].split() == ["Ana", "Bia", "João", "[2JDavi"]
    assert (lines[3].endswith("Ana shot the moon"), lines[5]) == (True, "  João wins.")
    standings = [line.split() for line in lines[lines.index("By name") + 2 :]]
    assert standings == [
        ["Ana", "2", "0", "2", "26", "13.0", "1"],
        ["João", "2", "1", "2", "26", "13.0", "1"],
        ["Bia", "2", "1", "2", "52", "26.0", "0"],
        ["[2JDavi", "1", "0", "1", "26", "26.0", "0"],
    ]
    _, [one, _] = run(first, second, "--json")
    assert json.loads(one)["by_name"]["João"]["wins"] == 1

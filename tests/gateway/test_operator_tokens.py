"""The file of operator tokens, as people save it."""

import os
from pathlib import Path

import pytest

from gateway.operator_tokens import BadTokenFile, TokenFile, token_from_variables
from gateway.tokens import is_bearer_of


@pytest.mark.parametrize(
    "data",
    [b"one\ntwo", b"\xef\xbb\xbfone\r\ntwo\r\n", b"\n  one \n\n# until May\ntwo\t\n#three\n"],
)
def test_each_line_is_a_token(tmp_path: Path, data: bytes):
    (tmp_path / "tokens").write_bytes(data)
    file = TokenFile(tmp_path / "tokens")
    offers = ["one", "two", "", "# until May", "#three", "three", "one\ntwo"]
    assert [each for each in offers if is_bearer_of(file, f"Bearer {each}")] == ["one", "two"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text(" \n# none\n"), "holds no token"),
        (lambda path: path.write_text("one", "utf-16"), "not UTF-8"),
        (lambda path: path.write_text("one", "utf-16-le"), "not UTF-8"),
        (lambda path: path.write_text("one\n" * 20_000), "over 64 KiB"),
        (lambda path: path.symlink_to("/dev/zero"), "not a regular file"),
        (lambda path: path.symlink_to("/"), "Is a directory"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_no_token_works_while_the_file_will_not_do(tmp_path: Path, caplog, spoil, cause: str):
    (path := tmp_path / "tokens").write_text("one")
    file = TokenFile(path)
    path.unlink()
    spoil(path)
    assert [is_bearer_of(file, "Bearer one") for _ in range(3)] == [False] * 3
    [line] = caplog.messages
    assert cause in line
    with pytest.raises(BadTokenFile, match=cause):
        TokenFile(path)

    path.unlink(missing_ok=True)
    path.write_text("two")
    assert is_bearer_of(file, "Bearer two")


def test_commands_take_the_files_first_token_before_the_variable(tmp_path: Path, monkeypatch):
    (tmp_path / "tokens").write_text("new\nold\n")
    monkeypatch.setenv("COPAS_OPERATOR_TOKEN", "old")
    monkeypatch.setenv("COPAS_OPERATOR_TOKEN_FILE", str(tmp_path / "tokens"))
    assert token_from_variables() == "new"

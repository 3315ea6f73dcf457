"""Finding the commit, against what git itself says."""

import os
import subprocess
from pathlib import Path

import pytest

from gateway.release import STAMP, commit_in


def git(folder: Path, words: str) -> str:
    env = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    command = ["git", *author, "-c", "commit.gpgsign=false", *words.split()]
    return subprocess.check_output(command, cwd=folder, env=env, text=True).strip()


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    git(tmp_path, "init")
    for number in range(2):
        git(tmp_path, f"commit --allow-empty -m {number}")
    return tmp_path


@pytest.mark.parametrize(
    ("then", "folder"),
    [
        ("status", "."),
        ("pack-refs --all", "."),
        ("checkout HEAD~", "."),
        ("worktree add -b other/branch tree HEAD~", "tree"),
    ],
)
def test_a_checkout_gives_its_head(checkout: Path, then: str, folder: str) -> None:
    git(checkout, then)
    assert commit_in(checkout / folder) == git(checkout / folder, "rev-parse HEAD")


def test_another_projects_repository_is_not_ours(checkout: Path) -> None:
    (checkout / "gateway").mkdir()
    assert commit_in(checkout / "gateway") is None
    for stamp, commit in (("", None), ("78024cd", "78024cd")):
        (checkout / STAMP).write_text(stamp)
        assert commit_in(checkout) == commit

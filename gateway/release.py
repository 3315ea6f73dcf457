"""Which release this is, and from which commit. `hatch_build.py` runs this file too."""

import re
from importlib.metadata import version
from pathlib import Path

STAMP = "gateway/commit.txt"
"""Every wheel and source distribution has it, and it is empty if the commit was not known."""


def commit_in(root: Path) -> str | None:
    """Looks in that folder alone, since a repository around it is some other project's."""
    try:
        found = (root / STAMP).read_text().strip() if (root / STAMP).exists() else _head(root)
    except (OSError, ValueError):
        return None
    return found if re.fullmatch(r"[0-9a-f]{7,64}", found) else None


def _head(root: Path) -> str:
    """Not by running git: an image's build is given these few files, and no whole repository."""
    own = shared = root / ".git"
    if own.is_file():  # A worktree or a submodule.
        own = shared = root / own.read_text().removeprefix("gitdir:").strip()
    if (own / "commondir").exists():
        shared = own / (own / "commondir").read_text().strip()
    head = (own / "HEAD").read_text().strip()
    if (branch := head.removeprefix("ref: ")) == head:
        return head
    if (shared / branch).exists():
        return (shared / branch).read_text().strip()
    packed = (line.partition(" ") for line in (shared / "packed-refs").read_text().splitlines())
    return next((commit for commit, _, name in packed if name == branch), "")


COMMIT = commit_in(Path(__file__).parents[1])
"""Read at the start, because a checkout may move on under a running server."""


def release() -> str:
    return version("copas")


def release_name(release: object, commit: object) -> str:
    """Such as `0.2.0 (78024cd)`."""
    return f"{release} ({str(commit)[:7]})" if commit else str(release)

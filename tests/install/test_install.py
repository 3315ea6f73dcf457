"""Copas installed as a newcomer would, in a new virtual environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.servers.gateway import QUICK, ROOT, Gateway
from tests.servers.tables import play_round, seat_table

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

BUILD = (sys.executable, "-m", "build", "--no-isolation")


def run(*command: str | Path, cwd: Path) -> str:
    env = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A new repository with the checkout's tracked files, so that nothing built there can help."""
    copy = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Copy", cwd=copy)
    assert not (copy / "gateway/static").exists()
    return copy


@pytest.fixture(scope="module")
def dist(source: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The source distribution, and the wheel that `build` makes from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(*BUILD, "--outdir", folder, cwd=source)
    return folder


@pytest.fixture(scope="module")
def wheel(dist: Path) -> Path:
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A new environment's folder of programs. It is shared, so dependencies are installed once."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder / "venv/bin"


def install(requirement: str | Path, programs: Path) -> None:
    run(programs / "pip", "uninstall", "--yes", "copas", cwd=programs)
    assert not (programs / "copas").exists()
    locked = ROOT / "requirements/run.txt"
    # Compiling all of Ray, NumPy and Numba would take longer than the rest of the test.
    flags = ("--no-compile", "--constraint", locked)
    run(programs / "pip", "install", *flags, requirement, cwd=programs)


async def check_that_it_serves_the_page_and_plays_a_round(programs: Path, folder: Path) -> None:
    assert shutil.which("node", path=programs) is None
    env = {"PATH": str(programs), "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    copas = [programs / "copas"]
    with Gateway(folder / "data", *QUICK, command=copas, env=env, cwd=folder) as server:
        async with server.client() as client:
            page = (await client.http.get("/")).raise_for_status().text
            assets = re.findall(r'(?:src|href)="(/[^"]*)"', page)
            assert {".js", ".css"} <= {Path(asset).suffix for asset in assets}
            for asset in assets:
                assert (await client.http.get(asset)).raise_for_status().content
            result = (await play_round(await seat_table(client, people=2))).room["result"]
            assert result
            assert sum(result["points"]) in (26, 78)


def test_the_source_distribution_builds_a_wheel_with_the_page_and_nothing_stray(
    dist: Path, wheel: Path
) -> None:
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        sources = [name.partition("/")[2] for name in sdist.getnames()]
    assert "frontend/package-lock.json" in sources
    assert not [name for name in sources if "node_modules" in name or "gateway/static" in name]

    with zipfile.ZipFile(wheel) as archive:
        files = archive.namelist()
    packages = {name.split("/")[0] for name in files if ".dist-info/" not in name}
    assert packages == {"cluster", "copas", "engine", "gateway"}
    assert {"gateway/static/index.html", "copas/py.typed"} < set(files)


def check_that_it_names_its_commit(programs: Path, source: Path) -> None:
    commit = run("git", "rev-parse", "HEAD", cwd=source)
    assert run(programs / "copas", "--version", cwd=programs).endswith(f" ({commit[:7]})\n")


async def test_a_wheel_runs_without_node(wheel: Path, source: Path, programs: Path, tmp_path: Path):
    install(wheel, programs)
    check_that_it_names_its_commit(programs, source)
    await check_that_it_serves_the_page_and_plays_a_round(programs, tmp_path)


@pytest.mark.long
async def test_an_install_from_a_git_url_runs(source: Path, programs: Path, tmp_path: Path):
    install(f"git+{source.as_uri()}", programs)
    check_that_it_names_its_commit(programs, source)
    await check_that_it_serves_the_page_and_plays_a_round(programs, tmp_path)


def test_a_build_without_node_says_what_is_missing(source: Path, tmp_path: Path) -> None:
    done = subprocess.run(
        [*BUILD, "--wheel", "--outdir", tmp_path],
        cwd=source,
        env=os.environ | {"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0
    assert "needs Node.js 20 or later" in done.stdout + done.stderr
    assert not list(tmp_path.glob("*.whl"))

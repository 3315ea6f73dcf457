"""Copas installs with no compiler wherever it says that it runs, and says so where it does not."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from uv import find_uv_bin

from tests.servers.gateway import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = [f"3.{minor}" for minor in range(9, 18)]
SUPPORTED = list(SpecifierSet(PROJECT["requires-python"]).filter(PYTHONS))


@pytest.mark.slow
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
@pytest.mark.parametrize("python", SUPPORTED)
@pytest.mark.parametrize("needs", ["run", "dev"])
def test_every_dependency_has_a_wheel(
    needs: str, python: str, processor: str, tmp_path: Path
) -> None:
    command = [find_uv_bin(), "pip", "install", "--dry-run", "--only-binary", ":all:"]
    command += ["--python", sys.executable, "--target", str(tmp_path)]
    command += ["--python-version", python, "--python-platform", f"{processor}-manylinux_2_28"]
    command += ["-r", "pyproject.toml", "-r", f"requirements/{needs}.txt"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("python", PYTHONS)
def test_make_takes_the_pythons_that_the_package_does_and_names_them_to_any_other(
    python: str, tmp_path: Path
) -> None:
    # It runs `-c PROGRAM` as that version would, and only pretends to run `-m venv`.
    pretender = tmp_path / "python.py"
    pretender.write_text(
        f"import sys\nsys.version_info = ({python.replace('.', ', ')}, 1, 'final', 0)\n"
        "exec(sys.argv[2]) if sys.argv[1] == '-c' else print('Installing.')"
    )
    shutil.copy(ROOT / "Makefile", tmp_path)
    command = ["make", ".venv/bin/pip", f"PYTHON={sys.executable} {pretender}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if python in SUPPORTED:
        assert (done.returncode, "Installing." in done.stdout) == (0, True)
    else:
        assert (done.returncode, "Installing." in done.stdout) == (2, False)
        assert f"needs Python {SUPPORTED[0]} to {SUPPORTED[-1]}" in done.stdout


@pytest.mark.parametrize("library", ["llvmlite", "numba", "ray"])
def test_a_library_whose_insides_we_use_is_capped(library: str) -> None:
    allowed = {need.name: need.specifier for need in map(Requirement, PROJECT["dependencies"])}
    assert "<" in {bound.operator for bound in allowed[library]}

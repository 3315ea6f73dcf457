"""Adds what a package needs beyond its sources: its commit, and in a wheel, the built page."""

import os
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_NODE = (
    "Building Copas from source builds its web page, which needs Node.js 20 or later with npm on "
    "PATH. Install Node.js and try again, or install a built wheel, which needs no Node.js."
)


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # A checkout has its repository, and make rebuilds its page.
        if self.target_name == "wheel":
            self._build_page()
        release = runpy.run_path(str(Path(self.root, "gateway/release.py")))
        # Outside the sources, where it would outlast the commit. It is deleted with this object.
        self._scratch = tempfile.TemporaryDirectory()
        stamp = Path(self._scratch.name, "commit.txt")
        stamp.write_text(release["COMMIT"] or os.environ.get("COPAS_COMMIT", ""))
        stamp.chmod(0o644)
        build_data["force_include"][str(stamp)] = release["STAMP"]

    def _build_page(self) -> None:
        npm = shutil.which("npm")
        if npm is None or shutil.which("node") is None:
            raise SystemExit(NO_NODE)
        frontend = Path(self.root, "frontend")
        subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=frontend, check=True)
        subprocess.run([npm, "run", "build"], cwd=frontend, check=True)

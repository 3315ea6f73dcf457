"""The images that the nodes are given, as archives."""

import os
import subprocess
from pathlib import Path

from tests.deploy.image import Builder, builder
from tests.deploy.tools import ROOT, program

RELEASED = "aa6eb8b"
PRESENT = "0.2.0"
# A line that is added to a file of the present code.
BUGS = {
    "forgetful": ("cluster/actor/life.py", "_skip_past_any_shown = None"),
    "closed": ("gateway/http/room_routes.py", "create_rooms = None"),
}
KUBERAY_OPERATOR = os.environ.get("COPAS_TEST_KUBERAY_OPERATOR")


def build(folder: Path) -> list[Path]:
    """It leaves the last release's sources in `folder/released`."""
    (released := folder / "released").mkdir()
    archive = subprocess.run(
        ["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=released, check=True)
    with builder(folder / "builder") as images:
        present = images.copas(PRESENT)
        names = [present, images.copas(RELEASED, released), images.valkey(), *_add_ons(images)]
        names += [_with_bug(images, present, tag, folder) for tag in BUGS]
        return [images.save(name, folder) for name in names]


def _add_ons(images: Builder) -> list[str]:
    programs = {
        f"/usr/bin/{name}": program(name) for name in ("coredns", "metrics-server", "traefik")
    }
    return [
        images.make("pause:1", {}, ['--entrypoint=["sleep", "infinity"]'], base=images.base),
        images.make("add-ons:1", programs, base=images.base),
        images.make("kuberay:1", {"/manager": Path(KUBERAY_OPERATOR)}, ["--user=65532"]),
    ]


def _with_bug(images: Builder, present: str, tag: str, folder: Path) -> str:
    file, line = BUGS[tag]
    (folder / tag).write_text(f"{(ROOT / file).read_text()}\n{line}\n")
    root = images.open(present).root
    [place] = root.glob(f"opt/copas/lib/*/site-packages/{file}")
    return images.make(f"copas:{tag}", {f"/{place.relative_to(root)}": folder / tag}, base=present)

"""One installation of the chart, through `helm` and `kubectl`, and the operator's values file."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

_COMMAND_SECONDS = 60
_HELM_SECONDS = 600
# The key and what belongs to it. Comments and blank lines after its last entry are the next key's.
_CLUSTERS = re.compile(r"^clusters:.*\n(?:(?:[ \t]*(?:#.*)?\n)*(?:[ \t]+[^#\s]|- |\]).*\n)*", re.M)


class Failed(Exception):
    """Its text tells the operator what happened."""


class Release:
    def __init__(
        self, name: str, namespace: str, chart: Path, files: Sequence[Path], context: str | None
    ) -> None:
        self.name = name
        self.file = files[-1].resolve()
        self._chart = chart
        self._other_files = files[:-1]
        self._helm = ["helm", f"--namespace={namespace}"]
        self._kubectl = ["kubectl", f"--namespace={namespace}"]
        if context:
            self._helm.append(f"--kube-context={context}")
            self._kubectl.append(f"--context={context}")

    def state(self) -> str:
        """Helm's word for how the last change went, such as `deployed` or `pending-upgrade`."""
        return str(self._ask_helm("status", self.name)["info"]["status"])

    def values(self, *, defaults: bool) -> Json:
        return self._ask_helm("get", "values", self.name, f"--all={defaults}")

    def rehearse(self, clusters: list[Json]) -> tuple[Json, Json]:
        """Changes nothing. Gives the operator's values and the chart's, as Helm reads them."""
        with tempfile.TemporaryDirectory() as folder:
            rewritten, override = Path(folder, self.file.name), Path(folder, "override")
            rewritten.write_bytes(self._text_with(clusters))
            override.write_text(json.dumps({"clusters": clusters}))
            wanted = self._ask_helm(*self._upgrade(self.file, override), "--dry-run=server")
            try:
                written = self._ask_helm(*self._upgrade(rewritten), "--dry-run=server")["config"]
            except Failed:
                written = None
        if written != wanted["config"]:
            raise Failed(
                f"Cannot rewrite {self.file} safely. Make it one YAML document, with `clusters:`"
                " at the start of a line, and with no anchor in that list."
            )
        return wanted["config"], wanted["chart"]["values"]

    def apply(self, clusters: list[Json]) -> None:
        """The file changes first, so that applying it by hand at any moment does no harm."""
        draft = self.file.with_name(f".{self.file.name}.new")
        draft.touch(0o600)  # The file may hold the store's password.
        draft.write_bytes(self._text_with(clusters))
        shutil.copymode(self.file, draft)
        draft.replace(self.file)
        helm_3 = _run(["helm", "version", "--short"]).startswith("v3.")
        flags = ["--cleanup-on-fail"] + ([] if helm_3 else ["--force-conflicts"])
        _run_to_its_end([*self._helm, *self._upgrade(self.file), *flags])

    def get(self, kind: str, cluster: str) -> list[Json]:
        return self._get(kind, f"copas/cluster={cluster}")

    def store_pods(self) -> list[Json]:
        return self._get("pods", "app.kubernetes.io/component=store")

    def _get(self, kind: str, label: str) -> list[Json]:
        found = _run([*self._kubectl, "get", kind, self._selector(label), "--output=json"])
        return list(json.loads(found)["items"])

    def exec(self, pod: Json, *command: str, given: str = "", seconds: float = 0) -> str:
        start = [*self._kubectl, "exec", "--stdin", pod["metadata"]["name"], "--"]
        return _run([*start, *command], given, seconds + _COMMAND_SECONDS)

    def logs(self, cluster: str) -> str:
        flags = ("--prefix", "--tail=40", "--ignore-errors")
        return _run([*self._kubectl, "logs", self._selector(f"copas/cluster={cluster}"), *flags])

    def _selector(self, label: str) -> str:
        return f"--selector=app.kubernetes.io/instance={self.name},{label}"

    def _upgrade(self, *last_files: Path) -> list[str]:
        files = [f"--values={file}" for file in (*self._other_files, *last_files)]
        return ["upgrade", self.name, str(self._chart), *files]

    def _ask_helm(self, *arguments: str) -> Json:
        answer = _run([*self._helm, *arguments, "--output=json"], seconds=_HELM_SECONDS)
        return json.loads(answer) or {}

    def _text_with(self, clusters: list[Json]) -> bytes:
        return with_clusters(self.file.read_bytes(), clusters)


def with_clusters(content: bytes, clusters: list[Json]) -> bytes:
    """A values file with another list of clusters. Its other lines stay as they are."""
    newline = "\r\n" if b"\r\n" in content else "\n"
    text = content.decode("utf-8-sig", "surrogateescape").replace(newline, "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    block = "clusters:\n"
    for cluster in clusters:
        keys = sorted(cluster, key=lambda key: (key != "name", key != "tag"))
        block += f"  - {{ {', '.join(f'{key}: {json.dumps(cluster[key])}' for key in keys)} }}\n"
    text, found = _CLUSTERS.subn(lambda _: block, text, count=1)
    text += "" if found else block
    return text.replace("\n", newline).encode("utf-8", "surrogateescape")


def _run(command: list[str], given: str = "", seconds: float = _COMMAND_SECONDS) -> str:
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, text=True, errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"{command[0]} gave no answer in {seconds:g} s.") from None
    if done.returncode:
        raise Failed(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}.")
    return done.stdout


def _run_to_its_end(command: list[str]) -> None:
    """Even if this program is stopped: a Helm that is killed leaves the release locked."""
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        nothing = subprocess.DEVNULL
        helm = subprocess.Popen(
            command, stdin=nothing, stdout=nothing, stderr=errors, start_new_session=True
        )
        if helm.wait():
            errors.seek(0)
            raise Failed(errors.read().strip())

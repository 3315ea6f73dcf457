"""Renders the Helm chart, with no cluster."""

import json
import os
from collections.abc import Iterator
from typing import Any, TypeAlias

import yaml

from tests.deploy.tools import ROOT, run

Manifest: TypeAlias = dict[str, Any]

CHART = ROOT / "deploy" / "chart"
PACKED = ("--values", CHART / "values-packed.yaml")
ONE_NODE = ("--values", CHART / "values-one-node.yaml")
IMAGE = {"repository": "copas"}
TWO_CLUSTERS = [{"name": "blue", "tag": "1"}, {"name": "green", "tag": "2"}]
EVERYTHING = {
    "clusters": TWO_CLUSTERS,
    "ingress": {"host": "copas.example", "className": "nginx"},
    "httpRoute": {"host": "copas.example", "parentRefs": [{"name": "web", "namespace": "infra"}]},
    "backup": {"shell": True},
    "monitoring": {"enabled": True, "labels": {"release": "prometheus"}},
    "loadtest": {"enabled": True},
}


def helm(*args: Any, kubeconfig: Any = os.devnull, **values: object) -> str:
    """Never with the developer's own cluster, whatever their environment says."""
    env = {name: text for name, text in os.environ.items() if not name.startswith("HELM_")}
    given = ["--set-json", json.dumps(values)] if values else []
    return run("helm", *args, *given, env=env | {"KUBECONFIG": str(kubeconfig)})


class Rendered:
    def __init__(self, *flags: Any, release: str = "copas", **values: object) -> None:
        values["image"] = IMAGE | values.get("image", {})
        text = helm("template", release, CHART, "--namespace", "games", *flags, **values)
        self.manifests: list[Manifest] = list(filter(None, yaml.safe_load_all(text)))

    def all(self, kind: str) -> list[Manifest]:
        return [manifest for manifest in self.manifests if manifest["kind"] == kind]

    def one(self, kind: str, name: str = "copas") -> Manifest:
        [found] = [manifest for manifest in self.all(kind) if manifest["metadata"]["name"] == name]
        return found

    def pods(self) -> dict[str, Manifest]:
        """Every pod template, by a name such as `blue-worker` or `store`."""
        pods = {}
        for template in self._templates():
            labels = template["metadata"]["labels"]
            parts = labels.get("copas/cluster"), labels["app.kubernetes.io/component"]
            name = "-".join(filter(None, parts))
            if name in pods:  # The Job comes before the CronJob.
                pods[f"first-{name}"] = pods[name]
            pods[name] = template
        return pods

    def _templates(self) -> Iterator[Manifest]:
        for kind in ("Deployment", "Job", "StatefulSet"):
            yield from (manifest["spec"]["template"] for manifest in self.all(kind))
        for schedule in self.all("CronJob"):
            yield schedule["spec"]["jobTemplate"]["spec"]["template"]
        for cluster in self.all("RayCluster"):
            groups = [cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]]
            yield from (group["template"] for group in groups)


def container(pod: Manifest) -> Manifest:
    [only] = pod["spec"]["containers"]
    return only


def selects(labels: dict[str, str], pod: Manifest) -> bool:
    return labels.items() <= pod["metadata"]["labels"].items()


def mebibytes(quantity: str) -> float:
    return float(quantity[:-2]) * {"Mi": 1, "Gi": 1024}[quantity[-2:]]

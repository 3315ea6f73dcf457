"""A real kube-apiserver and etcd. By themselves they run no pod: `tests/kubernetes` adds nodes."""

import os
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

from tests.deploy.chart import Manifest
from tests.deploy.tools import program
from tests.servers.ports import free_port

_START_SECONDS = 180
_MAKE_ADMIN = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /O=system:masters/CN=admin"
    " -keyout admin.key -out admin.crt"
)
_CUSTOM_KINDS = {
    "HTTPRoute": "gateway.networking.k8s.io",
    "RayCluster": "ray.io",
    "ServiceMonitor": "monitoring.coreos.com",
    "PrometheusRule": "monitoring.coreos.com",
}


@dataclass(frozen=True)
class ApiServer:
    http: httpx.Client
    folder: Path

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    def create(self, manifest: Manifest, namespace: str = "", *, dry: bool = False) -> None:
        """Under strict validation. A warning fails too."""
        options = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry else {})
        path = collection(manifest["apiVersion"], manifest["kind"], namespace)
        answer = self.http.post(path, params=options, json=manifest)
        if answer.is_error or "warning" in answer.headers:
            raise ValueError(answer.headers.get("warning") or answer.json()["message"])

    def patch(self, path: str, changes: Manifest | list[Manifest]) -> None:
        """A list is a JSON patch, and a mapping is merged."""
        kind = "json-patch" if isinstance(changes, list) else "merge-patch"
        headers = {"Content-Type": f"application/{kind}+json"}
        self.http.patch(path, json=changes, headers=headers).raise_for_status()

    @contextmanager
    def running(self, name: str, *flags: str) -> Iterator[None]:
        """Kubernetes' own scheduler or controller manager, which listens on no port."""
        command = [program(name), f"--kubeconfig={self.kubeconfig}", *flags]
        command += ["--leader-elect=false", "--secure-port=0"]
        with (
            (self.folder / f"{name}.log").open("ab") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as process,
        ):
            try:
                yield
            finally:
                process.kill()

    def add_head_account(self, cluster: str, namespace: str) -> dict[str, str]:
        """As KubeRay does for a head's pod. Gives the variables that lead the keeper to it."""
        rbac, named = "rbac.authorization.k8s.io", {"metadata": {"name": cluster}}
        rule = {"apiGroups": ["ray.io"], "resources": ["rayclusters"], "verbs": ["get", "patch"]}
        binding = {
            "roleRef": {"apiGroup": rbac, "kind": "Role", "name": cluster},
            "subjects": [{"kind": "ServiceAccount", "name": cluster, "namespace": namespace}],
        }
        for manifest in (
            {"apiVersion": "v1", "kind": "ServiceAccount"},
            {"apiVersion": f"{rbac}/v1", "kind": "Role", "rules": [rule]},
            {"apiVersion": f"{rbac}/v1", "kind": "RoleBinding"} | binding,
        ):
            self.create(manifest | named, namespace)
        path = f"{collection('v1', 'ServiceAccount', namespace)}/{cluster}/token"
        account = self.folder / f"{namespace}-{cluster}"
        account.mkdir()
        (account / "token").write_text(self.http.post(path, json={}).json()["status"]["token"])
        (account / "ca.crt").symlink_to(self.folder / "apiserver.crt")
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT_HTTPS": str(self.http.base_url.port),
            "KEEPER_ACCOUNT": str(account),
        }

    def add_custom_kinds(self) -> None:
        """Those that the chart makes, for a server that has none of their operators."""
        for definition in _definitions():
            path = collection(definition["apiVersion"], definition["kind"])
            self.http.post(path, json=definition).raise_for_status()
        paths = [collection(f"{group}/v1", kind) for kind, group in _CUSTOM_KINDS.items()]
        while not all(self.http.get(path).is_success for path in paths):
            time.sleep(0.1)

    def add_namespace(self, name: str) -> None:
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        metadata = {"name": name, "labels": labels}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        self.create(account, name)


def collection(version: str, kind: str, namespace: str = "") -> str:
    root = "/api" if version == "v1" else "/apis"
    plurals = {"Ingress": "ingresses", "NetworkPolicy": "networkpolicies"}
    plural = plurals.get(kind, f"{kind.lower()}s")
    return f"{root}/{version}{f'/namespaces/{namespace}' if namespace else ''}/{plural}"


@contextmanager
def api_server(
    folder: Path, address: str = "127.0.0.1", flags: dict[str, object] | None = None
) -> Iterator[ApiServer]:
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    url = f"https://{address}:{free_port()}"
    subprocess.run(_MAKE_ADMIN.split(), cwd=folder, check=True, capture_output=True)
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
        "unsafe-no-fsync": "true",
    }
    kubernetes = {
        "etcd-servers": store,
        "bind-address": address,
        "advertise-address": address,
        "endpoint-reconciler-type": "none",  # Any other refuses to advertise loopback.
        "secure-port": httpx.URL(url).port,
        "cert-dir": folder,
        "client-ca-file": folder / "admin.crt",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "10.96.0.0/24",
        "service-account-issuer": url,
        "service-account-key-file": folder / "apiserver.key",
        "service-account-signing-key-file": folder / "apiserver.key",
    } | (flags or {})
    with ExitStack() as stack:
        processes = []
        for name, options in (("etcd", etcd), ("kube-apiserver", kubernetes)):
            command = [program(name), *(f"--{flag}={value}" for flag, value in options.items())]
            log = stack.enter_context((folder / f"{name}.log").open("wb"))
            processes.append(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)))
            stack.callback(processes[-1].kill)

        def wait_until(check: Callable[[], bool]) -> None:
            give_up = time.monotonic() + _START_SECONDS
            while time.monotonic() < give_up and all(p.poll() is None for p in processes):
                with suppress(httpx.TransportError):
                    if check():
                        return
                time.sleep(0.1)
            raise RuntimeError(f"The API server is not ready: see the logs in {folder}")

        wait_until((folder / "apiserver.key").exists)  # Written after the certificate.
        tls = ssl.create_default_context(cafile=folder / "apiserver.crt")
        tls.load_cert_chain(folder / "admin.crt", folder / "admin.key")
        http = httpx.Client(base_url=url, verify=tls, trust_env=False, timeout=60)
        server = ApiServer(stack.enter_context(http), folder)
        server.kubeconfig.write_text(_kubeconfig(url))
        server.kubeconfig.chmod(0o600)
        wait_until(lambda: http.get("/readyz").is_success)
        yield server


def _definitions() -> list[Manifest]:
    """The real ones among the files in COPAS_TEST_CRDS. Others accept any fields."""
    files = filter(None, os.environ.get("COPAS_TEST_CRDS", "").split(os.pathsep))
    real = [yaml.safe_load(Path(file).read_text()) for file in files]
    by_kind = {definition["spec"]["names"]["kind"]: definition for definition in real}
    return [by_kind.get(kind) or _open_definition(kind) for kind in _CUSTOM_KINDS]


def _open_definition(kind: str) -> Manifest:
    group, plural = _CUSTOM_KINDS[kind], f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def _kubeconfig(url: str) -> str:
    cluster = {"server": url, "certificate-authority": "apiserver.crt"}
    user = {"client-certificate": "admin.crt", "client-key": "admin.key"}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
    )

"""What the chart renders, held against the server that it must fit."""

import base64
import ipaddress
import json
import re
from pathlib import Path

import pytest
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)

from cluster.ray_internals.environment import ray_environment
from gateway.app import create_app
from gateway.http.page import STATIC
from gateway.settings import Settings
from tests.deploy.chart import (
    CHART,
    EVERYTHING,
    IMAGE,
    ONE_NODE,
    PACKED,
    Manifest,
    Rendered,
    container,
    helm,
    selects,
)
from tests.deploy.tools import ToolFailed

pytestmark = pytest.mark.slow

OUTSIDE_STORE = {"valkey": {"enabled": False}, "storeUrl": "rediss://:word@store.example:6380/2"}
CA_FILE = "/etc/copas/store-ca/ca.crt"
CA_URL = f"{OUTSIDE_STORE['storeUrl']}?ssl_ca_certs={CA_FILE}"
PRIVATE_CA = OUTSIDE_STORE | {"storeUrl": CA_URL, "storeCaSecret": "our-ca"}


@pytest.fixture(scope="module")
def chart() -> Rendered:
    return Rendered(**EVERYTHING)


def variables(pod: Manifest) -> dict[str, str]:
    return {item["name"]: item["value"] for item in container(pod)["env"] if "value" in item}


def secret_keys(chart: Rendered) -> set[tuple[str, str]]:
    sources = [
        item.get("valueFrom", {}).get("secretKeyRef")
        for pod in chart.pods().values()
        for item in container(pod)["env"]
    ]
    used = {(source["name"], source["key"]) for source in sources if source}
    used |= {each for pod in chart.pods().values() for each in secret_files(pod).values()}
    rays = chart.all("RayCluster")
    return used | {(ray["spec"]["authOptions"]["secretName"], "auth_token") for ray in rays}


@pytest.mark.parametrize("flags", [(), PACKED, ONE_NODE], ids=["single", "packed", "one node"])
@pytest.mark.parametrize("values", [{}, EVERYTHING, OUTSIDE_STORE], ids=["plain", "all", "outside"])
def test_helm_lint(flags: tuple, values: dict) -> None:
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, *flags, image=IMAGE, **values)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"image": {"repository": ""}}, "set image.repository"),
        ({"worker": {"min": 1}}, "'worker' not allowed"),
        ({"rooms": {"perActor": 0}}, "/rooms/perActor"),
        ({"clusters": []}, "/clusters"),
        ({"clusters": [{"name": "blue", "tag": 1.1}]}, "/clusters/0/tag"),
        ({"clusters": [{"name": "a", "tag": "1"}] * 2}, "Two clusters are named a"),
        ({"clusters": [{"name": "a" * 40, "tag": "1"}]}, "at most 40"),
        ({"workers": {"min": 11, "max": 10}}, "more workers than workers.max"),
        ({"gateways": {"min": 7}}, "more gateways than gateways.max"),
        ({"settings": {"operator-token": "each-its-own"}}, "operator-token"),
        ({"valkey": {"enabled": False}}, "a store that all pods share"),
        ({"valkey": {"enabled": False}, "storeUrl": "/data/rooms.sqlite"}, "/storeUrl"),
        ({"storeUrl": "redis://store.example"}, "a second store"),
        (OUTSIDE_STORE | {"existingSecret": "mine"}, "store-url key"),
        ({"storeCaSecret": "our-ca"}, "Valkey has no TLS"),
        ({"valkey": {"maxmemory": "600Mi"}}, "/valkey/maxmemory"),
        ({"valkey": {"maxmemory": "1gb"}}, "under the pod's memory limit"),
        ({"httpRoute": {"host": "copas.example"}}, "httpRoute.parentRefs"),
        ({"valkey": {"appendfsync": "everysec"}}, "`lossy-store: true` under"),
        ({"backup": {"enabled": False, "restoring": True}}, "set backup.enabled"),
        ({"backup": {"keep": 0}}, "/backup/keep"),
        ({"settings": {"base-path": "https://copas.example/play"}}, "/settings/base-path"),
        (OUTSIDE_STORE | {"storeCaSecret": "our-ca"}, f"ssl_ca_certs={CA_FILE}"),
        (PRIVATE_CA | {"storeUrl": CA_URL.replace("rediss", "redis")}, "start with rediss://"),
        (PRIVATE_CA | {"storeCaSecret": ""}, "set storeCaSecret"),
    ],
)
def test_values_that_cannot_work_are_refused(values: dict, reason: str) -> None:
    with pytest.raises(ToolFailed, match=re.escape(reason)):
        Rendered(**values)


def test_the_server_reads_every_setting_as_it_was_meant(monkeypatch: pytest.MonkeyPatch) -> None:
    given = {"grace-seconds": 4.5, "rooms-per-address": 1_000_000, "log-format": "text"}
    given["public-rooms"] = False
    chart = Rendered(*PACKED, settings=given, workers={"max": 1001})
    for name, value in variables(chart.pods()["blue-gateway"]).items():
        if name.startswith("COPAS_"):
            assert name.removeprefix("COPAS_").lower() in Settings.model_fields
            monkeypatch.setenv(name, value)
    settings = Settings()
    assert (settings.grace_seconds, settings.rooms_per_address) == (4.5, 1_000_000)
    assert (settings.rooms_per_actor, settings.max_rooms) == (500, 1000 * 4 * 500)
    assert (settings.cluster_name, settings.log_format) == ("blue", "text")
    assert (settings.thinkers, settings.thinker_resource) == (2, "thinker")
    assert not settings.public_rooms
    assert settings.ray_address == "copas-blue-head-svc:6379"


def test_every_node_gets_the_embedded_rays_variables(chart: Rendered, tmp_path: Path) -> None:
    embedded = ray_environment(tmp_path, loopback=False)
    wanted = {name: value for name, value in embedded.items() if name.startswith("RAY_")}
    wanted["RAY_health_check_failure_threshold"] = "10"  # A network comes between these nodes.
    for name in ("blue-head", "blue-worker", "blue-thinker", "blue-gateway"):
        assert variables(chart.pods()[name]).items() >= wanted.items()


def test_rays_autoscaler_finds_the_room_resource_on_workers_alone(chart: Rendered) -> None:
    cluster = chart.one("RayCluster", "copas-blue")
    stored = cluster | {"metadata": {"name": "copas-blue", "namespace": "games"}}
    kinds = _derive_autoscaling_config_from_ray_cr(stored)["available_node_types"]
    resource = variables(chart.pods()["blue-gateway"])["COPAS_ROOM_RESOURCE"]
    found = {
        name: (kind["resources"].get(resource), kind["min_workers"], kind["max_workers"])
        for name, kind in kinds.items()
    }
    assert found == {"headgroup": (None, 0, 0), "rooms": (20, 2, 28), "thinkers": (None, 1, 1)}
    assert [name for name, kind in kinds.items() if "thinker" in kind["resources"]] == ["thinkers"]


def test_each_head_keeps_its_control_store_and_is_waited_for_unless_it_has_no_volume() -> None:
    chart = Rendered(**EVERYTHING, valkey={"storageClass": "fast"})
    for cluster in ("blue", "green"):
        claim = chart.one("PersistentVolumeClaim", f"copas-{cluster}-head")
        assert claim["spec"]["storageClassName"] == "fast"
        assert claim["metadata"]["name"] in str(chart.pods()[f"{cluster}-head"]["spec"]["volumes"])
    for part in ("gateway", "worker", "thinker"):
        assert (
            variables(chart.pods()[f"blue-{part}"])["RAY_gcs_rpc_server_reconnect_timeout_s"]
            == "600"
        )
    without = str(Rendered(head={"storage": ""}).manifests)
    assert "RAY_gcs_storage" not in without
    assert "control-store" not in without


def test_memory_follows_from_the_sizing() -> None:
    sizing = {"nodeMiB": 400, "actorMiB": 50, "packedRoomKiB": 64, "headroomPercent": 50}
    sizing |= {"gatewayMiB": 100, "socketKiB": 32, "thinkerMiB": 200}
    chart = Rendered(
        sizing=sizing, rooms={"perActor": 160}, workers={"actors": 10}, gateways={"sockets": 3200}
    )
    wanted = {"blue-worker": "1500Mi", "blue-thinker": "1200Mi", "blue-gateway": "900Mi"}
    for name, memory in wanted.items():
        resources = container(chart.pods()[name])["resources"]
        assert resources["requests"]["memory"] == resources["limits"]["memory"] == memory


def test_valkey_waits_for_its_disk_unless_the_loss_is_accepted_or_was_there_before() -> None:
    def appendfsync(chart: Rendered) -> str:
        flags = container(chart.pods()["store"])["args"]
        return flags[flags.index("--appendfsync") + 1]

    assert appendfsync(Rendered()) == "always"
    lossy = {"valkey": {"appendfsync": "everysec"}, "backup": {"shell": True}}
    accepted = Rendered(**lossy, settings={"lossy-store": True})
    # With `--reuse-values`, the last release's default stays, and new values are left out.
    upgraded = Rendered("--is-upgrade", **lossy, monitoring={"enabled": True, "sendToken": None})
    assert appendfsync(accepted) == appendfsync(upgraded) == "everysec"
    for pod in ("blue-gateway", "restore"):
        assert variables(accepted.pods()[pod])["COPAS_LOSSY_STORE"] == "true"
        assert not variables(upgraded.pods()[pod]).get("COPAS_LOSSY_STORE")


def test_prometheus_gets_the_operator_token_only_when_asked(chart: Rendered) -> None:
    assert "authorization" not in chart.one("ServiceMonitor")["spec"]["endpoints"][0]
    asked = Rendered(monitoring={"enabled": True, "sendToken": True}, existingSecret="mine")
    [endpoint] = asked.one("ServiceMonitor")["spec"]["endpoints"]
    assert endpoint["authorization"] == {"credentials": {"name": "mine", "key": "operator-token"}}


@pytest.mark.parametrize(
    ("valkey", "maxmemory"),
    [
        ({}, 2**30 * 6 // 10),
        ({"resources": {"limits": {"memory": "2.5Gi"}}}, 1536 * 2**20),
        ({"resources": {"limits": {"memory": "2G"}}}, 1_200_000_000),
        ({"resources": {"limits": {"memory": 3_000_000_000}}}, 1_800_000_000),
        ({"resources": {"limits": None}}, 0),
        ({"maxmemory": "0"}, 0),
        ({"maxmemory": "700mb"}, "700mb"),
    ],
)
def test_valkey_is_full_before_its_pod_is(valkey: dict, maxmemory: object) -> None:
    flags = container(Rendered(valkey=valkey).pods()["store"])["args"]
    assert flags[flags.index("--maxmemory") + 1] == str(maxmemory)


def test_node_autoscalers_agree_on_which_pods_may_move(chart: Rendered) -> None:
    for name, pod in chart.pods().items():
        notes = pod["metadata"]["annotations"]
        moves = name.endswith(("gateway", "worker", "thinker"))
        assert notes["cluster-autoscaler.kubernetes.io/safe-to-evict"] == json.dumps(moves)
        assert notes.get("karpenter.sh/do-not-disrupt") == (None if moves else "true")


def test_a_sentinel_url_reaches_the_server(monkeypatch: pytest.MonkeyPatch) -> None:
    url = "redis+sentinel://:word@one.example:26379,two.example:26379/copas/1"
    stored = Rendered(**OUTSIDE_STORE | {"storeUrl": url}).one("Secret")["data"]["store-url"]
    monkeypatch.setenv("COPAS_STORE", base64.b64decode(stored).decode())
    assert Settings().store == url


def test_nothing_else_uses_the_store_or_the_volume_during_a_restore() -> None:
    chart = Rendered(**EVERYTHING | {"backup": {"restoring": True}})
    assert chart.pods().keys() == {"store", "backup", "restore"}
    assert chart.one("CronJob", "copas-backup")["spec"]["suspend"]
    assert not chart.all("Job")
    chart = Rendered()
    assert "restore" not in chart.pods()
    assert not chart.one("CronJob", "copas-backup")["spec"]["suspend"]


def test_pods_ask_only_for_secrets_that_exist() -> None:
    for values in (EVERYTHING, OUTSIDE_STORE):
        chart = Rendered(**values)
        data = chart.one("Secret")["data"]
        assert secret_keys(chart) <= {("copas", key) for key in data}
    assert base64.b64decode(data["store-url"]).decode() == OUTSIDE_STORE["storeUrl"]
    assert "store" not in chart.pods()


def test_an_existing_secret_replaces_the_generated_one() -> None:
    chart = Rendered(existingSecret="mine")
    assert not chart.all("Secret")
    keys = {"auth_token", "operator-token", "store-password"}
    assert secret_keys(chart) == {("mine", key) for key in keys}


def secret_files(pod: Manifest) -> dict[str, tuple[str, str]]:
    """The Secret and the key behind each file that is mounted from one."""
    volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
    return {
        f"{mount['mountPath']}/{item['path']}": (secret["secretName"], item["key"])
        for mount in container(pod)["volumeMounts"]
        if (secret := volumes.get(mount["name"], {}).get("secret"))
        for item in secret["items"]
    }


@pytest.mark.parametrize(
    "url", [{}, {"storeUrl": "", "existingSecret": "mine"}], ids=["in values", "in a secret"]
)
def test_a_private_ca_is_mounted_in_the_pods_that_open_the_store(chart: Rendered, url: dict):
    pods = Rendered(**EVERYTHING | PRIVATE_CA | url).pods()
    mounted = {name: secret_files(pod).get(CA_FILE) for name, pod in pods.items()}
    parts = [f"{c}-{part}" for c in ("blue", "green") for part in ("gateway", "head", "worker")]
    wanted = dict.fromkeys([*parts, "backup", "restore"], ("our-ca", "ca.crt"))
    assert mounted == dict.fromkeys(pods) | wanted
    assert not any(CA_FILE in secret_files(pod) for pod in chart.pods().values())


def test_every_pod_with_the_operator_token_has_it_in_a_file_that_can_change(chart: Rendered):
    users = {
        name: pod
        for name, pod in chart.pods().items()
        if any(item["name"].startswith("COPAS_OPERATOR_TOKEN") for item in container(pod)["env"])
    }
    assert users.keys() > {"blue-gateway", "blue-worker", "loadtest"}
    for pod in users.values():
        path = variables(pod)["COPAS_OPERATOR_TOKEN_FILE"]
        assert secret_files(pod) == {path: ("copas", "operator-token")}
        # The kubelet never updates a file that is mounted by itself.
        assert not any("subPath" in mount for mount in container(pod)["volumeMounts"])


def public_paths(chart: Rendered, kind: str) -> list[tuple[str, str]]:
    """Each path of the Ingress or the HTTPRoute, with its type."""
    rules = chart.one(kind)["spec"]["rules"]
    if kind == "Ingress":
        return [(item["path"], item["pathType"]) for item in rules[0]["http"]["paths"]]
    matches = [match["path"] for rule in rules for match in rule["matches"]]
    return [(match["value"], match["type"]) for match in matches]


def test_the_ingress_has_tls_and_no_path_that_a_strict_controller_refuses(chart: Rendered):
    tls = chart.one("Ingress")["spec"]["tls"]
    assert tls == [{"hosts": ["copas.example"], "secretName": "copas-tls"}]
    only_tls = "traefik.ingress.kubernetes.io/router.tls"
    assert chart.one("Ingress")["metadata"]["annotations"][only_tls] == "true"
    plain = Rendered(ingress={"host": "copas.example", "tls": False}).one("Ingress")
    assert only_tls not in plain["metadata"]["annotations"]
    for path, kind in public_paths(chart, "Ingress"):
        assert bool(re.fullmatch(r"[\w/-]+", path)) == (kind != "ImplementationSpecific")


@pytest.mark.parametrize("kind", ["Ingress", "HTTPRoute"])
@pytest.mark.parametrize(("given", "base"), [("", ""), ("games/copas/", "/games/copas")])
def test_the_way_in_passes_what_players_need_and_no_more(kind: str, given: str, base: str) -> None:
    rules = public_paths(Rendered(**EVERYTHING, settings={"base-path": given}), kind)

    def routed(path: str) -> bool:
        """As Traefik does, which takes all but an exact path for the first letters of others."""
        return any(
            path == rule or (how != "Exact" and path.startswith(rule)) for rule, how in rules
        )

    assert routed(base or "/")
    assert all(rule.startswith(base) for rule, _ in rules)
    files = [path for path in STATIC.rglob("*.*") if path.suffix not in (".br", ".gz", ".html")]
    files = [path for path in files if path.parent.name != "console"]  # They make up /operator.
    assert files, "build the page first"
    paths = {f"/{path.relative_to(STATIC)}" for path in files}
    paths |= {"/", "/operator", "/r/ABCDEF", "/ws/lobby", "/ws/rooms/ABCDEF"}
    paths |= create_app(Settings(), "token", lambda: None).openapi()["paths"].keys()
    inside = {path for path in paths if path.startswith("/api/operator/")}
    assert inside
    inside |= {"/healthz", "/metrics", "/operator", "/readyz"}
    assert {path for path in paths if not routed(base + path)} == inside


def test_services_select_the_right_pods(chart: Rendered) -> None:
    selected = {
        service["metadata"]["name"]: {
            name for name, pod in chart.pods().items() if selects(service["spec"]["selector"], pod)
        }
        for service in chart.all("Service")
    }
    assert selected == {
        "copas": {"blue-gateway", "green-gateway"},
        "copas-blue-gateway": {"blue-gateway"},
        "copas-green-gateway": {"green-gateway"},
        "copas-store": {"store"},
    }


def test_prometheus_finds_each_gateway_once(chart: Rendered) -> None:
    wanted = chart.one("ServiceMonitor")["spec"]["selector"]["matchLabels"]
    names = {item["metadata"]["name"] for item in chart.all("Service") if selects(wanted, item)}
    assert names == {"copas-blue-gateway", "copas-green-gateway"}


def test_the_network_policies_close_rays_and_the_stores_ports(chart: Rendered) -> None:
    pods = chart.pods()
    pods["stranger"] = {"metadata": {"labels": {}}}
    pods["another release"] = Rendered(release="other").pods()["blue-worker"]

    def may_reach(target: str, port: int) -> set[str]:
        policies = [item["spec"] for item in chart.all("NetworkPolicy")]
        applied = [p for p in policies if selects(p["podSelector"]["matchLabels"], pods[target])]
        assert applied, f"{target} is open to all"
        peers = [
            peer.get("podSelector", {}).get("matchLabels", {})
            for policy in applied
            for rule in policy["ingress"]
            if {"port": port} in rule.get("ports", [{"port": port}])
            for peer in rule["from"]
            if "ipBlock" not in peer
        ]
        return {name for name, pod in pods.items() if any(selects(peer, pod) for peer in peers)}

    blue = {"blue-gateway", "blue-head", "blue-worker"}
    green = {"green-gateway", "green-head", "green-worker"}
    ray = blue | {"blue-thinker"}
    for target in ray:
        assert may_reach(target, 6379) == may_reach(target, 10_002) == ray
    assert may_reach("store", 6379) == blue | green | {"backup", "restore"}
    assert may_reach("blue-gateway", 8000) == set(pods)


def test_load_balancers_that_are_no_pods_reach_the_gateways_port_alone(chart: Rendered) -> None:
    def open_to(chart: Rendered, address: str) -> list[object]:
        return [
            rule.get("ports")
            for policy in chart.all("NetworkPolicy")
            for rule in policy["spec"]["ingress"]
            for block in filter(None, (peer.get("ipBlock") for peer in rule["from"]))
            if ipaddress.ip_address(address) in ipaddress.ip_network(block["cidr"])
        ]

    for address in ("10.0.3.7", "172.31.0.9", "35.191.4.2", "130.211.1.5"):
        assert open_to(chart, address) == [[{"port": 8000}]]
    assert open_to(chart, "203.0.113.9") == []
    named = Rendered(networkPolicy={"gatewayPeers": [{"namespaceSelector": {}}]})
    assert open_to(named, "10.0.3.7") == []

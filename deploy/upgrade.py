#!/usr/bin/env python3
"""Moves a Helm release of Copas to another image, with no game lost, or else goes back.

It applies the chart, adds a cluster, moves the games there, plays a round, and removes the old one.
It keeps `clusters` in your last values file up to date. It is safe to stop, and to run again.

Exit status: 0 if it is done; 1 if it changed nothing or went back; 2 for wrong arguments;
3 if it needs you, and says why.
"""

import argparse
import json
import math
import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from helm_release import Failed, Json, Release

T = TypeVar("T")

HERE = Path(__file__).resolve().parent
_POLL_SECONDS = 1
_TRIES_TO_PLAY = 3
_RECONNECT_SECONDS = 6
"""Every player connects anew, and a check would take CPU from the gateway that it runs in."""


class Hopeless(Failed):
    """Waiting would not help."""


class NeedsYou(Exception):
    """The release is left in a state that this program cannot settle."""


class Cluster:
    """An entry of `clusters`, and its pods."""

    def __init__(self, release: Release, entry: Json) -> None:
        self.entry = entry
        self.name: str = entry["name"]
        self._release = release

    def __str__(self) -> str:
        return f"{self.name} ({self.entry['tag']})"

    def size(self) -> tuple[int, int]:
        """Workers and gateways, as the autoscalers want them now."""
        rays = self._release.get("rayclusters.ray.io", self.name)
        deployments = self._release.get("deployments", self.name)
        workers = sum(ray["spec"]["workerGroupSpecs"][0]["replicas"] for ray in rays)
        return workers, sum(deployment["spec"]["replicas"] for deployment in deployments)

    def check_gone(self) -> None:
        if left := self._release.get("pods,persistentvolumeclaims", self.name):
            raise Failed(f"An earlier {self.name} still has {len(left)} pod(s) or volume(s).")

    def check_started(self, values: Json) -> None:
        workers = self.entry.get("minWorkers", values["workers"]["min"])
        wanted = {
            "worker": workers,
            "thinker": values["thinkers"]["pods"],
            "gateway": self.entry.get("minGateways", values["gateways"]["min"]),
        }
        pods = self._pods()
        for component, count in wanted.items():
            # Gateways that stand by are started, and never ready.
            if (started := len(_having("started", component, pods))) < count:
                reasons = ", ".join(sorted({why for pod in pods for why in _reasons(pod)}))
                raise Failed(f"{started} of {count} {component} pod(s) have started. {reasons}")
        status = self.admin("status")
        if (joined := sum(not node["draining"] for node in status["nodes"])) < workers:
            raise Failed(f"{joined} of {workers} worker(s) have joined.")
        directory = status["directory"]
        if values["rooms"]["spareActors"] and not directory["spares"] + directory["actors"]:
            raise Failed("No room actor has started.")

    def check_rolled_out(self) -> None:
        """A new chart may replace its gateways."""
        pods = self._release.get("pods", self.name)
        serving = _having("ready", "gateway", pods)
        versions = {pod["metadata"]["labels"].get("pod-template-hash") for pod in pods} - {None}
        if serving and len(versions) > 1:
            raise Failed(f"The gateways of {self.name} are still being replaced.")

    def check_serving(self, status: Json) -> None:
        if status["active_cluster"] != self.name:
            raise Failed(f"The active cluster is {status['active_cluster']}.")
        if not _having("ready", "gateway", self._pods()):
            raise Failed("No gateway is ready.")

    def admin(self, *arguments: str) -> Json:
        return dict(json.loads(self._exec("copas", "admin", *arguments, "--json")))

    def play(self, seconds: float) -> None:
        program = (HERE / "play_a_round.py").read_text()
        self._exec("python", "-", str(seconds), given=program, seconds=seconds)

    def _exec(self, *command: str, given: str = "", seconds: float = 0) -> str:
        pods = self._pods()
        gateways = _having("ready", "gateway", pods) or _having("started", "gateway", pods)
        if not gateways:
            raise Failed(f"No gateway of {self.name} is running.")
        return self._release.exec(gateways[0], *command, given=given, seconds=seconds)

    def _pods(self) -> list[Json]:
        pods = self._release.get("pods", self.name)
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def _having(flag: str, component: str, pods: list[Json]) -> list[Json]:
    return [
        pod
        for pod in pods
        if pod["metadata"]["labels"]["app.kubernetes.io/component"] == component
        and all(each.get(flag) for each in pod["status"].get("containerStatuses") or [{}])
    ]


def _reasons(pod: Json) -> list[str]:
    """Such as Unschedulable or ImagePullBackOff."""
    status = pod["status"]
    containers = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
    notes = [each.get("state", {}).get("waiting", {}) for each in containers]
    notes += [each for each in status.get("conditions", []) if each["type"] == "PodScheduled"]
    return [note["reason"] for note in notes if "reason" in note]


def _check_moved(status: Json) -> None:
    here = sum(node["rooms"] for node in status["nodes"])
    if here < status["rooms"]:
        raise Failed(f"{status['rooms'] - here} room(s) have not moved.")


def _faults(status: Json) -> int:
    return sum(status["counters"].get(name, 0) for name in ("faults", "set_aside"))


class Upgrade:
    def __init__(self, release: Release, args: argparse.Namespace) -> None:
        self._release = release
        self._args = args
        self._aside_before: set[str] | None = None
        self._changed = ""

    def run(self) -> None:
        release = self._release
        release.state()  # A release that is not there is not waited for.
        self._wait(self._check_helm_is_idle)
        old, new = self._choose()
        if old is None:
            release.rehearse([new.entry])
            release.apply([new.entry])
            say(f"{new} runs already. To move to a new cluster all the same, add --replace.")
            return
        both = [old.entry, new.entry]
        values = self._rehearse(both)
        if len(release.values(defaults=True)["clusters"]) == 1:
            self._update(old)
        try:
            say(f"Adding {new} beside {old}.")
            release.apply(both)
            self._wait(lambda: new.check_started(values), self._args.start_timeout)
            self._move_to(new)
        except (Failed, OSError, LookupError, ValueError) as error:
            say(f"{new} failed: {error}")
            self._go_back(old, new)
            kept = f" Your changes to {self._changed} still apply." if self._changed else ""
            raise Failed(f"Went back: {old} has the games, and {new} is removed.{kept}") from None
        say(f"Removing {old}.")
        self._keep_only({key: new.entry[key] for key in new.entry if not key.startswith("min")})
        say(f"Done: {new} has the games, and {release.file} says so.")

    def _check_helm_is_idle(self) -> None:
        if (state := self._release.state()).startswith("pending"):
            raise Failed(
                f"Helm says {state}. If no Helm is at work, `helm rollback` unlocks the release."
            )

    def _choose(self) -> tuple[Cluster | None, Cluster]:
        """The cluster to leave, if any, and the one to end on. A stopped run leaves two."""
        release, tag = self._release, self._args.tag
        clusters = [Cluster(release, each) for each in release.values(defaults=True)["clusters"]]
        tagged = [cluster for cluster in clusters if cluster.entry["tag"] == tag]
        if len(clusters) == 2 and tagged:
            clusters.remove(tagged[-1])
            return clusters[0], tagged[-1]
        if len(clusters) > 1:
            names = " and ".join(map(str, clusters))
            raise Failed(f"The release has {names}. It must have one, or two with {tag} in one.")
        [old] = clusters
        if tagged and not self._args.replace:
            return None, old
        entry: Json = {"name": "blue" if old.name == "green" else "green", "tag": tag}
        values, (workers, gateways) = _merged(*release.rehearse([old.entry])), old.size()
        entry["minWorkers"] = _within(values["workers"], workers)
        entry["minGateways"] = _within(values["gateways"], gateways)
        new = Cluster(release, entry)
        self._wait(new.check_gone, self._args.start_timeout)
        return old, new

    def _rehearse(self, clusters: list[Json]) -> Json:
        given, defaults = self._release.rehearse(clusters)
        before = self._release.values(defaults=False)
        keys = (given.keys() | before.keys()) - {"clusters"}
        self._changed = ", ".join(sorted(key for key in keys if given.get(key) != before.get(key)))
        if self._changed:
            say(f"Your values also change, for both clusters: {self._changed}.")
        return _merged(given, defaults)

    def _update(self, old: Cluster) -> None:
        """By itself, because new pods could take the place of a store that is restarting."""
        say(f"Applying the chart to {old} and the store.")
        self._release.apply([old.entry])
        try:
            self._wait(self._check_store, self._args.start_timeout)
        except Failed as error:
            raise NeedsYou(f"{error} Once it is, run this again.") from None
        with suppress(Failed):  # The games are better off moved than left there.
            self._wait(old.check_rolled_out)

    def _check_store(self) -> None:
        for pod in self._release.store_pods():
            if "deletionTimestamp" in pod["metadata"] or not _having("ready", "store", [pod]):
                raise Failed(f"The store is not ready. {', '.join(_reasons(pod))}".strip())

    def _move_to(self, new: Cluster) -> None:
        faults = _faults(self._wait(lambda: new.admin("status")))
        self._aside_before = self._wait(lambda: _set_aside(new))

        def sound() -> Json:
            status = new.admin("status")
            if (more := _faults(status) - faults) > 0:
                raise Hopeless(f"Its rooms had {more} fault(s).")
            return status

        def arrived() -> None:
            new.check_serving(status := sound())
            _check_moved(status)

        say(f"Moving the games to {new}.")
        self._wait(lambda: new.admin("activate"))
        time.sleep(_RECONNECT_SECONDS)
        self._wait(arrived)
        say("Playing a round there.")
        self._wait(lambda: new.play(self._args.timeout), tries=_TRIES_TO_PLAY)
        say(f"Watching for faults for {self._args.watch:g} s.")
        end = time.monotonic() + self._args.watch
        while (left := end - time.monotonic()) > 0:
            self._wait(sound)
            time.sleep(min(left, _POLL_SECONDS))
        self._wait(arrived)

    def _go_back(self, old: Cluster, new: Cluster) -> None:
        say(f"Going back to {old}.")
        try:
            self._wait(lambda: old.admin("activate"))
            time.sleep(_RECONNECT_SECONDS)
            self._wait(lambda: old.check_serving(old.admin("status")))
        except Failed as error:
            raise NeedsYou(f"Could not go back, so both clusters are kept: {error}") from None
        try:
            self._wait(lambda: _check_moved(old.admin("status")))
        except Failed as error:
            say(f"{error} Those that {old} can read will move once {new} is gone.")
        if self._aside_before is not None:
            self._restore(old, new, self._aside_before)
        with suppress(Failed):
            lines = self._release.logs(new.name).splitlines()
            say(f"The logs of {new} end with:", *(f"  {line}" for line in lines))
        self._keep_only(old.entry)

    def _restore(self, old: Cluster, new: Cluster, aside_before: set[str]) -> None:
        try:
            if codes := sorted(_set_aside(old) - aside_before):
                old.admin("restore", *codes)
                say(f"Restored {len(codes)} room(s) that {new} had set aside.")
        except Failed as error:
            say(f"Look at `copas admin set-aside`: rooms may need restoring. {error}")

    def _keep_only(self, entry: Json) -> None:
        try:
            self._release.apply([entry])
        except (Failed, OSError) as error:
            raise NeedsYou(
                f"{entry['name']} has the games, but the other cluster was not removed: {error}\n"
                f"Once that is mended, run this with the tag {entry['tag']}."
            ) from None

    def _wait(self, attempt: Callable[[], T], seconds: float = 0, tries: float = math.inf) -> T:
        end, last = time.monotonic() + (seconds or self._args.timeout), ""
        while True:
            try:
                return attempt()
            except Failed as error:
                tries -= 1
                if isinstance(error, Hopeless) or not tries or time.monotonic() > end:
                    raise
                if last != (last := _gist(error)):
                    say(f"  {last}")
            time.sleep(_POLL_SECONDS)


def _gist(error: Failed) -> str:
    """A traceback's last line, without the one that kubectl adds."""
    lines = [line for line in str(error).splitlines() if not line.startswith("command terminated")]
    return lines[-1].strip() if lines else str(error)


def _set_aside(cluster: Cluster) -> set[str]:
    return {room["code"] for room in cluster.admin("set-aside")["rooms"]}


def _merged(given: Json, defaults: Json) -> Json:
    sections = ("workers", "gateways", "thinkers", "rooms")
    return {name: defaults[name] | given.get(name, {}) for name in sections}


def _within(limits: Json, count: int) -> int:
    return int(max(limits["min"], min(count, limits["max"])))


def say(*lines: str) -> None:
    """Logs hold players' text, which must not be able to steer the operator's terminal."""
    text = "\n".join(lines)
    with suppress(OSError):  # A closed terminal or pipe is no reason to stop halfway.
        print("".join(c if c.isprintable() or c == "\n" else "?" for c in text), flush=True)


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a number above 0")
    return float(text)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("tag", help="of the image to move to")
    add(
        *("-f", "--values"),
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="every values file that you give to Helm, in the same order, with your own last",
    )
    add("-n", "--namespace", default="copas", help="default: copas")
    add("--release", default="copas", help="default: copas")
    add("--chart", type=Path, default=HERE / "chart", help="default: the one beside this script")
    add("--kube-context", metavar="NAME", help="default: the current one")
    add("--replace", action="store_true", help="make a new cluster even if the tag is the same")
    for flag, default, what in (
        ("--start-timeout", 900, "for the new cluster's pods to start"),
        ("--timeout", 120, "for each later step"),
        ("--watch", 30, "to watch for faults before the old cluster is removed"),
    ):
        text = f"{what}; default: {default}"
        add(flag, type=_seconds, default=default, metavar="SECONDS", help=text)
    args = parser.parse_args()
    mine = args.values[-1].resolve()
    if not (mine.is_file() and os.access(mine, os.W_OK) and os.access(mine.parent, os.W_OK)):
        parser.error(f"{args.values[-1]} must be a file that this can rewrite")
    if mine.parent == args.chart.resolve() and mine.name.startswith("values"):
        parser.error(f"{mine.name} is the chart's. Give your own file last: it is rewritten")
    if missing := [name for name in ("helm", "kubectl") if not shutil.which(name)]:
        parser.error(f"this needs {' and '.join(missing)} on PATH")
    return args


def main() -> int:
    args = _arguments()
    release = Release(args.release, args.namespace, args.chart, args.values, args.kube_context)
    try:
        Upgrade(release, args).run()
    except (Failed, NeedsYou) as error:
        say(str(error))
        return 1 if isinstance(error, Failed) else 3
    except KeyboardInterrupt:
        say("Stopped. Run this again to go on, or with the old tag to go back.")
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

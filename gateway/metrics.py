"""Prometheus metrics. No label names a room or a person.

A gateway counts what passes through it. What rooms count is kept in the store, so it survives
any crash and is the same at every gateway: take `max` of those over gateways, not `sum`.

Every metric is described in one of the four tables here, which `make schema` copies to the manual.
"""

from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from cluster.client.cluster import Cluster
from cluster.client.directory_client import DirectoryClient
from cluster.protocol.config import Unavailable
from cluster.protocol.reports import read_report
from cluster.ray_internals.memory import own_memory
from cluster.store.identity import LOST_MARK
from cluster.store.interface import (
    BACKUP_MARK,
    MOST_ORPHANS,
    Store,
    find_orphans,
    histogram,
    time_in,
)
from engine.match import Phase

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)


OF_GATEWAY = {
    "connections": "Open websockets at this gateway",
    "refusals_total": "Messages refused at this gateway",
    "move_seconds": "From a person's move reaching this gateway to its answer",
    "store_up": "Whether the store can be read and written",
    "active": "Whether this gateway's cluster is the active one",
    "memory_bytes": "Unshared memory of this gateway, of the directory, and of all rooms' actors",
}
COUNTED_IN_STORE = {
    "moves_total": "Confirmed passes and cards played, by people and bots",
    "rounds_total": "Rounds finished",
    "matches_total": "Matches finished",
    "timeouts_total": "Moves that the server made for a person who ran out of time",
    "hard_moves_total": "Decisions of hard bots that a thinker made",
    "hard_hurried_total": "Those of them whose search was cut short, for want of time",
    "hard_fallbacks_total": "Decisions of hard bots that medium made, for want of a thinker",
    "hints_total": "Decisions for which a hint was worked out",
    "reviews_total": "Reviews worked out",
    "challenges_total": "Days of the challenge that a thinker played for the hard bot",
    "resumed_matches_total": "Saved matches that someone went on with",
    "recoveries_total": "Rooms that a new actor took over, in drains and upgrades too",
    "room_moves_total": "Rooms that left a shared actor for their own",
    "store_failures_total": "Failed attempts of room actors to use the store",
    "faults_total": "Times that a bug sent a room back to its last save",
    "rollbacks_total": "Times that a running room found that the store had lost its last writes",
    "set_aside_total": "Rooms set aside because they could not be read or run",
    "store_rescues_total": "Times that SQLite's files were deleted, and were written back",
    "dropped_matches_total": "Unfinished matches that went early, for the limit or for space",
    "dropped_tombstones_total": "Ended rooms that were forgotten early, for space",
    "memory_kills_total": "Actors that Ray killed because their node was nearly out of memory",
}
READ_FROM_STORE = {
    "rooms": "Live rooms",
    "people": "People connected to rooms",
    "orphaned_rooms": f"Rooms with no live actor, up to {MOST_ORPHANS}",
    "saved_matches": "Matches of expired rooms, finished or not",
    "timer_lateness_seconds": "How late a bot's or a timed-out person's move was saved",
    "save_seconds": "One write of rooms to the store",
    "backup_timestamp_seconds": "When a backup last finished, or 0",
    "store_lost_timestamp_seconds": "When the store was found lost, or 0 if it was not or is back",
    "store_risks": "Settings of the store that could lose a move",
}
OF_CLUSTER = {
    "max_rooms": "Rooms that the cluster takes",
    "nodes": "Nodes for rooms",
    "nodes_memory_bytes": "Memory in use on those nodes",
    "actors": "Actors that hold rooms",
    "spare_actors": "Actors that are ready",
    "shared_rooms": "Rooms in actors that overflow",
    "thinkers": "Thinkers that are ready",
    "refusing": "Whether late moves or short memory keep new rooms out",
}
LABELS = {"refusals_total": ["code"], "memory_bytes": ["process"], "rooms": ["kind", "phase"]}
_MEANINGS = OF_GATEWAY | COUNTED_IN_STORE | READ_FROM_STORE | OF_CLUSTER


def _described(name: str) -> dict[str, Any]:
    return {"name": f"copas_{name}", "documentation": _MEANINGS[name]}


class Metrics:
    def __init__(self, cluster: Cluster) -> None:
        self._store, self._directory = cluster.store, cluster.directory
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.connections = Gauge(**_described("connections"), registry=registry)
        self.refusals = Counter(
            **_described("refusals_total"), labelnames=LABELS["refusals_total"], registry=registry
        )
        self.move_seconds = Histogram(
            **_described("move_seconds"), buckets=_BUCKETS, registry=registry
        )
        self._store_up = Gauge(**_described("store_up"), registry=registry)

    async def render(self) -> bytes:
        stored = b""
        with suppress(Unavailable):
            cluster = await self._store.run(lambda store: _Cluster(store, self._directory))
            stored = generate_latest(cluster)
        condition = self._directory.condition
        self._store_up.set(bool(stored) and not (condition and condition.store_fault))
        return generate_latest(self._registry) + stored


class _Cluster(Collector):
    def __init__(self, store: Store, directory: DirectoryClient) -> None:
        stored = (read_report(owner.report) for owner in store.owners())
        reports = {report.actor_id: report for report in stored}
        self._counters = Tally(store.counters())
        # A store that takes no writes cannot count its own failures, or keep the actors' reports.
        for health in directory.condition.unleased if directory.condition else ():
            report = reports.setdefault(health.report.actor_id, health.report)
            if report.renewals == health.report.renewals:
                self._counters["store_failures"] += health.store_failures
        self._reports = reports.values()
        self._orphans = len(find_orphans(store))
        self._saved_matches = store.count_saved()
        self._marks = store.marks()
        self._risks = len(store.risks())
        self._status, self._active = directory.status, directory.active

    def collect(self) -> Iterator[Metric]:
        for name in COUNTED_IN_STORE:
            count = self._counters[name.removesuffix("_total")]
            yield CounterMetricFamily(**_described(name), value=count)
        yield self._rooms()
        yield self._memory()
        yield self._histogram("late_ms", "timer_lateness_seconds")
        yield self._histogram("save_ms", "save_seconds")
        gauges = {
            "people": sum(report.people for report in self._reports),
            "orphaned_rooms": self._orphans,
            "saved_matches": self._saved_matches,
            "backup_timestamp_seconds": time_in(self._marks, BACKUP_MARK),
            "store_lost_timestamp_seconds": time_in(self._marks, LOST_MARK),
            "store_risks": self._risks,
        }
        if status := self._status:
            gauges |= {
                "active": self._active,
                "max_rooms": status.max_rooms,
                "nodes": len(status.nodes),
                "nodes_memory_bytes": status.nodes_memory_bytes,
                "actors": status.actors,
                "spare_actors": status.spares,
                "shared_rooms": status.shared_rooms,
                "thinkers": len(status.thinkers),
                "refusing": bool(status.refusal),
            }
        for name, value in gauges.items():
            yield GaugeMetricFamily(**_described(name), value=value)

    def _memory(self) -> Metric:
        family = GaugeMetricFamily(**_described("memory_bytes"), labels=LABELS["memory_bytes"])
        family.add_metric(["gateway"], own_memory())
        family.add_metric(["rooms"], sum(report.memory_bytes for report in self._reports))
        if self._status:
            family.add_metric(["directory"], self._status.memory_bytes)
        return family

    def _rooms(self) -> Metric:
        family = GaugeMetricFamily(**_described("rooms"), labels=LABELS["rooms"])
        for kind in ("people", "bot_only"):
            rooms: Tally[str] = Tally()
            for report in self._reports:
                rooms.update(report.rooms[kind])
            for phase in get_args(Phase):
                family.add_metric([kind, phase], rooms[phase])
        return family

    def _histogram(self, counter: str, name: str) -> Metric:
        seen = {ms / 1000: count for ms, count in histogram(self._counters, counter).items()}
        buckets = [(str(top), sum(n for s, n in seen.items() if s <= top)) for top in _BUCKETS]
        return HistogramMetricFamily(
            **_described(name),
            buckets=[*buckets, ("+Inf", sum(seen.values()))],
            sum_value=sum(seconds * count for seconds, count in seen.items()),
        )

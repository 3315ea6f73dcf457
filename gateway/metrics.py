"""Prometheus metrics. No label names a room or a person.

A gateway counts what passes through it. What rooms count is kept in the store, so it survives
any crash and is the same at every gateway: take `max` of those over gateways, not `sum`.
"""

from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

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

from cluster.client.rooms import Rooms
from cluster.protocol.config import Unavailable
from cluster.protocol.wire import read_report
from cluster.ray_internals.memory import own_memory
from cluster.store.identity import LOST_MARK
from cluster.store.interface import BACKUP_MARK, Store, histogram, time_in
from engine.match import Phase

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)
_MOST_ORPHANS = 1000
_ANY_FORMAT = 2**31  # A room that this version cannot read is as stranded as any.
_STORED = {
    "moves": "Confirmed passes and cards played, by people and bots",
    "rounds": "Rounds finished",
    "matches": "Matches finished",
    "timeouts": "Moves that the server made for a person who ran out of time",
    "hard_moves": "Decisions of hard bots that a thinker made",
    "hard_fallbacks": "Decisions of hard bots that medium made, for want of a thinker in time",
    "hints": "Decisions for which a hint was worked out",
    "reviews": "Reviews worked out",
    "resumed_matches": "Saved matches that someone went on with",
    "recoveries": "Rooms that a new actor took over from the store",
    "room_moves": "Rooms that left a shared actor for their own",
    "store_failures": "Failed attempts of room actors to use the store",
    "faults": "Times that a bug sent a room back to its last save",
    "rollbacks": "Times that a running room found that the store had lost its last writes",
    "set_aside": "Rooms set aside because they could not be read or run",
    "store_rescues": "Times that SQLite's files were deleted, and were written back",
    "dropped_matches": "Saved matches that went early, because of the limit or for space",
    "dropped_tombstones": "Ended rooms that were forgotten early, for space",
    "memory_kills": "Actors that Ray killed because their node was nearly out of memory",
}


class Metrics:
    def __init__(self, rooms: Rooms) -> None:
        self._rooms = rooms
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.connections = Gauge(
            "copas_connections", "Open websockets at this gateway", registry=registry
        )
        self.refusals = Counter(
            "copas_refusals", "Messages refused at this gateway", ["code"], registry=registry
        )
        self.move_seconds = Histogram(
            "copas_move_seconds",
            "From a person's move reaching this gateway to its answer",
            buckets=_BUCKETS,
            registry=registry,
        )
        self._store_up = Gauge(
            "copas_store_up",
            "Whether the store can be read and written",
            registry=registry,
        )

    async def render(self) -> bytes:
        stored = b""
        with suppress(Unavailable):
            cluster = await self._rooms.read(lambda store: _Cluster(store, self._rooms))
            stored = generate_latest(cluster)
        condition = self._rooms.condition
        self._store_up.set(bool(stored) and not (condition and condition.store_fault))
        return generate_latest(self._registry) + stored


class _Cluster(Collector):
    def __init__(self, store: Store, rooms: Rooms) -> None:
        stored = (read_report(owner.report) for owner in store.owners())
        reports = {report.actor_id: report for report in stored}
        self._counters = Tally(store.counters())
        # A store that takes no writes cannot count its own failures, or keep the actors' reports.
        for health in rooms.condition.unleased if rooms.condition else ():
            report = reports.setdefault(health.report.actor_id, health.report)
            if report.renewals == health.report.renewals:
                self._counters["store_failures"] += health.store_failures
        self._reports = reports.values()
        self._orphans = len(store.orphans(_MOST_ORPHANS, _ANY_FORMAT))
        self._saved_matches = store.count_saved()
        self._marks = store.marks()
        self._risks = len(store.risks())
        self._status, self._active = rooms.status, rooms.active

    def collect(self) -> Iterator[Metric]:
        for name, meaning in _STORED.items():
            yield CounterMetricFamily(f"copas_{name}", meaning, self._counters.get(name, 0))
        yield self._rooms()
        yield self._memory()
        yield self._histogram(
            "late_ms",
            "copas_timer_lateness_seconds",
            "From when a bot's or a timed-out person's move was due to its being saved",
        )
        yield self._histogram("save_ms", "copas_save_seconds", "One write of rooms to the store")
        people = sum(report.people for report in self._reports)
        yield GaugeMetricFamily("copas_people", "People connected to rooms", people)
        yield GaugeMetricFamily(
            "copas_orphaned_rooms",
            f"Rooms with no live actor, up to {_MOST_ORPHANS}",
            self._orphans,
        )
        yield GaugeMetricFamily(
            "copas_saved_matches", "Unfinished matches of expired rooms", self._saved_matches
        )
        yield GaugeMetricFamily(
            "copas_backup_timestamp_seconds",
            "When `copas backup` last finished, or 0 if it never has",
            time_in(self._marks, BACKUP_MARK),
        )
        yield GaugeMetricFamily(
            "copas_store_lost_timestamp_seconds",
            "When the store was found emptied or lost, or 0 if it never was or has been restored",
            time_in(self._marks, LOST_MARK),
        )
        yield GaugeMetricFamily(
            "copas_store_risks", "Settings of the store that could lose a move", self._risks
        )
        if status := self._status:
            yield GaugeMetricFamily(
                "copas_active", "Whether this gateway's cluster is the active one", self._active
            )
            yield GaugeMetricFamily("copas_max_rooms", "Rooms the cluster takes", status.max_rooms)
            yield GaugeMetricFamily("copas_nodes", "Nodes for rooms", len(status.nodes))
            yield GaugeMetricFamily("copas_actors", "Actors that hold rooms", status.actors)
            yield GaugeMetricFamily("copas_spare_actors", "Actors that are ready", status.spares)
            yield GaugeMetricFamily(
                "copas_shared_rooms", "Rooms in actors that overflow", status.shared_rooms
            )
            yield GaugeMetricFamily(
                "copas_refusing",
                "Whether late moves or memory keep rooms out",
                bool(status.refusal),
            )
            yield GaugeMetricFamily("copas_thinkers", "Warm thinkers", len(status.thinkers))
            yield GaugeMetricFamily(
                "copas_nodes_memory_bytes", "In use on the rooms' nodes", status.nodes_memory_bytes
            )

    def _memory(self) -> Metric:
        family = GaugeMetricFamily("copas_memory_bytes", "Unshared memory", labels=["process"])
        family.add_metric(["gateway"], own_memory())
        family.add_metric(["rooms"], sum(report.memory_bytes for report in self._reports))
        if self._status:
            family.add_metric(["directory"], self._status.memory_bytes)
        return family

    def _rooms(self) -> Metric:
        family = GaugeMetricFamily("copas_rooms", "Live rooms", labels=["kind", "phase"])
        for kind in ("people", "bot_only"):
            rooms: Tally[str] = Tally()
            for report in self._reports:
                rooms.update(report.rooms[kind])
            for phase in get_args(Phase):
                family.add_metric([kind, phase], rooms[phase])
        return family

    def _histogram(self, counter: str, name: str, meaning: str) -> Metric:
        seen = {ms / 1000: count for ms, count in histogram(self._counters, counter).items()}
        buckets = [(str(top), sum(n for s, n in seen.items() if s <= top)) for top in _BUCKETS]
        return HistogramMetricFamily(
            name,
            meaning,
            buckets=[*buckets, ("+Inf", sum(seen.values()))],
            sum_value=sum(seconds * count for seconds, count in seen.items()),
        )

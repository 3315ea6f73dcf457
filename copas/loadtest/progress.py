"""A step as far as it has got, which is all there is to report after Ctrl-C."""

from dataclasses import dataclass, field

from copas.loadtest.hdr import Histogram
from copas.loadtest.metrics import Reading
from copas.loadtest.plan import Tally
from copas.loadtest.results import Spread, Step
from copas.loadtest.scenario import Stage


@dataclass(slots=True)
class Progress:
    rooms_asked: int
    stage: Stage | None = None
    rooms: int = 0
    people: int = 0
    ramp_seconds: float = 0
    before: Tally = field(default_factory=Tally)
    window: Tally = field(default_factory=Tally)
    began_at: float | None = None
    seconds: float = 0
    server_cpu: float | None = None
    busiest_cpu: float = 0
    stolen_cpu: float = 0
    shared_rooms: int | None = None
    first_reading: Reading | None = None
    last_reading: Reading | None = None
    growth_mb: float | None = None

    def step(self, kb_per_room: float | None) -> Step:
        tally, before, cpu = self.window, self.before, self.server_cpu
        errors = tally.errors + before.errors
        step = Step(
            rooms=self.rooms,
            rooms_asked=self.rooms_asked,
            rooms_stalled=tally.stalled,
            rooms_checked=tally.checked,
            seconds=round(self.seconds, 3),
            moves=tally.moves,
            moves_per_s=round(self._per_second(tally.moves), 2),
            rounds=tally.rounds,
            errors=errors.total(),
            error_kinds=dict(errors),
            churn=dict(tally.churn),
            latency_ms=Spread.of(tally.latency),
            latency_hdr=Histogram(tally.latency).encode().decode(),
            creation_ms=Spread.of(before.creation + tally.creation),
            ramp_seconds=round(self.ramp_seconds, 2),
            server_cores=None if cpu is None else round(self._per_second(cpu), 3),
            cpu_ms_per_move=round(1000 * cpu / tally.moves, 3) if cpu and tally.moves else None,
            kb_per_room=kb_per_room,
            generator_cores=round(self._per_second(self.busiest_cpu), 3),
            generator_lag_ms=Spread.of(tally.own_lag),
            stolen_cores=round(self._per_second(self.stolen_cpu), 3),
            shared_rooms=self.shared_rooms,
            stage=self.stage.kind if self.stage else None,
            began_at=self.began_at,
            people=self.people,
            requests={kind: Spread.of(tally.requests[kind]) for kind in sorted(tally.requests)},
            time_to_cards_ms=Spread.of(before.cards + tally.cards),
            memory_growth_mb=self.growth_mb,
            bytes_per_move=(tally.moves and tally.socket_bytes // tally.moves) or None,
        )
        if (first := self.first_reading) and (last := self.last_reading):
            fallbacks = last.added_since(first, "copas_hard_fallbacks_total")
            step.hard_moves = fallbacks + last.added_since(first, "copas_hard_moves_total")
            if step.hard_moves:
                step.hard_fallback_share = round(fallbacks / step.hard_moves, 4)
        return step

    def _per_second(self, amount: float) -> float:
        return amount / self.seconds if self.seconds else 0

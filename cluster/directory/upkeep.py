"""The store's chores. The directory runs them, because a cluster has only one."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from cluster.protocol import load_tests
from cluster.store.interface import Risk, Store, StoreDown
from cluster.store.set_aside import delete_lapsed
from cluster.tasks import Tasks

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counters: dict[str, int] = {}
        self._risks: list[Risk] | None = None

    def start(self, tasks: Tasks) -> None:
        store = self._store
        chores: dict[str, tuple[float, Callable[[], None]]] = {
            "directory's checkpoint": (1, store.checkpoint),
            "tidying of the store": (60, store.tidy),
            "check of the store's settings": (60, self._log_new_risks),
            "forgetting of load tests": (300, self._forget_load_tests),
            "deleting of old copies": (3600, lambda: delete_lapsed(store, time.time())),
        }
        for name, (seconds, chore) in chores.items():
            tasks.keep(name, partial(_repeat, chore, seconds))

    def _log_new_risks(self) -> None:
        """Those that were there at the start are logged by each gateway."""
        before, self._risks = self._risks, self._store.risks()
        for risk in self._risks:
            if before is not None and risk not in before:
                log.warning(risk.warning)

    def _forget_load_tests(self) -> None:
        before, self._counters = self._counters, self._store.counters()
        self._store.drop_counters(load_tests.finished(before, self._counters))


async def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        with suppress(StoreDown):
            await asyncio.to_thread(chore)
        await asyncio.sleep(seconds)

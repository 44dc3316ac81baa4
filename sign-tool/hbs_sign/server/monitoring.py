"""Health and Prometheus metrics."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest

from ..errors import SignToolError
from ..operations.serving import ServedKey
from ..support.wording import without_passwords

WATCH_SECONDS = 1

_logger = logging.getLogger(__name__)


class Monitor:
    def __init__(self, keys: Mapping[str, ServedKey]) -> None:
        self._keys = keys
        self._faults: dict[str, str | None] = dict.fromkeys(keys)
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "hbs_requests", "Requests, by HTTP status.", ["key", "status"], registry=registry
        )
        self.signatures = Counter(
            "hbs_signatures",
            "Signatures handed out. A reused one cost no leaf.",
            ["key", "kind", "reused"],
            registry=registry,
        )
        self.seconds = Histogram(
            "hbs_signing_seconds", "The time to sign, once received.", ["key"], registry=registry
        )
        self._left = Gauge(
            "hbs_leaves_left", "Signatures that the key can still make.", ["key"], registry=registry
        )
        self._up = Gauge(
            "hbs_key_healthy",
            "Whether the key's ledger is fit for use.",
            ["key"],
            registry=registry,
        )

    @property
    def healthy(self) -> bool:
        return not any(self._faults.values())

    async def watch(self, name: str) -> None:
        """Check one key for ever. Health is answered from this, so asking for it costs nothing."""
        while True:
            fault = None
            try:
                await asyncio.to_thread(self._keys[name].watch)
            except Exception as error:  # it must not end the watch
                fault = without_passwords(str(error) or repr(error))
            if fault != self._faults[name]:
                _logger.warning("key %s: %s", name, fault or "its ledger is fit for use again")
            self._faults[name] = fault
            await asyncio.sleep(WATCH_SECONDS)

    def exposition(self, names: Collection[str]) -> bytes:
        """The metrics of these keys, and those that belong to no key."""
        for name in names:
            try:
                remaining = self._keys[name].status().remaining
            except SignToolError:
                self._up.labels(name).set(0)
                continue
            self._up.labels(name).set(not self._faults[name])
            if remaining is not None:
                self._left.labels(name).set(remaining)
        return generate_latest(_Selection(self._registry, {"", *names}))


@dataclass(frozen=True)
class _Selection:
    registry: CollectorRegistry
    keys: set[str]

    def collect(self) -> Iterator[Metric]:
        for metric in self.registry.collect():
            metric.samples = [each for each in metric.samples if each.labels["key"] in self.keys]
            yield metric

"""What one caller may take of the server, so that the others are still served."""

from __future__ import annotations

import contextlib
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from typing import IO, TypeVar

import anyio
from fastapi import Request
from starlette.requests import ClientDisconnect

from ..errors import UsageError
from ..schemes import KeyType, Tuning
from ..support.inputs import KIB
from .config import Limits
from .refusals import TooLargeError, TooManyError, TooSlowError

T = TypeVar("T")

# A ledger takes one writer at a time, so more threads would only wait.
_QUICK_THREADS = 2
_BODY_IN_MEMORY = 512 * KIB


class Account:
    """The share of one entry in the lists of rights. Every caller that it admits draws on it."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.name = name
        self._limits = limits
        self._credit = float(limits.requests_per_minute)
        self._credited = time.monotonic()
        self._under_way = 0
        self._quick, self._slow = anyio.CapacityLimiter(_QUICK_THREADS), anyio.CapacityLimiter(1)

    @contextlib.contextmanager
    def admitted(self) -> Iterator[None]:
        now, rate = time.monotonic(), self._limits.requests_per_minute
        self._credit = min(rate, self._credit + (now - self._credited) * rate / 60)
        self._credited = now
        if self._credit < 1:
            raise TooManyError(
                f"{self.name} may make {rate} requests a minute (requests_per_minute)"
            )
        if self._under_way >= self._limits.requests_at_once:
            raise TooManyError(
                f"{self.name} has {self._under_way} requests under way already (requests_at_once)"
            )
        self._credit -= 1
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    async def run(self, work: Callable[[], T], *, slow: bool = False) -> T:
        """Work on one of this account's own threads. Slow work does not hold up its quick work."""
        return await anyio.to_thread.run_sync(work, limiter=self._slow if slow else self._quick)


def bounded(tuning: Tuning, key_type: KeyType, limits: Limits) -> Tuning:
    """The search that was asked for, if it is certain to end within the limits."""
    if not (tuning.enabled and key_type.tunable):
        return Tuning()
    if tuning.bits > limits.tune_bits or not limits.tune_bits:
        raise UsageError(f"this server tunes with at most {limits.tune_bits} bits (tune_bits)")
    if (tuning.seconds or 0) > limits.tune_seconds:
        raise UsageError(
            f"this server tunes for at most {limits.tune_seconds:g} seconds (tune_seconds)"
        )
    tuning.check(key_type)
    return tuning if tuning.bits or tuning.seconds else replace(tuning, seconds=limits.tune_seconds)


@contextlib.asynccontextmanager
async def received(request: Request, limits: Limits) -> AsyncIterator[IO[bytes]]:
    """The whole body, before any thread is taken for it. A large one waits on the disk."""
    too_large = TooLargeError(f"this server signs at most {limits.max_size} bytes (max_size)")
    if int(request.headers.get("content-length", 0)) > limits.max_size:
        raise too_large
    with tempfile.SpooledTemporaryFile(_BODY_IN_MEMORY) as body:
        try:
            with anyio.fail_after(limits.read_seconds):
                async for chunk in request.stream():
                    if body.tell() + len(chunk) > limits.max_size:
                        raise too_large
                    body.write(chunk)
        except (TimeoutError, ClientDisconnect):
            raise TooSlowError(
                f"the request did not arrive within {limits.read_seconds:g} seconds (read_seconds)"
            ) from None
        body.seek(0)
        yield body

"""Runs short jobs on every core. The kernels release the GIL, so threads are enough."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import chain, islice
from typing import TypeVar

from .settings import thread_count

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_order(run: Callable[[Job], Result], jobs: Iterable[Job]) -> Generator[Result, None, None]:
    """Like map(), running a few jobs ahead. Closing it, as Ctrl-C does, drops the queued ones."""
    threads = thread_count()
    rest = iter(jobs)
    first = list(islice(rest, 2))
    if threads == 1 or len(first) < 2:
        yield from map(run, chain(first, rest))
        return

    # Imported late: an ordinary signature has a single job, and must start quickly.
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="hbs")
    try:
        running = deque(pool.submit(run, job) for job in chain(first, islice(rest, 3 * threads)))
        while running:
            yield running.popleft().result()
            running.extend(pool.submit(run, job) for job in islice(rest, 1))
    finally:
        pool.shutdown(cancel_futures=True)

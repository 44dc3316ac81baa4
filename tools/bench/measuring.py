"""Timing, and tables in Markdown."""

from __future__ import annotations

import hashlib
import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from unittest import mock

Work = Callable[[], object]
Row = Sequence[object]
#: Tables by title, each row by heading.
Report = dict[str, list[dict[str, str]]]
Name = TypeVar("Name")


def seconds(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def openssl_rate() -> float:
    """The SHA-256 blocks that OpenSSL, through hashlib, does in a second of CPU time."""
    cached, passes = os.urandom(64 << 10), 512  # a large buffer would measure the memory

    def work() -> None:
        state = hashlib.sha256()
        for _ in range(passes):
            state.update(cached)

    return passes * len(cached) / 64 / seconds(work, time.process_time)


@dataclass(frozen=True)
class Rate:
    """Medians over the rounds, in CPU time."""

    per_second: float
    #: To OpenSSL just before and after, with the lower and upper quartile.
    ratio: float
    spread: tuple[float, float]


def rate_beside_openssl(work: Work, amount: float, rounds: int) -> Rate:
    """Neither waiting for the CPU nor a change of its speed can move the ratio."""
    rates, references = [], [openssl_rate()]
    for _ in range(rounds):
        rates.append(amount / seconds(work, time.process_time))
        references.append(openssl_rate())
    ratios = [2 * rate / sum(references[at : at + 2]) for at, rate in enumerate(rates)]
    low, middle, high = statistics.quantiles(ratios)
    return Rate(statistics.median(rates), middle, (low, high))


def take_turns(
    works: Mapping[Name, Work], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> list[dict[Name, float]]:
    """The times of each round. A busy spell of the machine hits all the works alike."""
    return [{name: seconds(work, clock) for name, work in works.items()} for _ in range(rounds)]


def best_seconds(works: Mapping[Name, Work], rounds: int) -> dict[Name, float]:
    timings = take_turns(works, rounds)
    return {name: min(timing[name] for timing in timings) for name in works}


@contextmanager
def setting(**variables: object) -> Iterator[None]:
    with mock.patch.dict(os.environ, {name: str(value) for name, value in variables.items()}):
        yield


def table(title: str, headings: Sequence[str], rows: Iterable[Row]) -> Report:
    """Print a table, and return it for the JSON report."""
    cells = [[str(cell) for cell in row] for row in rows]
    print(f"\n### {title}\n")
    for row in [headings, ["---"] * len(headings), *cells]:
        print(f"| {' | '.join(row)} |", flush=True)
    return {title: [dict(zip(headings, row, strict=True)) for row in cells]}

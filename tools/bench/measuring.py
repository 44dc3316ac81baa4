"""Timing, and tables in Markdown."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar
from unittest import mock

Work = Callable[[], object]
Row = Sequence[object]
#: Tables by title, each row by heading.
Report = dict[str, list[dict[str, str]]]
Name = TypeVar("Name")


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def openssl_rate() -> float:
    """The SHA-256 blocks a second that `openssl speed` does on one core."""
    command = ["openssl", "speed", "-seconds", "1", "-bytes", "16384", "-mr", "-evp", "sha256"]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(report.split(":")[-1]) / 64


def best_seconds(works: Mapping[Name, Work], rounds: int) -> dict[Name, float]:
    """The least time of each piece of work. They take turns, so a busy spell hits all alike."""
    timings = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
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

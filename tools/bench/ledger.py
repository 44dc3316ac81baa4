"""Time a signature, and the last line of the log, against a short ledger and against a long one."""

from __future__ import annotations

import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import hbs_sign
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.ledger.records import Entry
from hbs_sign.ledger.transactions import Change
from tools.rigs.backends import BACKENDS, scratch
from tools.rigs.postgres import Server
from tools.rigs.sites import Site

# Two levels, so that the look-up of an upper leaf's earlier signature is timed as well.
KEY_TYPE = "hss-sha256-192-h10-w4+h10-w4"
BATCH = 200
ROWS = (100, 100_000)
ROUNDS = 101
LIMIT = 1.2


def fill(site: Site, rows: int) -> None:
    """Pad the ledger with copies of one real signature's records, under new leaves and digests."""
    site.sign()
    with site.here(), OpenKey(site.key, state=site.state) as opened:
        with opened.ledger.reading() as view:
            entries = [record.entry for record in view.table.page(1)[:2]]
            assert view.head
        for done in range(view.head.number, rows, BATCH):
            with opened.ledger.changing(opened.log_key) as change:
                for _ in range(0, min(BATCH, rows - done), len(entries)):
                    append_copies(change, entries)


def append_copies(change: Change, entries: list[Entry]) -> None:
    # From the top, so that the copies share no lower tree with the signatures to be timed.
    state, subject = change.state, os.urandom(32).hex()
    taken = state.free.highest(1)
    state = replace(state, free=state.free - taken, used=state.used | taken)
    for entry in entries:
        change.append(replace(entry, leaf=taken.first, subject=subject), state)


def last_line(site: Site) -> None:
    with site.here():
        (line,) = hbs_sign.read_log(site.key, state=site.state, last=1).log
    assert line.outcome == "signed"


def medians(sites: list[Site], work: Callable[[Site], object]) -> list[float]:
    """The median time of opening the key and doing `work`, with the ledgers taking turns."""
    times: list[list[float]] = [[] for _ in sites]
    for _ in range(ROUNDS):
        for site, samples in zip(sites, times, strict=True):
            started = time.perf_counter()
            work(site)
            samples.append(time.perf_counter() - started)
    return [statistics.median(samples) for samples in times]


def measure(folder: Path, server: Server | None) -> dict[str, list[float]]:
    sites = [Site(folder, f"rows{rows}", server).create(KEY_TYPE) for rows in ROWS]
    for site, rows in zip(sites, ROWS, strict=True):
        fill(site, rows)
    os.sync()
    return {"a signature": medians(sites, Site.sign), "log -n 1": medians(sites, last_line)}


def main() -> int:
    ratios = []
    for backend in BACKENDS:
        with scratch(backend) as (folder, server):
            measured = measure(folder, server)
        for work, (short, long) in measured.items():
            ratios.append(long / short)
            print(
                f"{backend}, {work}: {short * 1e3:.1f} ms at {ROWS[0]} rows, {long * 1e3:.1f} ms "
                f"at {ROWS[1]} rows, ratio {ratios[-1]:.2f} (limit {LIMIT})",
                flush=True,
            )
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

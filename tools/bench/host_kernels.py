"""The signer's kernels beside each other, and beside the AVX2 kernel of a past release."""

from __future__ import annotations

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from unittest import mock

from hbs_sign.schemes import native, parse_type
from tools.bench.measuring import Report, Work, table, take_turns
from tools.bench.rates import generating, keygen_blocks, searching
from tools.rigs.release import MissingHistoryError, build_release

#: The goal for AVX-512 is stated against this release's AVX2 search.
BASELINE = "dee64b6"
SEARCHED = {
    "lms-sha256-h10-w4": 20,
    "lms-sha256-192-h10-w4": 20,
    "xmss-sha2-10-256": 20,
    "xmss-sha2-10-192": 20,
    "lms-shake256-h10-w4": 18,
}
GENERATED = ("lms-sha256-h10-w4", "xmss-sha2-10-256", "lms-shake256-h10-w4")
#: By key type: a function that makes the work from settings, and the amount of that work.
Jobs = dict[str, tuple[Callable[..., Work], float]]


@cache
def baseline_extension() -> ModuleType:
    """Under a name of its own, because Python would otherwise overwrite today's with it."""
    (path,) = (build_release(BASELINE) / "packages" / "hbs_sign").glob("_kernels.abi3.*")
    spec = importlib.util.spec_from_file_location("baseline._kernels", path)
    assert spec is not None
    return importlib.util.module_from_spec(spec)


def on_baseline(make: Callable[..., Work], kernel: str) -> Work:
    """The same Python over the baseline's C, so that only the kernels differ."""
    extension, work = baseline_extension(), make(HBS_KERNEL=kernel, HBS_THREADS=1)

    def patched() -> None:
        with mock.patch.object(native, "_kernels", extension):
            work()

    return patched


def compare(title: str, jobs: Jobs, rounds: int) -> Report:
    """The kernels take turns, and each is compared with the baseline in the same round."""
    names = native.kernel_names()
    old = "avx2" if "avx2" in names else "portable"
    reference = f"{old} of {BASELINE}"
    rows = {name: [name] for name in [reference, *names]}
    for make, amount in jobs.values():
        works = {reference: on_baseline(make, old)}
        works |= {name: make(HBS_KERNEL=name, HBS_THREADS=1) for name in names}
        timings = take_turns(works, rounds, time.process_time)
        for name, row in rows.items():
            rate = amount / statistics.median(one[name] for one in timings)
            low, ratio, high = statistics.quantiles(one[reference] / one[name] for one in timings)
            row.append(f"{rate / 1e6:.1f}; {ratio:.2f} ({low:.2f} to {high:.2f})")
    title += " a CPU-second; ratio to the first row (quartiles)"
    return table(title, ["Kernel", *jobs], rows.values())


def run(options: argparse.Namespace) -> Report:
    try:
        baseline_extension()
    except MissingHistoryError as error:
        print(f"\nThe kernels were not compared: {error}")
        return {}
    searches: Jobs = {
        name: (partial(searching, name, bits), 2**bits) for name, bits in SEARCHED.items()
    }
    keys: Jobs = {
        name: (partial(generating, name), keygen_blocks(parse_type(name))) for name in GENERATED
    }
    return compare("M counters", searches, 41) | compare("M keygen blocks", keys, 11)

"""Tables 7.1 and 7.2 and figure 6.1 of "Rapidly Verifiable XMSS Signatures", for XMSS and LMS."""

from __future__ import annotations

import argparse
import hashlib
import math
import statistics
from functools import partial
from itertools import product
from pathlib import Path

from matplotlib.figure import Figure

from hbs_sign.planning.plot import duration
from hbs_sign.schemes import Tuning, parse_type
from hbs_sign.schemes.winternitz import Winternitz
from tools.bench.measuring import Report, Work, best_seconds, seconds, setting, table
from tools.bench.rates import searching
from tools.rigs.signers import one_leaf_signer, sign

XMSS, LMS = "xmss-sha2-10-256", "lms-sha256-h10-w4"
#: The paper's figure has w = 4 too, which only LMS offers.
PLOTTED = {XMSS: "XMSS, w = 16", LMS: "LMS, w = 16", "lms-sha256-h10-w2": "LMS, w = 4"}
PLOTTED_BITS = (0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 21, 24, 27)
TABLE_BITS = (10, 21, 27, 33, 40.5)


def theorem_4(ots: Winternitz, bits: float) -> float:
    """The paper's estimate of the steps in the message chains."""
    alpha, tries = math.pi / 8, 2.0**bits
    deviations = -statistics.NormalDist().inv_cdf((1 - alpha) / (tries - 2 * alpha + 1))
    variance = ots.message_chains * ((ots.chain_steps + 1) ** 2 - 1) / 12
    return ots.max_checksum / 2 - deviations * math.sqrt(variance)


def estimates(ots: Winternitz, bits: float) -> tuple[float, float]:
    """Theorem 4 with the checksum chains at their longest, and at their mean (lemma 5)."""
    longest = ots.checksum_chains * ots.chain_steps
    return theorem_4(ots, bits) + longest, theorem_4(ots, bits) + longest / 2


def exact_message_steps(ots: Winternitz, bits: float) -> float:
    return sum(steps * chance for steps, chance in enumerate(ots.best_checksums(2.0**bits)))


class Sample:
    """Real signatures of different messages: 1,000, or as many as `effort` bits of work allow."""

    def __init__(self, name: str, bits: int, effort: int, device: str = "cpu") -> None:
        signer = one_leaf_signer(parse_type(name), 0)
        count = max(4, min(1000, 2**effort >> bits))
        messages = [hashlib.sha256(f"{name} {bits} {i}".encode()).digest() for i in range(count)]
        self.steps: list[int] = []

        def sign_one(text: bytes) -> None:
            self.steps.append(sign(signer, 0, text, bits=bits, device=device).steps or 0)

        self.seconds = min(seconds(partial(sign_one, text)) for text in messages)
        self.mean = statistics.mean(self.steps)
        self.error = statistics.stdev(self.steps) / math.sqrt(count)

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.error:.1f} ({len(self.steps)})"


#: By key type and bits of tuning.
Samples = dict[str, dict[float, Sample]]


def table_7_1() -> Report:
    def rehash(message: bytes) -> None:
        for counter in range(256):
            hashlib.sha256(bytes(128) + message + counter.to_bytes(8, "big")).digest()

    sizes = {"32 B": 32, "1 KB": 1024, "10 KB": 10 << 10, "100 KB": 100 << 10}
    works: dict[tuple[str, str | None], Work] = {
        (label, name): searching(name, 25, bytes(size), HBS_THREADS=1)
        for label, size in sizes.items()
        for name in (XMSS, LMS)
    }
    works |= {(label, None): partial(rehash, bytes(size)) for label, size in sizes.items()}
    times = best_seconds(works, rounds=3)
    rows = [
        [
            label,
            *(f"{times[label, name]:.2f}" for name in (XMSS, LMS)),
            duration(times[label, None] * 2**17),
        ]
        for label in sizes
    ]
    headings = ["Message", "XMSS, s", "LMS, s", "Without the midstate (hashlib, extrapolated)"]
    return table("Table 7.1: signing with 2^25 counters on one core", headings, rows)


def table_7_2(samples: Samples) -> Report:
    ots, rows = parse_type(XMSS).ots, []
    for bits in TABLE_BITS:
        exact = ots.expected_steps(2.0**bits)
        taken = [samples[name].get(bits) for name in (XMSS, LMS)]
        measured = [sample or "" for sample in taken]
        if taken[0]:
            time = duration(taken[0].seconds)
        else:
            time = f"about {duration(samples[XMSS][27].seconds * 2 ** (bits - 27))}"
        saving = f"{exact:.1f} ({exact / ots.mean_steps - 1:.0%})"
        rows.append(
            [bits, time, *(f"{one:.2f}" for one in estimates(ots, bits)), saving, *measured]
        )
    headings = ["t", "Signing", "Theorem 4 + longest checksum", "Theorem 4 + lemma 5", "Exact"]
    return table("Table 7.2: verifier steps", [*headings, "XMSS measured", "LMS measured"], rows)


def on_gpu(options: argparse.Namespace) -> Report:
    """The rows of Table 7.2 that a CPU cannot reach."""
    rows = []
    for bits, name in product(options.gpu_bits, (XMSS, LMS)):
        Tuning(bits, device="gpu").check(parse_type(name))
        sample = Sample(name, bits, options.effort, "gpu")
        rows.append(
            [bits, name, duration(sample.seconds), f"{2**bits / sample.seconds / 1e6:,.0f}", sample]
        )
    return table("Table 7.2 on a GPU", ["t", "Type", "Signing", "M counters/s", "Steps"], rows)


def figure_6_1(samples: Samples, path: Path) -> None:
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    span = range(41)
    for axes, (name, title) in zip(figure.subplots(1, len(PLOTTED)), PLOTTED.items(), strict=True):
        ots, taken = parse_type(name).ots, samples[name]
        longest, mean = zip(*(estimates(ots, bits) for bits in span), strict=True)
        means, errors = zip(*((one.mean, 2 * one.error) for one in taken.values()), strict=True)
        label = "measured, ± 2 standard errors"
        axes.errorbar(list(taken), means, errors, fmt="ko", markersize=3, label=label)
        axes.plot(
            [ots.expected_steps(2.0**bits) for bits in span], "C0-", label="all chains, exact"
        )
        axes.plot(longest, "C0-.", linewidth=1, label="Theorem 4 + longest checksum")
        axes.plot(mean, "C0--", linewidth=1, label="Theorem 4 + lemma 5")
        axes.plot([exact_message_steps(ots, t) for t in span], "C3-", label="message chains, exact")
        axes.plot([theorem_4(ots, bits) for bits in span], "C3--", linewidth=1, label="Theorem 4")
        axes.set(title=title, xlabel="t (bits of tuning)", ylabel="Verifier chain steps")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=90, metadata={"Software": None})
    print(f"\nFigure 6.1 is in {path}")


def run(options: argparse.Namespace) -> Report:
    report = table_7_1()
    with setting(HBS_THREADS=1):
        samples: Samples = {
            name: {bits: Sample(name, bits, options.effort) for bits in PLOTTED_BITS}
            for name in PLOTTED
        }
    report |= table_7_2(samples)
    figure_6_1(samples, options.output / "tuning.png")
    return report

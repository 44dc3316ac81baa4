"""The rates of the counter search and of key generation, beside OpenSSL, Botan and pyhsslms."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pyhsslms

from hbs_sign.schemes import KeyType, generate, parse_type
from hbs_sign.schemes.lms import LmsType
from hbs_sign.schemes.native import kernel_name, kernel_names
from hbs_sign.support.settings import thread_count
from tools.bench.measuring import Report, Work, best_seconds, openssl_rate, setting, table
from tools.rigs import peers
from tools.rigs.signers import one_leaf_signer, secret_for, sign

SEARCHED = ("lms-sha256-h15-w4", "lms-sha256-192-h15-w4", "xmss-sha2-10-256", "lms-shake256-h15-w4")
GENERATED = (
    "lms-sha256-h15-w4",
    "lms-sha256-192-h15-w4",
    "xmss-sha2-10-256",
    "lms-shake256-h10-w4",
)
LMS_PREFIX = 54  # the bytes that LMS hashes ahead of the message


def searching(name: str, bits: int, message: bytes = bytes(32), **variables: object) -> Work:
    signer = one_leaf_signer(parse_type(name), 0)

    def work() -> None:
        with setting(**variables):
            sign(signer, 0, message, bits=bits)

    return work


def generating(name: str, **variables: object) -> Work:
    key_type = parse_type(name)

    def work() -> None:
        with setting(**variables):
            generate(key_type, secret_for(key_type))

    return work


def keygen_blocks(key_type: KeyType) -> float:
    """A leaf is a verification that walks every chain, plus the derivation of each chain."""
    ots = key_type.ots
    leaves: int = 2**key_type.height
    if not isinstance(key_type, LmsType):
        return leaves * ots.chains * (4 * ots.chain_steps + 2 + 6)
    walked = sum(key_type.verification_blocks(ots.chains * ots.chain_steps).values())
    node = 1 if key_type.hash.is_shake else 2
    return leaves * (walked + ots.chains - node * key_type.height)


def rate_table(
    title: str, unit: str, jobs: Mapping[str, tuple[Callable[..., Work], float]], reference: float
) -> Report:
    """`jobs` gives, by name, a function that makes the work and the amount of that work."""
    threads = thread_count()
    counts = sorted({1, threads})
    works = {(name, n): make(HBS_THREADS=n) for name, (make, _) in jobs.items() for n in counts}
    times = best_seconds(works, rounds=7)
    rows = []
    for name, (_, amount) in jobs.items():
        one, every = amount / times[name, 1], amount / times[name, threads]
        ratios = f"{one / reference:.2f}", f"{every / threads / reference:.2f}"
        rows.append([name, f"{one / 1e6:.1f}", *ratios, f"{every / one:.2f}"])
    headings = ["Type", f"M {unit}/s, one core", "Ratio to OpenSSL", f"Ratio a core, on {threads}"]
    return table(title, [*headings, "Scaling"], rows)


def message_lengths(reference: float) -> Report:
    """Every place of the counter in SHA-256's last block, after a message of some length."""
    messages = {tail: bytes(1024 + tail - LMS_PREFIX) for tail in range(64)}
    works = {
        tail: searching(SEARCHED[0], 22, text, HBS_THREADS=1) for tail, text in messages.items()
    }
    times = best_seconds(works, rounds=3)
    rows = []
    for first, last, blocks in [(0, 47, 1), (48, 56, 2), (57, 63, 1)]:
        ratios = [2**22 / times[tail] / reference for tail in range(first, last + 1)]
        rows.append([f"{first} to {last}", blocks, f"{min(ratios):.2f} to {max(ratios):.2f}"])
    headings = ["Bytes ahead of the counter, modulo 64", "Blocks a counter", "Ratio to OpenSSL"]
    return table("Counter search by message length", headings, rows)


def kernels() -> Report:
    key_type, rows = parse_type("lms-sha256-h10-w4"), []
    for kernel in kernel_names():
        variables: dict[str, Any] = {"HBS_KERNEL": kernel, "HBS_THREADS": 1}
        works = {
            2**20: searching(key_type.name, 20, **variables),
            keygen_blocks(key_type): generating(key_type.name, **variables),
        }
        times = best_seconds(works, rounds=3)
        rows.append([kernel, *(f"{amount / time / 1e6:.1f}" for amount, time in times.items())])
    return table("Kernels, on one core", ["Kernel", "M counters/s", "M keygen blocks/s"], rows)


def beside_peers() -> Report:
    lms, xmss = parse_type("lms-sha256-h10-w4"), parse_type("xmss-sha2-10-256")
    others = {(lms, "pyhsslms"): lambda: pyhsslms.LmsPrivateKey(*peers.pyhsslms_codes(lms))}
    if shutil.which("botan"):
        options = "--algo=XMSS", f"--params={peers.botan_name(xmss)}"
        others[xmss, "Botan"] = partial(peers.botan, "keygen", *options)
    ours = {key_type: generating(key_type.name) for key_type, _ in others}
    times = best_seconds(others | ours, rounds=3)
    rows = [[one, f"{times[one]:.3f}", f"{peer}: {times[one, peer]:.2f}"] for one, peer in others]
    return table("Key generation beside other signers", ["Type", "Seconds", "Peer, seconds"], rows)


def run(options: argparse.Namespace) -> Report:
    reference = max(openssl_rate() for _ in range(3))
    machine = [[kernel_name(), thread_count(), f"{reference / 1e6:.1f}"]]
    report = table("Machine", ["Kernel", "Threads", "OpenSSL, M blocks/s"], machine)
    bits = {name: 21 if "shake" in name else 24 for name in SEARCHED}
    searches = {name: (partial(searching, name, bits[name]), 2 ** bits[name]) for name in SEARCHED}
    keys = {
        name: (partial(generating, name), keygen_blocks(parse_type(name))) for name in GENERATED
    }
    report |= rate_table("Counter search", "counters", searches, reference)
    report |= message_lengths(reference)
    report |= rate_table("Key generation", "blocks", keys, reference)
    return report | kernels() | beside_peers()

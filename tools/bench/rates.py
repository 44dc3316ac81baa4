"""The rates of the counter search and of key generation, beside OpenSSL, Botan and pyhsslms."""

from __future__ import annotations

import argparse
import shutil
import statistics
from collections.abc import Callable, Mapping
from functools import partial

import pyhsslms

from hbs_sign.schemes import KeyType, generate, parse_type
from hbs_sign.schemes.lms import LmsType
from hbs_sign.schemes.native import kernel_name
from hbs_sign.support.settings import thread_count
from tools.bench.measuring import (
    Report,
    Work,
    best_seconds,
    openssl_rate,
    rate_beside_openssl,
    setting,
    table,
)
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
    title: str, unit: str, jobs: Mapping[str, tuple[Callable[..., Work], float]]
) -> Report:
    """`jobs` gives, by name, a function that makes the work and the amount of that work."""
    threads, rows = thread_count(), []
    for name, (make, amount) in jobs.items():
        rate = rate_beside_openssl(make(HBS_THREADS=1), amount, rounds=11)
        times = best_seconds({n: make(HBS_THREADS=n) for n in {1, threads}}, rounds=2)
        ratio = "{:.2f} ({:.2f} to {:.2f})".format(rate.ratio, *rate.spread)
        rows.append(
            [name, f"{rate.per_second / 1e6:.1f}", ratio, f"{times[1] / times[threads]:.2f}"]
        )
    headings = ["Type", f"M {unit} a CPU-second", "Ratio to OpenSSL (quartiles)"]
    return table(title, [*headings, f"Speed-up on {threads} cores"], rows)


def message_lengths() -> Report:
    """Every place of the counter in SHA-256's last block, after a message of some length."""

    def ratio(tail: int) -> float:
        work = searching(SEARCHED[0], 21, bytes(1024 + tail - LMS_PREFIX), HBS_THREADS=1)
        return rate_beside_openssl(work, 2**21, rounds=3).ratio

    rows = []
    for first, last, blocks in [(0, 47, 1), (48, 56, 2), (57, 63, 1)]:
        ratios = [ratio(tail) for tail in range(first, last + 1)]
        rows.append([f"{first} to {last}", blocks, f"{min(ratios):.2f} to {max(ratios):.2f}"])
    headings = ["Bytes ahead of the counter, modulo 64", "Blocks a counter", "Ratio to OpenSSL"]
    return table("Counter search by message length", headings, rows)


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
    reference = statistics.median(openssl_rate() for _ in range(9))
    machine = [[kernel_name(), thread_count(), f"{reference / 1e6:.1f}"]]
    report = table("Machine", ["Kernel", "Threads", "OpenSSL, M blocks/s"], machine)
    bits = {name: 21 if "shake" in name else 24 for name in SEARCHED}
    searches = {name: (partial(searching, name, bits[name]), 2 ** bits[name]) for name in SEARCHED}
    keys = {
        name: (partial(generating, name), keygen_blocks(parse_type(name))) for name in GENERATED
    }
    report |= rate_table("Counter search", "counters", searches)
    report |= message_lengths()
    report |= rate_table("Key generation", "blocks", keys)
    return report | beside_peers()

"""Key generation and signing with a draft SLH-DSA set, at full size."""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from hbs_sign.schemes import PrivateKey, parse_type
from hbs_sign.schemes.keytype import StatelessType, Work
from tools.bench.measuring import Report, setting, table, take_turns
from tools.rigs.signers import new_signer, sign

NAME = "slh-dsa-sha2-128-24"
_ADDRESS_SIZE = 22


def blocks(works: list[Work]) -> int:
    """For each leaf: its chains from their secrets, their compression, and one inner node."""
    hash, total = parse_type(NAME).hash, 0
    for _, ots, leaves in works:
        if ots is None:
            total += 3 * leaves
        else:
            compression = hash.blocks(_ADDRESS_SIZE + ots.signature_size)
            total += ((ots.chains << ots.bits) + compression + 1) * leaves
    return total


def run(options: argparse.Namespace) -> Report:
    key_type = parse_type(NAME)
    assert isinstance(key_type, StatelessType)
    signers: list[PrivateKey] = []
    with tempfile.TemporaryDirectory() as folder, setting(HBS_THREADS=1):
        works = {
            "keygen": lambda: signers.append(new_signer(NAME, Path(folder, str(len(signers))))),
            "sign": lambda: sign(signers[-1], None),
        }
        rounds = take_turns(works, 3, time.process_time)
    amounts = {"keygen": blocks(key_type.keygen_work), "sign": blocks(key_type.signing_work)}
    rows = []
    for name, amount in amounts.items():
        median = statistics.median(one[name] for one in rounds)
        rows.append([name, f"{amount / 1e6:,.0f}", f"{median:.1f}", f"{amount / median / 1e6:.1f}"])
    return table(NAME, ["Work", "M blocks", "CPU-seconds", "M blocks a CPU-second"], rows)

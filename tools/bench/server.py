"""How many untuned images one signing server signs a second, and in how much memory.

Each client opens a new TLS connection for each image, and verifies the answer, as a CI job does.
The clients share this machine with the server. It reads /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hbs_sign import generate_key, open_signer
from hbs_sign.keys.request import SignRequest
from hbs_sign.support.message import Message
from tools.rigs.backends import BACKENDS, scratch
from tools.rigs.certificates import Authority
from tools.rigs.signing_server import SigningServer, client_settings, hashed_image

from .measuring import Row, setting, table

TARGET_PER_SECOND = 20
#: How much the memory may grow after the first round, which starts the threads.
TARGET_GROWTH = 0.1
IMAGE_SIZE = 256 << 10
HEADINGS = ("Round", "Images a second", "Server CPU an image", "Clients' CPU an image", "Memory")


def usage(pid: int | None) -> tuple[float, float]:
    """A process's CPU seconds so far, and its resident memory in MiB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def measure(server: SigningServer, options: argparse.Namespace) -> tuple[list[Row], bool]:
    signer, payload = open_signer(f"{server.url}/keys/product"), os.urandom(IMAGE_SIZE - 32)

    def sign(number: int) -> int | None:
        hashed = hashed_image(payload, number)
        return signer.serve(SignRequest(Message(hashlib.sha256(hashed).digest()), hashed)).leaf

    rows: list[Row] = []
    count, leaves, total, memory = options.images, set(), 0.0, []
    with ThreadPoolExecutor(options.clients) as clients:
        for number in range(options.rounds):
            before = time.perf_counter(), usage(server.process.pid)[0], time.process_time()
            leaves |= set(clients.map(sign, range(number * count, (number + 1) * count)))
            served, resident = usage(server.process.pid)
            elapsed = time.perf_counter() - before[0]
            costs = (served - before[1], time.process_time() - before[2])
            each = (f"{1000 * cost / count:.1f} ms" for cost in costs)
            rows.append([number + 1, f"{count / elapsed:.1f}", *each, f"{resident:.0f} MiB"])
            total += elapsed
            memory.append(resident)
    assert len(leaves) == count * options.rounds, "a leaf signed twice"
    is_flat = memory[-1] <= memory[0] * (1 + TARGET_GROWTH)
    return rows, is_flat and len(leaves) / total >= TARGET_PER_SECOND


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=BACKENDS, default="sqlite")
    parser.add_argument("--type", default="lms-sha256-h15-w4", help="the key type")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--images", type=int, default=200, help="in each round")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args(arguments)
    with scratch(options.backend) as (folder, database):
        authority, home = Authority(folder), folder / "home"
        state = database.url("bench") if database else str(folder / "product.state")
        tables = (
            f"[keys.product]\nkey = 'product.key'\nstate = '{state}'\nallow = ['cert:ci']\n"
            "passphrase_file = 'passphrase'\nsignatures_per_day = 1000000\n"
            "[limits]\nrequests_per_minute = 1000000"
        )
        (folder / "passphrase").write_text("bench")
        with setting(XDG_STATE_HOME=home, **client_settings(authority, "ci")):
            generate_key(folder / "product.key", options.type, passphrase=b"bench", state=state)
            with SigningServer(folder, "server", authority, tables, home) as server:
                rows, is_met = measure(server, options)
    table(f"{options.clients} clients, {options.type}, {options.backend}", HEADINGS, rows)
    print(f"\n{TARGET_PER_SECOND} images a second in flat memory: {'met' if is_met else 'MISSED'}")
    return not is_met


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

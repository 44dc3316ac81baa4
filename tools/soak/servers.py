"""Two signing servers share one PostgreSQL ledger, and are killed at random while clients sign.

A client whose server dies asks either server again. Afterwards no leaf may appear twice, and each
image must have cost exactly one leaf.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import random
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

from hbs_sign import SignResult, Tuning, audit_releases, generate_key, open_signer, read_log
from hbs_sign.errors import SignerError
from hbs_sign.keys.request import SignRequest
from hbs_sign.support.message import Message
from tools.rigs.backends import scratch
from tools.rigs.certificates import Authority
from tools.rigs.signing_server import SigningServer, client_settings, hashed_image

STALL_SECONDS = 300
# Not a search by time, whose leaf no other server may finish.
TUNING = Tuning(bits=4)
#: One image in so many is also asked of both servers at once.
DUPLICATE_EVERY = 10


class Clients:
    def __init__(self, servers: Sequence[SigningServer]) -> None:
        self._signers = [open_signer(f"{each.url}/keys/product", tuning=TUNING) for each in servers]
        self.retries: list[int] = []

    def sign(self, number: int, first: int) -> SignResult:
        hashed = hashed_image(b"firmware", number)
        digest = hashlib.sha256(hashed).digest()
        request = SignRequest(Message(digest), hashed)
        signer, deadline = self._signers[first], time.monotonic() + STALL_SECONDS
        while True:
            try:
                return replace(signer.serve(request), digest=digest)  # as the log names it
            except SignerError as error:
                if not str(error).startswith("cannot reach") or time.monotonic() > deadline:
                    raise
            self.retries.append(number)
            time.sleep(0.05)
            signer = random.choice(self._signers)


def sign_under_fire(
    servers: Sequence[SigningServer], options: argparse.Namespace
) -> tuple[list[SignResult], int]:
    """The answers, and the number of retries. The kills are spread evenly over the signatures."""
    clients, chance = Clients(servers), random.Random(options.seed)
    jobs: list[Future[SignResult]] = []
    pool = ThreadPoolExecutor(options.clients)
    try:
        for number in range(options.signatures):
            places = [chance.randrange(2)] if number % DUPLICATE_EVERY else [0, 1]
            jobs += [pool.submit(clients.sign, number, place) for place in places]
        for kill in range(options.kills):
            jobs[kill * len(jobs) // options.kills].result()
            time.sleep(chance.uniform(0, 0.05))
            assert all(each.process.is_alive() for each in servers), "a server died unkilled"
            victim = chance.choice(servers)
            victim.kill()
            victim.start()
        return [job.result() for job in jobs], len(clients.retries)
    finally:
        pool.shutdown(cancel_futures=True)


def check(key: Path, state: str, answers: Sequence[SignResult], images: int) -> None:
    """Compare the answers with each other and with the log, and then audit that."""
    distinct = {(answer.leaf, answer.digest.hex(), answer.detached) for answer in answers}
    assert len({leaf for leaf, _, _ in distinct}) == len(distinct), "a leaf signed twice"
    assert len(distinct) == images, "a repeated request got a second leaf"
    log = [line for line in read_log(key, state=state).log if line.leaf is not None]
    assert len(log) == images, "a kill cost a leaf"
    signed = {(line.leaf, line.digest) for line in log if line.outcome == "signed"}
    assert signed == {(leaf, digest) for leaf, digest, _ in distinct}, "the log differs"
    assert audit_releases(key, states=[state]).findings == []


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", default="lms-sha256-192-h15-w2", help="the key type")
    parser.add_argument("--signatures", type=int, default=5_000)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options, started = parser.parse_args(arguments), time.monotonic()
    with scratch("postgresql") as (folder, database):
        assert database
        authority, key, state = Authority(folder), folder / "product.key", database.url("soak")
        tables = (
            f"[keys.product]\nkey = '{key}'\nstate = '{state}'\nallow = ['cert:ci']\n"
            f"signatures_per_day = {options.signatures}\n[limits]\nrequests_per_minute = 1000000"
        )
        settings = {"XDG_STATE_HOME": str(folder / "home"), "HBS_THREADS": "1"}
        with (
            mock.patch.dict(os.environ, settings | client_settings(authority, "ci")),
            mock.patch("hbs_sign.keys.remote.RETRY_SECONDS", ()),
        ):
            generate_key(key, options.type, state=state)
            with (
                SigningServer(folder, "one", authority, tables) as one,
                SigningServer(folder, "two", authority, tables) as two,
            ):
                answers, retries = sign_under_fire([one, two], options)
            check(key, state, answers, options.signatures)
    print(
        f"{options.signatures} images from {options.clients} clients and 2 servers, with "
        f"{options.kills} kills and {retries} retries in {time.monotonic() - started:.0f} s; "
        "no leaf twice, no leaf lost, every signature in the log"
    )


if __name__ == "__main__":
    main(sys.argv[1:])

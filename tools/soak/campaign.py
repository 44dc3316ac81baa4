"""Many signers release images with one key while they are killed at random.

Afterwards no leaf may appear twice, and every released image must be whole and in the log.
"""

from __future__ import annotations

import argparse
import os
import random
import select
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from hbs_sign import audit_releases, read_log
from hbs_sign.image import read_signed
from tools.rigs.backends import BACKENDS, scratch
from tools.rigs.postgres import Server
from tools.rigs.sites import Site

STALL_SECONDS = 300


def sign_for_ever(site: Site, releases: Path, progress: int) -> None:
    os.environ["HBS_THREADS"] = "1"
    if site.server:  # a runner with its own witness, so that only the server's lock protects it
        site.home = site.home.with_name(f"runner-{os.getpid()}")
    while True:
        name = os.urandom(16).hex()
        site.sign_image(releases / f"{name}.bin", name.encode())
        os.write(progress, b".")  # fails, and so ends this signer, if the campaign is gone


def start_signer(site: Site, releases: Path, pipe: tuple[int, int]) -> int:
    if pid := os.fork():
        return pid
    try:
        os.close(pipe[0])
        sign_for_ever(site, releases, pipe[1])
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    if not os.WIFSIGNALED(os.waitpid(pid, 0)[1]):
        raise AssertionError("a signer failed without being killed")


def release_under_fire(site: Site, releases: Path, options: argparse.Namespace) -> int:
    """Returns the number of kills. They are spread evenly over the signatures."""
    chance, pipe = random.Random(options.seed), os.pipe()
    signers = [start_signer(site, releases, pipe) for _ in range(options.signers)]
    released = kills = 0
    try:
        while released < options.signatures or kills < options.kills:
            if not select.select(pipe[:1], [], [], STALL_SECONDS)[0]:
                raise AssertionError("the signers have stalled")
            released += len(os.read(pipe[0], 4096))
            while kills < min(options.kills, released * options.kills // options.signatures):
                time.sleep(chance.uniform(0, 0.01))
                kill(signers.pop(chance.randrange(len(signers))))
                signers.append(start_signer(site, releases, pipe))
                kills += 1
    finally:
        for pid in signers:
            os.kill(pid, signal.SIGKILL)
        ended = [os.waitpid(pid, 0)[1] for pid in signers]
        for descriptor in pipe:
            os.close(descriptor)
    assert all(map(os.WIFSIGNALED, ended)), "a signer failed without being killed"
    return kills


def check(site: Site, releases: Path) -> tuple[int, Counter[str]]:
    """Compare the images with the log, first directly and then with the audit."""
    # A kill just before the last rename leaves a whole image under a temporary name.
    images = [path for path in releases.iterdir() if path.suffix != ".in"]
    log = [line for line in read_log(site.key, state=site.state).log if line.leaf is not None]
    assert len({line.leaf for line in log}) == len(log), "a leaf is in the log twice"
    signed = {line.leaf: line.digest for line in log if line.outcome == "signed"}
    for image in map(read_signed, images):
        leaf = site.public.leaf(image.signature)
        assert signed.pop(leaf, None) == image.digest.hex(), f"leaf {leaf} is reused or unlogged"
    with site.here():
        report = audit_releases(site.key, images, states=[site.state] if site.state else [])
    assert report.findings == []
    assert site.status().used == len(log)
    return len(images), Counter(line.outcome for line in log)


def run(
    folder: Path, server: Server | None, options: argparse.Namespace
) -> tuple[int, int, Counter[str]]:
    site, releases = Site(folder, "soak", server).create(options.type), folder / "releases"
    releases.mkdir()
    site.sign_image(releases / "first.bin")  # so that the signers inherit every import
    kills = release_under_fire(site, releases, options)
    return kills, *check(site, releases)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=BACKENDS, action="append")
    parser.add_argument("--type", default="lms-sha256-192-h15-w2", help="the key type")
    parser.add_argument("--signatures", type=int, default=10_000)
    parser.add_argument("--signers", type=int, default=16)
    parser.add_argument("--kills", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str]) -> None:
    options = parse(arguments)
    for backend in options.backend or BACKENDS:
        started = time.monotonic()
        with scratch(backend) as (folder, server):
            kills, images, outcomes = run(folder, server, options)
        print(
            f"{backend}: {images} images from {options.signers} signers with {kills} kills in "
            f"{time.monotonic() - started:.0f} s; no leaf twice, every image in the log; "
            f"{outcomes['reserved']} leaves lost to kills",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])

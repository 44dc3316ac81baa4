"""`sign-tool serve` as a process of our own, on a loopback port, with a witness of its own."""

from __future__ import annotations

import multiprocessing
import os
import re
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path

from hbs_sign.cli import main

from .certificates import LOOPBACK, Authority

_START_SECONDS = 120

# Forking a process that has the imports makes a restart cost milliseconds, and not a second.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "hbs_sign.server.running"])


class SigningServer:
    """`tables` is all of server.toml but `listen` and `tls`. Use it as a context manager."""

    def __init__(
        self, folder: Path, name: str, authority: Authority, tables: str, home: Path | None = None
    ) -> None:
        self.config, self.log = folder / f"{name}.toml", folder / f"{name}.log"
        self.tables = tables
        self.home = home or folder / f"{name}.home"
        self.port = 0
        pem = authority.server()
        self._tls = (
            f"tls = {{ certificate = '{pem}', key = '{pem}', client_ca = '{authority.file}' }}"
        )

    @property
    def url(self) -> str:
        return f"https://{LOOPBACK}:{self.port}"

    def write_config(self) -> Path:
        self.config.write_text(f"listen = '{LOOPBACK}:{self.port}'\n{self._tls}\n{self.tables}")
        return self.config

    def start(self, prepare: Callable[[], None] | None = None) -> SigningServer:
        """On the port that it had before, if any. `prepare` runs first, in the new process."""
        self.log.write_text("")
        environment = {**os.environ, "XDG_STATE_HOME": str(self.home), "no_proxy": LOOPBACK}
        arguments = (self.write_config(), self.log, environment, prepare)
        self.process = _PROCESSES.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        deadline = time.monotonic() + _START_SECONDS
        while not (found := re.search(r"Serving https://[\d.]+:(\d+)/", self.log.read_text())):
            if not self.process.is_alive() or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"the server did not start: {self.log.read_text()}")
            time.sleep(0.02)
        self.port = int(found[1])
        return self

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def __enter__(self) -> SigningServer:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()


def _serve(
    config: Path, log: Path, environment: dict[str, str], prepare: Callable[[], None] | None
) -> None:
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as stream:
        for descriptor in (1, 2):
            os.dup2(stream.fileno(), descriptor)
    if prepare:
        prepare()
    sys.exit(main(["serve", str(config)]))


def client_settings(authority: Authority, name: str) -> dict[str, str]:
    """The environment of a client whose certificate has this name."""
    return {
        "HBS_CA_FILE": str(authority.file),
        "HBS_CLIENT_CERT": str(authority.client(name)),
        "no_proxy": LOOPBACK,
    }


def hashed_image(payload: bytes, build: int = 0) -> bytes:
    """The header and payload of an image of version 1.0.0+`build`, which is what a client sends."""
    fields = (0x96F3B83D, 0, 32, 0, len(payload), 0, 1, 0, 0, build)
    return struct.pack("<IIHHIIBBHI4x", *fields) + payload

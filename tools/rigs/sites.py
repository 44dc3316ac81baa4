"""Places that hold a key: each has its own folder, its own witnesses and its own ledger."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import hbs_sign
from hbs_sign import KeyStatus, SignResult
from hbs_sign.ledger import signing
from hbs_sign.ledger.creation import create_key
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.ledger.status import read_status
from hbs_sign.schemes import Tuning
from hbs_sign.support.message import Message
from tools.rigs.postgres import Server

SMALL = "lms-sha256-h5-w2"
IMAGE = hbs_sign.ImageOptions(version="1.2.3", header_size=32, slot_size=0x20000, pad_header=True)

SomeSite = TypeVar("SomeSite", bound="Site")

_serial = itertools.count()


def fresh_message() -> bytes:
    return next(_serial).to_bytes(32, "big")


class Site:
    """With a `server` the ledger is in the database of the site's name, else beside the key."""

    def __init__(
        self, root: Path, name: str, server: Server | None = None, home: Path | None = None
    ) -> None:
        self.name = name
        self.server = server
        self.folder = root / name
        self.folder.mkdir(exist_ok=True)
        self.home = home or root / f"{name}-home"
        self.key = self.folder / "product.key"
        self.ledger = self.folder / "product.key.state"
        self.state = server.url(name) if server else None

    def here(self) -> contextlib.AbstractContextManager[object]:
        return mock.patch.dict(os.environ, XDG_STATE_HOME=str(self.home))

    def create(self: SomeSite, key_type: str = SMALL, **options: Any) -> SomeSite:
        with self.here():
            self.public = create_key(self.key, key_type, state=self.state, **options)
        return self

    @contextlib.contextmanager
    def open(self, **options: Any) -> Iterator[OpenKey]:
        with self.here(), OpenKey(self.key, state=self.state, **options) as key:
            yield key

    def sign(
        self, message: bytes | None = None, tuning: Tuning | None = None, **options: Any
    ) -> SignResult:
        with self.open() as key:
            return signing.sign(
                key, Message(message or fresh_message()), tuning or Tuning(), **options
            )

    def sign_image(self, output: Path, payload: bytes | None = None, bits: int = 0) -> Path:
        firmware = output.with_suffix(".in")
        firmware.write_bytes(payload or b"firmware" + fresh_message())
        with self.here():
            hbs_sign.sign_image(
                self.key, firmware, output, IMAGE, tuning=Tuning(bits), state=self.state
            )
        firmware.unlink()
        return output

    def status(self) -> KeyStatus:
        with self.open() as key:
            return read_status(key)

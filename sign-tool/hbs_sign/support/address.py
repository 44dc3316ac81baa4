"""The forms of -k: a file, a key in a token, or a key on a signing server."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError

_SCHEME = re.compile(r"(pkcs11):|(https?)://", re.IGNORECASE)


@dataclass(frozen=True)
class KeyAddress:
    """A key that is no file. It passes wherever a path does, and keeps its text exactly."""

    text: str

    def __post_init__(self) -> None:
        if "pin-value" in self.text.lower():  # before any message can quote it
            raise UsageError(
                "a PIN is never an argument, because other users and logs see those; replace "
                "pin-value with pin-source=file:PATH, or give the PIN as a passphrase"
            )

    @property
    def is_remote(self) -> bool:
        """Whether a signing server holds the key. Otherwise a PKCS#11 token does."""
        return self.text.lower().startswith("http")

    def __fspath__(self) -> str:
        return self.text

    def __str__(self) -> str:
        return self.text


KeyPlace = Path | KeyAddress


def is_remote(key: str | os.PathLike[str]) -> bool:
    place = key_place(key)
    return isinstance(place, KeyAddress) and place.is_remote


def key_place(key: str | os.PathLike[str]) -> KeyPlace:
    """Where a key is. Only text can be an address, so a Path is always a file."""
    if isinstance(key, KeyAddress):
        return key
    return KeyAddress(key) if isinstance(key, str) and _SCHEME.match(key) else Path(key)

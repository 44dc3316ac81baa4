"""Refusing an output before any work is done for it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import OutputError
from .document import kind_of
from .files import beside, check_writable
from .inputs import SMALL_FILE_LIMIT
from .key_material import holds_private_key

_STATE_SUFFIXES = (".state", ".state-journal", ".state-wal", ".state-shm", ".cache", ".partial")


def key_paths(*keys: Path | None) -> list[Path]:
    """Key files, and the files that each may keep beside itself, whether or not they exist."""
    found = [Path(os.path.realpath(key)) for key in keys if key is not None]
    return [*found, *(beside(key, end) for key in found if key.name for end in _STATE_SUFFIXES)]


def check_output(path: Path, protected: Iterable[Path | None] = ()) -> None:
    """Raise OutputError if `path` cannot be written, is protected, or holds any key's secrets."""
    for other in protected:
        if other is not None and same_file(path, other):
            raise OutputError(f"will not write {path}: it is {_role(other)}")
    check_writable(path)
    if precious := precious_content(path):
        raise OutputError(f"will not write {path}: it is {precious}")


def same_file(one: Path, other: Path) -> bool:
    if os.path.isfile(one) and os.path.isfile(other):
        with contextlib.suppress(FileNotFoundError):  # another signer's journal comes and goes
            return os.path.samefile(one, other)
    if os.path.exists(one):
        return False  # a device, or a file where the other is none
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def _role(path: Path) -> str:
    if path.name.endswith(_STATE_SUFFIXES):
        return "part of the key's state"
    return precious_content(path) or "a key, its state or another file that this command uses"


def precious_content(path: Path) -> str | None:
    """What a file is, if it is one that nothing may replace."""
    start = _start(path)
    if holds_private_key(start):
        return "a private key"
    if kind := kind_of(path):
        return f"a key's {kind} file"
    if start.startswith(b"SQLite format 3\x00"):
        return "a database, and may be a key's state"
    return None


def _start(path: Path) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as stream:
        return stream.read(SMALL_FILE_LIMIT + 1)

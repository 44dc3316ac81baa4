"""Exclusive locks between processes and threads, which the system frees when the holder dies.

Every release of sign-tool takes the same system lock on the same file, and removes the file when it
is done, so that two versions at work at once exclude each other. filelock's FileLock keeps its file
and may fall back to a lock of another kind, which is why only its primitive is used.
"""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from ..errors import StateError
from .files import discard, sync_directory

_POLL_SECONDS = 0.005


@contextlib.contextmanager
def locked(path: Path, *, required: bool = True) -> Iterator[None]:
    """Hold the lock named `path`. The file exists only while somebody wants the lock.

    A lock that only saves work is not `required`: if it cannot be taken, the block runs anyway.
    """
    descriptor = None
    try:
        descriptor = _acquire(path)
    except OSError as error:
        if required:
            raise StateError(f"cannot lock {path}: {error.strerror}") from None
    try:
        yield
    finally:
        if descriptor is not None:
            discard(path)  # fails on Windows, where the file simply stays
            with contextlib.suppress(OSError):
                unlock_descriptor(descriptor)
            os.close(descriptor)


def _acquire(path: Path) -> int:
    _make_folder(path.parent)
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            lock_descriptor(descriptor, poll_interval=_POLL_SECONDS)
            # The last holder removed its file, so only a lock on the present one counts.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                    return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _make_folder(path: Path) -> None:
    if not path.is_dir():
        if path == path.parent:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        _make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync_directory(path.parent)

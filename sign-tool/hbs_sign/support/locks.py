"""Exclusive locks between processes and threads, which the system frees when the holder dies."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import StateError
from .files import discard, sync_directory

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                return
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # how it reports ten seconds of waiting
                    raise

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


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
                _unlock(descriptor)
            os.close(descriptor)


def _acquire(path: Path) -> int:
    _make_folder(path.parent)
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _lock(descriptor)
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

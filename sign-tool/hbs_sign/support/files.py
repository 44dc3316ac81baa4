"""Files that appear whole and durable, or not at all."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from ..errors import OutputError

#: Stands for standard output, where a path is expected.
STANDARD_OUTPUT = Path("<standard output>")

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EPERM}


def write_atomically(
    path: str | os.PathLike[str],
    data: bytes | Iterable[bytes],
    *,
    mode: int | None = None,
    overwrite: bool = True,
) -> None:
    """Write `data` so that a crash leaves the old file or the new one, never a part.

    Symbolic links are followed. Without `mode`, a replaced file keeps its permissions and a new
    one follows the umask. A device or a pipe is simply written to.
    """
    chunks = [data] if isinstance(data, bytes) else data
    try:
        if path == STANDARD_OUTPUT:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
            return
        if not overwrite and os.path.lexists(path):
            raise FileExistsError
        existing = _mode_of(path)
        if existing is not None and not stat.S_ISREG(existing):
            with open(path, "wb") as stream:
                stream.writelines(chunks)
            return
        if mode is None and existing is not None:
            mode = stat.S_IMODE(existing)
        _write_file(Path(os.path.realpath(path)), chunks, mode, overwrite)
    except FileExistsError:
        raise OutputError(f"{path} already exists") from None
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None


def update_files(folder: Path, files: dict[str, bytes]) -> None:
    """Write generated sources. One that is left untouched spares a build its recompilation."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot create {folder}: {error.strerror}") from None
    for name, data in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != data:
            write_atomically(folder / name, data)


def check_writable(path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
    """Raise OutputError now if write_atomically() is bound to fail later."""
    if path == STANDARD_OUTPUT:
        return
    if not overwrite and os.path.lexists(path):
        raise OutputError(f"{path} already exists")
    try:
        existing = _mode_of(path)
        if existing is not None:
            if stat.S_ISDIR(existing):
                raise OutputError(f"cannot write {path}: it is a directory")
            if not os.access(path, os.W_OK):
                raise OutputError(f"cannot write {path}: it is read-only")
            if not stat.S_ISREG(existing):
                return
        probe = _temporary_name(Path(os.path.realpath(path)))
        descriptor = _open_unnamed(probe.parent, 0o600)
        if descriptor is not None:
            os.close(descriptor)
        else:
            os.close(os.open(probe, _CREATE, 0o600))
            probe.unlink()
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None


def beside(path: Path, suffix: str) -> Path:
    """The file whose name is that of `path` followed by `suffix`."""
    return path.with_name(path.name + suffix)


def discard(path: Path) -> None:
    """Remove a file that does no harm if it stays."""
    with contextlib.suppress(OSError):
        path.unlink()


def sync_file(descriptor: int) -> None:
    """Push a file to the medium. On macOS fsync() stops at the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)


def sync_directory(path: Path) -> None:
    """Make the names in a directory durable, where the platform has a way to ask."""
    if sys.platform == "win32" or not os.access(path, os.R_OK):
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_file(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def _mode_of(path: str | os.PathLike[str]) -> int | None:
    try:
        return os.stat(path).st_mode
    except FileNotFoundError:
        return None


def _temporary_name(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")


def _open_unnamed(directory: Path, mode: int) -> int | None:
    """Open a file that vanishes if the process is killed. Only Linux has them."""
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(directory, os.O_WRONLY | os.O_TMPFILE, mode)
    return None


def _write_file(target: Path, chunks: Iterable[bytes], mode: int | None, overwrite: bool) -> None:
    temporary = _temporary_name(target)
    first_mode = 0o666 if mode is None else mode
    unnamed = _open_unnamed(target.parent, first_mode)
    descriptor = os.open(temporary, _CREATE, first_mode) if unnamed is None else unnamed
    try:
        with open(descriptor, "wb") as stream:
            if mode is not None and sys.platform != "win32":
                with contextlib.suppress(OSError):  # FAT has no modes
                    os.fchmod(descriptor, mode)
            stream.writelines(chunks)
            stream.flush()
            sync_file(descriptor)
            if unnamed is not None:
                # A directory descriptor makes Python call linkat(), which can follow this link.
                name = temporary if overwrite else target
                os.link(f"/proc/self/fd/{unnamed}", name, src_dir_fd=unnamed)
        if overwrite:
            os.replace(temporary, target)
        elif unnamed is None:
            _rename_exclusively(temporary, target)
    finally:
        discard(temporary)
    sync_directory(target.parent)


def _rename_exclusively(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        if os.path.lexists(target):  # FAT has no hard links
            raise FileExistsError from None
        os.rename(source, target)

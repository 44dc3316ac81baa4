"""Things that go wrong around a command. They work at the system's level, on any version."""

import builtins
import contextlib
import errno
import itertools
import os
from unittest import mock

KILLED = 99


@contextlib.contextmanager
def read_only(paths):
    """As if these files were on a read-only medium, which holds for root too."""
    names = set(map(str, paths))
    real_open, real_os_open, real_access = builtins.open, os.open, os.access

    def refuse(path, writing):
        if writing and str(path) in names:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    def guarded_open(path, mode="r", *rest, **options):
        refuse(path, set(mode) & set("wa+"))
        return real_open(path, mode, *rest, **options)

    def guarded_os_open(path, flags, *rest, **options):
        refuse(path, flags & (os.O_WRONLY | os.O_RDWR))
        return real_os_open(path, flags, *rest, **options)

    def guarded_access(path, mode):
        return not (mode & os.W_OK and str(path) in names) and real_access(path, mode)

    with (
        mock.patch.object(builtins, "open", guarded_open),
        mock.patch.multiple(os, open=guarded_os_open, access=guarded_access),
    ):
        yield


def at_sync(number, happen):
    """Call `happen` just before a command's sync of that number."""
    real, count = os.fsync, itertools.count()

    def fsync(descriptor):
        if next(count) == number:
            happen()
        real(descriptor)

    return mock.patch.object(os, "fsync", fsync)


def disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def no_room_for(path):
    """A new file of this name cannot be made."""
    real = os.link

    def link(source, target, **options):
        return disk_full() if str(target) == str(path) else real(source, target, **options)

    return mock.patch.object(os, "link", link)


def killed_at_sync(number, action):
    """Run `action` in a process that dies, with no cleaning up, at that sync. Says if it did."""
    if (pid := os.fork()) == 0:
        try:
            with at_sync(number, lambda: os._exit(KILLED)):
                action()
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == KILLED


def files_under(*folders):
    """The content of every file but the locks, to show that a refused command changed nothing."""
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file() and path.suffix != ".lock"}

"""A device under the real first stage, and what MCUboot and the application would do to it."""

from functools import cache

from tools.m4.first_stage import Device, build
from tools.rigs.bootloaders import PENDING_MARK, QUICK_TYPE, bootloader, entry_of, store

OLDER, OLD, NEW, NEWER = (1, 9, 9, 9), (2, 4, 0, 0), (2, 4, 0, 1), (3, 0, 0, 0)
ATTEMPTS = 3


@cache
def _emulator(board):
    return Device(board, build(board, [QUICK_TYPE]))


def fielded(board, version=OLD):
    """A device whose bootloader has started the application before."""
    device = _emulator(board)
    device.chip.worn = range(0)
    device.program({board.store: store(version), board.installed: bootloader(version)})
    assert started(device) == (version, False)
    return device


def started(device):
    """Reset, and return the version that was started and whether a watchdog runs; or None."""
    boot = device.boot()
    if boot.entry is None:
        return None
    assert device.chip.is_protected(0), "the first stage did not lock itself"
    (version,) = (each for each in (OLDER, OLD, NEW, NEWER) if entry_of(each) == boot.entry)
    return version, boot.watchdog_seconds is not None


def upload(device, image, *, pending=True, skip=0):
    """As MCUmgr does. Swap using offset skips a sector."""
    board = device.board
    end = board.trailer + board.sector_size
    device.write(board.update, b"\xff" * (end - board.update))
    device.write(board.update + skip, image)
    if pending:
        device.write(end - len(PENDING_MARK), PENDING_MARK)


def is_pending(device):
    end = device.board.trailer + device.board.sector_size
    return device.holds(end - len(PENDING_MARK), PENDING_MARK)


def keep(device, version):
    """As MCUboot does once it has an application to start."""
    device.write(device.board.store, store(version))

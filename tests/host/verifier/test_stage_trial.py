"""MCUboot resets the chip while it believes that it is on trial, so it must know when it is not."""

import ctypes
from ctypes import byref, c_bool, c_size_t, c_void_p

import pytest

from tests.support.trust_device import READ, Flash, Store, structure
from tools.rigs.bootloaders import bootloader, store

OLD, NEW, UNWRITTEN = (1, 0, 0, 0), (2, 0, 0, 0), (0, 0, 0, 0)
AREA = 4096
Stage = structure(
    read=READ,
    **dict.fromkeys(("erase", "program", "context"), c_void_p),
    **dict.fromkeys(("installed", "backup", "room", "update", "trailer", "sector_size"), c_size_t),
)


def flash_of(*areas):
    return Flash(b"".join(area.ljust(AREA, b"\xff") for area in areas))


@pytest.mark.parametrize(
    ("installed", "backup", "floor", "attempts", "on_trial"),
    [
        pytest.param(NEW, OLD, OLD, 1, True, id="the first attempt"),
        pytest.param(NEW, OLD, UNWRITTEN, 3, True, id="the last attempt, with a dead store"),
        pytest.param(NEW, OLD, NEW, 1, False, id="kept"),
        pytest.param(OLD, OLD, OLD, 3, False, id="rolled back"),
        pytest.param(OLD, OLD, UNWRITTEN, 3, False, id="rolled back, with a dead store"),
        pytest.param(OLD, None, UNWRITTEN, 3, False, id="the backup is gone, with a dead store"),
        pytest.param(NEW, OLD, OLD, 0, False, id="no attempt was marked"),
    ],
)
def test_a_trial_needs_a_way_back(library, installed, backup, floor, attempts, on_trial):
    flash = flash_of(
        bootloader(installed), bootloader(backup) if backup else b"", b"HBStrial" * attempts
    )
    stage = Stage(read=flash.seam.read, installed=0, backup=AREA, trailer=2 * AREA)
    banks, opened = flash_of(store(floor), b""), Store()
    library.hbs_store_open(byref(opened), byref(banks.seam))
    ask = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p)(("hbs_stage_on_trial", library))
    assert ask(byref(stage), byref(opened)) is on_trial

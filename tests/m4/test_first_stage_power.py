"""Cut the power at every flash operation of an update and of a rollback.

Only the flash and the option bytes outlive a cut. So the operations of one whole run, replayed up
to each of them, give the same device as a cut there would.
"""

import random

import pytest

from tests.m4.first_stage import ATTEMPTS, NEW, OLD, fielded, started, upload
from tools.m4.boards import FRDM_K64F, STM32F4_DISCO
from tools.rigs.bootloaders import bootloader


def torn(before, operation, chance):
    """Some of the bits have changed. An erase may also have finished with part of its sector."""
    size = len(before)
    old, new = (int.from_bytes(data, "little") for data in (before, operation.data))
    yield (old ^ (old ^ new) & chance.getrandbits(8 * size)).to_bytes(size, "little")
    if operation.is_erase:
        yield before
        yield operation.data[: size // 2] + before[size // 2 :]
        yield before[: size // 2] + operation.data[size // 2 :]
        yield operation.data


def cuts(device):
    """Leave `device` as each cut of its next boot would, in turn."""
    flash, options = bytearray(device.flash), device.chip.options
    chance = random.Random(0)
    for number, operation in enumerate(device.boot().operations):
        for data in torn(bytes(flash[operation.span]), operation, chance):
            device.flash[:], device.chip.options = flash, options
            device.write(operation.offset, data)
            yield f"operation {number}, at {operation.offset:#x}", operation
        flash[operation.span] = operation.data


@pytest.fixture(params=[FRDM_K64F, STM32F4_DISCO], ids=lambda board: board.name)
def device(request):
    device = fielded(request.param)
    upload(device, bootloader(NEW))
    return device


def test_a_cut_update_is_finished_and_can_still_be_rolled_back(device, record_property):
    board, count = device.board, 0
    for cut, operation in cuts(device):
        # A torn erase of the trailer can look like attempts that are used up.
        outcomes = [(NEW, True), (OLD, False)][: 1 + (operation.offset == board.trailer)]
        assert started(device) in outcomes, cut
        assert device.holds(board.backup, bootloader(OLD)), cut
        count += 1
    record_property("cuts", count)
    assert count > 2 * len(bootloader(NEW)) // 8


def test_a_cut_rollback_is_finished(device, record_property):
    count = 0
    for _ in range(ATTEMPTS):
        assert started(device) == (NEW, True)
    for cut, _ in cuts(device):
        assert started(device) == (OLD, False), cut
        count += 1
    record_property("cuts", count)
    assert count > len(bootloader(OLD)) // 8

"""The real installer: what it leaves behind, and that a doubt leaves everything as it was."""

import itertools
from dataclasses import replace
from pathlib import Path

import pytest

from tools.m4 import first_stage
from tools.m4.boards import BOARDS
from tools.m4.installer import OLD_APPLICATION, Device, Outcome, build, follow_reset
from tools.m4.migrations import LAYOUTS, cut_the_power, migration, old_code
from tools.rigs.bootloaders import QUICK_TYPE, bootloader, entry_of, store

HOOK, BATTERY_IS_LOW = Path(__file__).parent / "firmware" / "battery.c", 0x2001FFFC
STAGES = {board.name: board for board in BOARDS}
VERSION = (2, 4, 0, 0)
SWITCH = (0x1C, 0x1E, 0x20, 0x24, 0x26, 0x28)


@pytest.fixture(params=LAYOUTS)
def board(request):
    return request.param


def with_first_stage(board, mcuboot=None):
    stage = STAGES[board]
    loaders = {
        0: first_stage.binary(first_stage.build(stage, [QUICK_TYPE])),
        stage.store: store(),
        stage.installed: mcuboot or bootloader(VERSION),
    }
    return replace(migration(board), new=LAYOUTS[board][2], loaders=loaders, locks=True)


def device_for(plan):
    has_list = "trust" in plan.new.partitions
    return Device(plan, build(plan.new.chip, has_list, *[HOOK] * has_list))


def in_mode(plan, mode, **changes):
    return replace(plan, old=replace(plan.old, mode=mode), **changes)


def changes_nothing(device):
    """Returns the doubt."""
    device.start()
    assert device.chip.journal == []
    assert device.restart() is Outcome.OLD
    (doubt,) = device.doubts
    return doubt


def test_the_real_first_stage_starts_what_was_installed(board):
    plan = with_first_stage(board)
    device = device_for(plan)
    before = device.flash[:]
    device.start()

    assert device.doubts == []
    first = plan.new.partitions["slot0"]
    assert device.holds(first.start, plan.application.ljust(len(first), b"\xff"))
    assert device.holds(plan.new.partitions["slot1"].stop - 2048, b"\xff" * 2048)
    for span in plan.old.data.values():
        assert device.holds(span.start, before[span.start : span.stop])
    after = first_stage.Device(STAGES[board], first_stage.build(STAGES[board], [QUICK_TYPE]))
    after.flash[:] = device.flash[:]
    assert after.boot().entry == entry_of(VERSION)


def test_no_skipped_instruction_leads_back_to_the_update_slot(board):
    device = device_for(migration(board))
    device.start()
    vectors, base = device.flash[:0x38], device.chip.base
    refuge = follow_reset(vectors[:0x30] + b"\xff" * 8, base)
    assert refuge - base in device.migration.new.partitions["slot1"]
    # An application can leave what it likes in the registers before it resets the chip.
    cases = itertools.product(SWITCH, (0, 0xFFFFFFFF), (0, 1 << 30))
    assert {follow_reset(vectors, base, *case) for case in cases} == {base + 0x4000, None}


@pytest.mark.parametrize("place", [0x9, -1000, -1], ids=["vectors", "application", "hash"])
def test_a_damaged_payload(board, place):
    device = device_for(migration(board))
    at = device.migration.old.partitions["slot0"].start + 0x200 + place % len(device.body)
    device.flash[at] ^= 1
    assert changes_nothing(device) == "payload"


def test_a_device_whose_second_slot_is_elsewhere(board):
    plan = migration(board)
    device = device_for(plan)
    second = plan.old.partitions["slot1"]
    theirs = {**plan.old.partitions, "slot1": range(second.start + 0x20000, second.stop + 0x20000)}
    device.migration = replace(plan, old_code=old_code(replace(plan.old, partitions=theirs)))
    device.take_installer()
    assert changes_nothing(device) == "layout"


def test_a_first_slot_that_does_not_end_in_a_trailer(board):
    device = device_for(migration(board))
    device.write(device.migration.old.partitions["slot0"].stop - 16, b"\xff" * 16)
    assert changes_nothing(device) == "layout"


def test_data_in_the_sectors_that_the_old_layout_leaves_out():
    device = device_for(migration("nucleo_f429zi"))
    device.write(0xFFFC, b"nvs!")
    assert changes_nothing(device) == "occupied"


@pytest.mark.parametrize("offset", [0, 0x8000, 0x20000, 0x80000], ids=hex)
def test_protected_flash(board, offset):
    device = device_for(migration(board))
    device.chip.options = 1 << device.chip.unit_at(offset)
    assert changes_nothing(device) == "protected"


def test_a_chip_that_the_new_bootloader_could_not_lock(board):
    device = device_for(with_first_stage(board))
    device.chip.defies_lock = True
    assert changes_nothing(device) == "lock"


def test_an_mcuboot_that_the_first_stage_would_refuse(board):
    plan = with_first_stage(board, bootloader(VERSION, owner="vendor"))
    assert changes_nothing(device_for(plan)) == "bootloader"


@pytest.mark.parametrize("plan_of", [migration, with_first_stage])
def test_an_application_under_another_key(board, plan_of):
    theirs = bootloader(VERSION, owner="stranger", right=None, flags=0)
    plan = replace(plan_of(board), application=theirs)
    assert changes_nothing(device_for(plan)) == "application"


def low_battery(plan):
    device = device_for(plan)
    device.cpu.mem_write(BATTERY_IS_LOW, b"\x01")
    return device


def test_the_products_own_check(board):
    assert changes_nothing(low_battery(with_first_stage(board))) == "product"


def test_an_installer_that_was_confirmed_by_mistake_asks_for_the_old_application(board):
    device = low_battery(with_first_stage(board))
    device.take_installer(confirmed=True)
    assert (device.restart(), device.doubts) == (Outcome.OLD, ["product"])


@pytest.mark.parametrize("mode", ["overwrite", "offset"])
def test_the_fallback_returns_where_nothing_reverts(mode):
    device = low_battery(in_mode(with_first_stage("frdm_k64f"), mode, fallback=OLD_APPLICATION))
    device.take_installer(confirmed=True)
    assert (device.restart(), device.doubts) == (Outcome.OLD, ["product"])


def test_an_mcuboot_that_overwrites_is_replaced(board):
    device = device_for(in_mode(migration(board), "overwrite", fallback=OLD_APPLICATION))
    device.start()
    assert follow_reset(device.flash[:0x38], device.chip.base) == device.chip.base + 0x4000


def test_a_copy_that_fails_keeps_the_window_shut(board):
    device = device_for(replace(migration(board), fallback=OLD_APPLICATION))
    worn = device.migration.new.partitions["slot1"].start + 1024
    device.chip.worn = range(worn, worn + 8)
    device.start()
    assert (device.restart(), device.doubts) == (Outcome.OLD, ["flash"])


@pytest.mark.parametrize(("board", "size"), [("frdm_k64f", 5), ("nucleo_f429zi", 9)])
def test_only_a_cut_in_the_window_is_fatal(board, size):
    """`make cut-installer` makes the cuts that the stride leaves out."""
    campaign = cut_the_power(board, stride=211)
    first = next(n for n, each in enumerate(campaign.operations) if each.offset == 0)
    assert campaign.window == list(range(first, first + size))
    assert campaign.outcomes[Outcome.OLD] > 0
    assert campaign.outcomes[Outcome.NEW] > 50

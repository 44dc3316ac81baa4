"""The real first stage, from reset, over a model of each chip."""

import pytest

from tests.m4.first_stage import (
    ATTEMPTS,
    NEW,
    NEWER,
    OLD,
    OLDER,
    fielded,
    is_pending,
    keep,
    started,
    upload,
)
from tools.m4.boards import BOARDS, FRDM_K64F, NUCLEO_F429ZI, STM32F4_DISCO
from tools.m4.first_stage import TRIAL_SECONDS, VTOR
from tools.rigs.boot import flipped
from tools.rigs.bootloaders import HEADER_SIZE, PENDING_MARK, bootloader, store
from tools.rigs.signing import LEAF

each_board = pytest.mark.parametrize("board", BOARDS, ids=lambda board: board.name)

#: Updates of a device at version OLD that must be refused.
REFUSED = {
    "the same version": lambda: bootloader(OLD, size=16),
    "a lower version": lambda: bootloader(OLDER),
    "an unknown key": lambda: bootloader(NEW, owner="stranger"),
    "a key for images": lambda: bootloader(NEW, owner="vendor"),
    "another product": lambda: bootloader(NEW, product="sensor2"),
    "no product": lambda: bootloader(NEW, product=None),
    "no role": lambda: bootloader(NEW, right=None),
    "an application's role": lambda: bootloader(NEW, right="image:0"),
    "a changed body": lambda: flipped(bootloader(NEW), 8 * HEADER_SIZE),
    "a raised version": lambda: flipped(bootloader(OLD), 8 * 20),
    "a changed signature": lambda: flipped(bootloader(NEW), 8 * 1000),
    "half an image": lambda: bootloader(NEW)[:800],
    "too long an image": lambda: bootloader(NEW, size=FRDM_K64F.room - 1024),
}


@each_board
def test_an_ordinary_boot_writes_nothing_and_leaves_the_store_to_mcuboot(board):
    device = fielded(board)
    boot = device.boot()
    assert (boot.operations, boot.watchdog_seconds) == ([], None)
    assert device.word(VTOR) == device.chip.base + board.installed + HEADER_SIZE
    assert not device.chip.is_protected(board.store)
    assert getattr(device.chip, "option_writes", 0) == 0


def test_a_watchdog_that_the_option_bytes_start_leaves_time_to_erase(monkeypatch):
    device = fielded(STM32F4_DISCO)
    monkeypatch.setattr(device.chip, "starts_watchdog", True)
    assert device.boot().watchdog_seconds > 30
    upload(device, bootloader(NEW))
    assert started(device) == (NEW, True)
    assert device.chip.watchdog_seconds == TRIAL_SECONDS


def test_the_k64f_finds_an_open_debug_port_in_its_configuration_field():
    assert fielded(FRDM_K64F).holds(0x400, b"\xff" * 12 + b"\xfe\xf9\xff\xff")


@each_board
def test_an_update_is_tried_under_a_watchdog_and_then_kept(board):
    device = fielded(board)
    device.chip.options |= 0b11111 * (board is not FRDM_K64F)  # as MCUboot's lock leaves them
    upload(device, bootloader(NEW))
    assert started(device) == (NEW, True)
    assert device.chip.watchdog_seconds == TRIAL_SECONDS
    assert getattr(device.chip, "option_writes", 0) == (board is NUCLEO_F429ZI)
    assert not is_pending(device)
    keep(device, NEW)
    for _ in range(ATTEMPTS + 1):
        assert started(device) == (NEW, False)
        assert device.chip.journal == []


@each_board
def test_an_update_that_never_reaches_the_application_is_rolled_back_for_good(board):
    device = fielded(board)
    upload(device, bootloader(NEWER))
    boots = [started(device) for _ in range(ATTEMPTS + 2)]
    assert boots == [(NEWER, True)] * ATTEMPTS + [(OLD, False)] * 2
    assert device.chip.journal == []
    upload(device, bootloader(NEW))
    assert started(device) == (NEW, True)


@pytest.mark.parametrize("board", [FRDM_K64F, STM32F4_DISCO], ids=lambda board: board.name)
def test_the_longest_update_is_found_where_swap_using_offset_puts_it(board):
    longest = bootloader(NEW, size=board.room - len(bootloader(NEW)) + 8)
    assert len(longest) == board.room
    device = fielded(board)
    upload(device, longest, skip=board.sector_size)
    assert started(device) == (NEW, True)
    assert device.holds(board.installed, longest)
    assert device.holds(board.backup, bootloader(OLD))
    assert device.holds(board.store, store(OLD))


@pytest.mark.parametrize("fault", REFUSED)
def test_a_wrong_update_is_dropped_and_changes_nothing_else(fault):
    device = fielded(FRDM_K64F)
    upload(device, REFUSED[fault]())
    assert started(device) == (OLD, False)
    assert [each.offset for each in device.chip.journal] == [FRDM_K64F.trailer]


def test_a_revoked_leaf_starts_nothing():
    device = fielded(FRDM_K64F)
    device.write(FRDM_K64F.store, store(OLD, revoked=[LEAF]))
    assert started(device) is None


def test_an_update_waits_until_it_is_marked():
    device = fielded(FRDM_K64F)
    upload(device, bootloader(NEW), pending=False)
    assert started(device) == (OLD, False)
    assert device.chip.journal == []


def test_a_pending_application_is_left_to_mcuboot():
    device = fielded(FRDM_K64F)
    upload(device, bootloader(NEW, right=None, flags=0))
    device.write(FRDM_K64F.update + FRDM_K64F.sector_size, bootloader(NEW))
    assert started(device) == (OLD, False)
    assert device.chip.journal == []


@pytest.mark.parametrize("fault", [name for name in REFUSED if name != "the same version"])
def test_a_wrong_bootloader_is_never_started_nor_restored(fault):
    board = FRDM_K64F
    device = fielded(board)
    upload(device, REFUSED[fault]())
    for offset in (board.installed, board.backup):
        device.write(offset, REFUSED[fault]().ljust(board.room, b"\xff")[: board.room])
    assert started(device) is None


def test_without_a_list_nothing_starts():
    device = fielded(FRDM_K64F)
    device.write(FRDM_K64F.store, flipped(store(OLD), 8 * 200))
    assert started(device) is None
    assert device.chip.is_protected(0)


@pytest.mark.parametrize("place", ["backup", "update"])
def test_a_damaged_bootloader_is_mended_from_a_good_copy(place):
    device = fielded(FRDM_K64F)
    device.write(FRDM_K64F.installed, flipped(bootloader(OLD), 8 * HEADER_SIZE))
    device.write(getattr(FRDM_K64F, place), bootloader(OLD))
    assert started(device) == (OLD, False)
    assert device.holds(FRDM_K64F.installed, bootloader(OLD))


@pytest.mark.parametrize("attempts", range(ATTEMPTS + 1))
@pytest.mark.parametrize("pending", [False, True])
def test_an_application_cannot_bring_the_old_bootloader_back(attempts, pending):
    device = fielded(FRDM_K64F, NEW)
    upload(device, bootloader(OLD), pending=pending)
    device.write(FRDM_K64F.backup, bootloader(OLD))
    device.write(FRDM_K64F.trailer, b"HBStrial" * attempts)
    assert [started(device) for _ in range(ATTEMPTS + 1)] == [(NEW, False)] * (ATTEMPTS + 1)


def test_an_application_cannot_spoil_a_trial_beforehand():
    device = fielded(FRDM_K64F)
    upload(device, bootloader(NEWER))
    device.write(FRDM_K64F.backup, bootloader(NEW))
    device.write(FRDM_K64F.trailer, b"HBStrial" * ATTEMPTS)
    boots = [started(device) for _ in range(ATTEMPTS + 1)]
    assert boots == [(NEWER, True)] * ATTEMPTS + [(OLD, False)]


def test_an_update_during_a_trial_keeps_the_proven_backup():
    device = fielded(FRDM_K64F)
    upload(device, bootloader(NEW))
    assert started(device) == (NEW, True)
    device.write(FRDM_K64F.update, bootloader(NEWER))
    device.write(FRDM_K64F.trailer + FRDM_K64F.sector_size - len(PENDING_MARK), PENDING_MARK)
    boots = [started(device) for _ in range(ATTEMPTS + 1)]
    assert boots == [(NEWER, True)] * ATTEMPTS + [(OLD, False)]


def test_the_factorys_bootloader_has_no_trial():
    device = fielded(FRDM_K64F)
    device.write(FRDM_K64F.store, store())
    assert [started(device) for _ in range(ATTEMPTS + 1)] == [(OLD, False)] * (ATTEMPTS + 1)
    assert device.chip.journal == []


@pytest.mark.parametrize("board", [FRDM_K64F, STM32F4_DISCO], ids=lambda board: board.name)
@pytest.mark.parametrize(("place", "offset"), [("backup", 512), ("trailer", 0)])
def test_worn_flash_leaves_the_old_bootloader(board, place, offset):
    device = fielded(board)
    upload(device, bootloader(NEW))
    start = getattr(board, place) + offset
    device.chip.worn = range(start, start + 8 * ATTEMPTS)
    assert started(device) == (OLD, False)

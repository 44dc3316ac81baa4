"""<hbs/chip.h>, and what the bootloader does when the lock meets trouble."""

import pytest
from harness.device import JUMP_REFUSED
from harness.hostile import F407, F429, INDICATOR, K64F, LEVEL_0, LEVEL_2
from harness.journal import read_journal

SPARE, SPARE_SIZE = 0xE0000, 0x20000
ERASED = b"\xff" * 8
VTOR = 0xE000ED08


@pytest.fixture
def settings_writes(emulator, hostile, tmp_path):
    """Calls a function, and returns how often the chip's settings were programmed meanwhile."""

    def count(action):
        with emulator.journal(tmp_path / "journal"):
            assert action()
        operations = read_journal(tmp_path / "journal")
        return sum(each.offset >= hostile.flash_size and not each.is_erase for each in operations)

    return count


def test_flash_lock_driver_erases_and_programs(locked, emulator, build):
    app = locked
    source = emulator.read_flash()[app.peek(VTOR) - app.base + 1 :][:64]
    # Beside the running code, and in the other block or bank.
    for offset in (build.slot(0).offset + 0x20000, app.flash_size - 0x20000):
        assert app.chip_program(offset, 64)
        assert emulator.read_flash()[offset - 8 :][:80] == ERASED + source + ERASED
        assert not app.chip_erase(offset, build.sector_size // 2)
        assert not app.chip_erase(offset + 8, build.sector_size)
        assert not app.chip_program(offset + 68, 8)
        assert not app.chip_program(offset + 64, 4)
        assert app.read(offset) == source[:8]
        assert app.chip_erase(offset, build.sector_size)
        assert app.read(offset) == ERASED
    assert not app.chip_erase(app.flash_size, build.sector_size)
    assert not app.chip_program(app.flash_size - 8, 2**32 - 8)
    assert emulator.take_violations() == 0

    end = build.slot(0).offset
    assert app.chip_is_protected(end - 1, 2)
    assert not app.chip_is_protected(end, app.flash_size - end)
    assert not app.chip_program(end - 8, 8)
    assert not app.chip_erase(0, end)


def test_flash_lock_writes_its_settings_once(device, factory_flash, settings_writes):
    assert settings_writes(lambda: device.boot_flash({0: factory_flash}).version) == 1
    assert settings_writes(lambda: device.restart().version) == 0


@pytest.mark.boards(F407, F429)
@pytest.mark.parametrize("obeys_register", [True, False])
def test_flash_lock_opens_with_the_fewest_writes(
    unlocked, emulator, settings_writes, obeys_register
):
    app = unlocked
    assert app.chip_protect(SPARE, 1)
    emulator.monitor(f"flashController ObeysOptionRegister {obeys_register}")
    try:
        expected = 0 if obeys_register and app.board == F407 else 1
        assert settings_writes(lambda: app.chip_open(SPARE, SPARE_SIZE)) == expected
        assert app.chip_erase(SPARE, SPARE_SIZE)
        assert settings_writes(lambda: app.chip_lock(SPARE, SPARE_SIZE)) == expected
        assert app.erase(SPARE) != 0
    finally:
        emulator.monitor(f"flashController ObeysOptionRegister {app.board == F407}")


@pytest.mark.boards(F407, F429)
def test_flash_lock_at_read_protection_level_2(unlocked):
    app = unlocked
    assert app.chip_protect(SPARE, 1)
    assert app.set_read_level(LEVEL_2) == 0
    assert app.chip_open(SPARE, 1) == (app.board == F407)
    assert app.chip_lock(SPARE, 1)
    assert app.erase(SPARE) != 0


@pytest.mark.boards(F429)
def test_flash_lock_ends_booting_from_the_second_bank(unlocked, device, emulator, factory_flash):
    assert unlocked.swap(0, True) == 0
    settings = emulator.read_flash()[unlocked.flash_size :]
    assert device.boot_flash({0: factory_flash + settings}).version == "1.0.0"
    unlocked.plant_loader()
    assert device.restart().version == "1.0.0"
    assert not emulator.halves_are_swapped()
    assert unlocked.read_level() == LEVEL_0


@pytest.mark.boards(F407, F429)
def test_flash_lock_after_a_cut_that_left_the_options_erased(device, hostile, factory_flash):
    """A real STM32F429 would not get as far as the refusal: it cannot read its vectors."""
    boot = device.boot_flash({0: factory_flash + b"\xff" * 16})
    if hostile.board == F429:
        assert boot.version is None
    else:
        assert boot.version == "1.0.0"
        assert hostile.erase(0) != 0


@pytest.mark.boards(F407, F429)
def test_flash_lock_boots_nothing_if_the_options_are_frozen_open(
    unlocked, device, emulator, factory_flash
):
    assert unlocked.set_read_level(LEVEL_2) == 0
    settings = emulator.read_flash()[unlocked.flash_size :]
    assert JUMP_REFUSED in device.boot_flash({0: factory_flash + settings}).console


@pytest.mark.boards(K64F)
def test_flash_lock_boots_nothing_if_the_swap_is_in_use(unlocked, device, emulator, factory_flash):
    assert unlocked.swap(INDICATOR, True) == 0
    settings = emulator.read_flash()[unlocked.flash_size :]
    assert JUMP_REFUSED in device.boot_flash({0: factory_flash + settings}).console


@pytest.mark.boards(K64F)
def test_flash_lock_boots_nothing_if_the_swap_cannot_be_disabled(
    device, hostile, emulator, factory_flash
):
    emulator.monitor("flashController CanDisableSwap False")
    try:
        assert JUMP_REFUSED in device.boot_flash({0: factory_flash}).console
    finally:
        emulator.monitor("flashController CanDisableSwap True")

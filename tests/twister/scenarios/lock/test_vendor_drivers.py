"""NXP's and ST's own drivers get from the flash models what they expect from the chips."""

import pytest
from harness.hostile import F407, F429, INDICATOR, K64F, LEVEL_0, LEVEL_1, LEVEL_2, wait_until

DATA, ERASED = b"12345678", b"\xff" * 8
SPARE = 0xE0000
# The bit of the K64F's region or the STM32F4's sector that starts at SPARE.
SPARE_BIT = {K64F: 1 << 28, F407: 1 << 11, F429: 1 << 11}
# kStatus_FTFx_ProtectionViolation, or HAL_FLASH_ERROR_WRP.
PROTECTED = {K64F: 104, F407: 0x10, F429: 0x10}
UNINITIALIZED, READY, COMPLETE, DISABLED = 0, 1, 4, 5


def test_flash_lock_model_protects_only_what_is_asked(unlocked):
    app, refused = unlocked, PROTECTED[unlocked.board]
    assert app.protection() == 0
    assert app.write(SPARE, DATA) == 0
    assert app.set_protection(SPARE_BIT[app.board]) == 0
    assert app.protection() == SPARE_BIT[app.board]

    assert app.erase(SPARE) == app.write(SPARE + 8, DATA) == app.erase_all() == refused
    assert app.erase_half(SPARE // app.half if app.board == K64F else 0) != 0
    assert (app.read(SPARE), app.read(SPARE + 8)) == (DATA, ERASED)

    assert app.write(SPARE - 8, DATA) == 0
    assert app.read(SPARE - 8) == DATA
    assert app.erase(SPARE - 0x1000) == 0
    assert app.read(SPARE - 8) == ERASED


@pytest.mark.boards(K64F)
def test_flash_lock_model_lifts_fprot_only_at_reset(unlocked, device):
    assert unlocked.set_protection(SPARE_BIT[K64F]) == 0
    assert unlocked.set_protection(0) != 0
    assert unlocked.protection() == SPARE_BIT[K64F]
    device.restart()
    assert unlocked.protection() == 0


@pytest.mark.boards(K64F)
def test_flash_lock_model_swaps_there_and_back(unlocked, device, emulator, build):
    app = unlocked
    # The upper half gets a copy of the lower, so that either can run.
    emulator.program({app.half: emulator.read_flash()[: app.half]})
    emulator.monitor("start")
    assert app.write(SPARE, DATA) == 0
    assert app.swap_state(INDICATOR) == UNINITIALIZED
    for place in (SPARE - app.half, SPARE):
        assert app.swap(INDICATOR, True) == 0
        assert app.swap_state(INDICATOR) == COMPLETE
        assert device.restart().version == "1.0.0"
        assert app.swap_state(INDICATOR) == READY
        assert (app.read(place), app.read(place ^ app.half)) == (DATA, ERASED)
    assert app.erase(INDICATOR) == app.write(INDICATOR, DATA) == PROTECTED[K64F]
    assert app.swap(INDICATOR, False) != 0


@pytest.mark.boards(K64F)
def test_flash_lock_model_keeps_the_swap_disabled(unlocked, device):
    assert unlocked.swap(INDICATOR, False) == 0
    device.restart()
    assert unlocked.swap_state(INDICATOR) == DISABLED
    assert unlocked.swap(INDICATOR, True) != 0


@pytest.mark.boards(F407, F429)
def test_flash_lock_model_keeps_only_programmed_options(unlocked, device):
    app, bit = unlocked, SPARE_BIT[unlocked.board]
    assert app.set_protection(bit) == 0
    assert app.set_protection(0, True) == 0
    assert app.erase(SPARE) == (0 if app.board == F407 else PROTECTED[F429])
    device.restart()
    assert app.protection() == bit
    assert app.set_protection(0) == app.erase(SPARE) == 0


@pytest.mark.boards(F407, F429)
def test_flash_lock_model_freezes_the_options_at_level_2(unlocked, device):
    assert unlocked.set_read_level(LEVEL_2) == 0
    assert unlocked.set_read_level(LEVEL_0) != 0
    device.restart()
    assert unlocked.read_level() == LEVEL_2


@pytest.mark.boards(F407, F429)
def test_flash_lock_model_erases_protected_sectors_on_regression(unlocked, emulator):
    assert unlocked.set_protection(1) == unlocked.set_read_level(LEVEL_1) == 0
    unlocked.send("set_read_level", LEVEL_0)
    wait_until(lambda: set(emulator.read_flash()[: unlocked.flash_size]) == {0xFF})

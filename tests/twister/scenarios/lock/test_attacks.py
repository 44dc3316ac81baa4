"""Every attack works without the lock. test_revocation.py makes them all with it."""

import pytest
from harness.attacks import ATTACKS
from harness.hostile import wait_until


def test_flash_lock_covers_every_sector_below_the_slots(locked, emulator, build):
    before = emulator.read_flash()
    for offset in range(0, build.slot(0).offset, min(build.sector_size, 0x4000)):
        assert locked.erase(offset) != 0
    assert emulator.read_flash() == before


@pytest.mark.parametrize("name", ATTACKS)
def test_flash_lock_is_all_that_stops(name, request, emulator, build):
    """The control: the same attack, on the same firmware with the lock taken out."""
    attack = ATTACKS[name]
    if build.config["BOARD"] not in attack.boards:
        pytest.skip("this chip lacks what the attack uses")
    app, end = request.getfixturevalue("unlocked"), build.slot(0).offset
    before = emulator.read_flash()[:end]
    app.send(*attack.prepare(app))
    app.port.write(b"~")
    wait_until(lambda: emulator.read_flash()[:end] != before or emulator.halves_are_swapped())

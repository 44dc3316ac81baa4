"""Fixtures for the scenario whose application does to the flash whatever the console asks."""

import struct

import pytest
from harness.hostile import Hostile
from probe import Probe

RETURN_TRUE = struct.pack("<HH", 0x2001, 0x4770)  # movs r0, #1; bx lr


@pytest.fixture(scope="session")
def probe(build, device_config):
    """Any emulated board, and never a real one: these tests set what a chip cannot take back."""
    if device_config.runner != "hbs-renode":
        pytest.skip("would set read protection level 2, which is for good on a real chip")
    return Probe(build.config["BOARD"])


@pytest.fixture
def hostile(device, build, emulator):
    """Whatever the flash refuses counts as a violation, and here that is the point."""
    yield Hostile(device.port, build)
    emulator.take_violations()


@pytest.fixture(scope="session")
def factory_flash(connected_device, probe, build, old):
    """The flash as a factory programs it, without the chip's settings."""
    assert connected_device.boot(old).version == "1.0.0"
    return probe.read_flash()[: int(build.config["FLASH_SIZE"]) * 1024]


@pytest.fixture(scope="session")
def without_lock(build):
    """Makes the same flash, but with a bootloader whose lock does nothing and reports success."""
    offset = build.bootloader_function("hbs_chip_lock") - int(build.config["FLASH_BASE_ADDRESS"], 0)
    return lambda flash: flash[:offset] + RETURN_TRUE + flash[offset + len(RETURN_TRUE) :]


@pytest.fixture
def unlocked(device, hostile, factory_flash, without_lock):
    assert device.boot_flash({0: without_lock(factory_flash)}).version == "1.0.0"
    return hostile


@pytest.fixture
def locked(device, hostile, factory_flash):
    assert device.boot_flash({0: factory_flash}).version == "1.0.0"
    return hostile


@pytest.fixture(autouse=True)
def only_on_its_boards(request, build):
    marker = request.node.get_closest_marker("boards")
    if marker and build.config["BOARD"] not in marker.args:
        pytest.skip(f"only {' and '.join(marker.args)} can do this")

import contextlib

import pytest
from harness.build import Build
from harness.device import Device, DirectFlash, WestFlash
from harness.fleet import Fleet, Unit
from harness.port import Port, serial_path
from harness.signer import Signer
from probe import Probe


@pytest.fixture(scope="session")
def device_config(twister_harness_config):
    return twister_harness_config.devices[0]


@pytest.fixture(scope="session")
def build(device_config):
    return Build(device_config.build_dir)


@pytest.fixture(scope="session")
def signer(build, tmp_path_factory):
    return Signer(build, tmp_path_factory.mktemp("signer"))


@pytest.fixture(scope="session")
def probe(build, device_config):
    """Control of the emulator, if the hardware map gives the device the fixture `renode`."""
    return Probe(build.config["BOARD"]) if "renode" in (device_config.fixtures or []) else None


@pytest.fixture(scope="session")
def connected_device(build, device_config, device_object, probe):
    device_object.generate_command()
    command = device_object.command
    programmer = DirectFlash(command, build, probe) if probe else WestFlash(command, build)
    with (
        serial_path(device_config) as path,
        contextlib.closing(Port(path, int(device_config.baud))) as port,
    ):
        yield Device(build, port, programmer)


@pytest.fixture
def device(connected_device, probe):
    yield connected_device
    if probe:
        probe.halt()
        assert probe.take_violations() == 0, "the firmware broke a rule of its flash"


@pytest.fixture
def emulator(device, probe):
    if probe is None:
        pytest.skip("needs control of the power and the flash, which only the emulator gives")
    return probe


@pytest.fixture(scope="session")
def old(signer):
    return signer.sign("1.0.0")


@pytest.fixture(scope="session")
def new(signer):
    """An update that is longer than the application, and differs from it at the end."""
    return signer.sign(
        "2.0.0", firmware=signer.firmware(len(signer.build.output("zephyr.bin")) + 64)
    )


@pytest.fixture(scope="session")
def second(build, signer):
    """The application linked for the second slot, in the modes that run it there."""
    firmware = build.output("zephyr.bin", image="slot1")
    return signer.sign("2.0.0", "--rom-fixed", build.slot(1).offset, firmware=firmware)


@pytest.fixture(scope="session")
def fleet(build, signer):
    return Fleet(build, signer)


@pytest.fixture(scope="session")
def shipped(build, fleet):
    """What the factory programs: trust list 1, version 1.0.0, and any second image."""
    factory = fleet.factory(fleet.source(1, "owner", "product", "radio"))
    has_radio = build.config["UPDATEABLE_IMAGE_NUMBER"] == "2"
    return factory, fleet.release("1.0.0"), fleet.release("1.0.1", "radio") if has_radio else None


@pytest.fixture
def unit(device, emulator, shipped):
    """A device with trust lists that has started once."""
    unit = Unit(device, emulator)
    assert unit.manufacture(*shipped) == ("1.0.0", 1)
    return unit


@pytest.fixture(scope="session")
def rotation(fleet):
    """List 2, in which the key `successor` takes the place of `product`."""
    return fleet.signed(2, "owner", "successor", "radio")


@pytest.fixture(scope="session")
def rotated(fleet, rotation):
    return fleet.release("2.0.0", "successor", rotation)


@pytest.fixture(scope="session")
def leaked(fleet):
    """What someone makes who has the key `product`."""
    return fleet.release("9.0.0")

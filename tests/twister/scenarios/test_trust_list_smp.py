"""A key is replaced over SMP alone, with a stock client and encrypted updates."""

import pytest
from harness import journal
from smpclient.exceptions import SMPUploadError
from smpclient.requests.image_management import ImageStatesWrite
from smpclient.requests.os_management import ResetWrite
from smpclient.requests.statistics_management import GroupData

REVERT_CUTS = 8


def serial(device):
    return device.port.request(GroupData(name="trust")).fields["serial"]


def stage(device, image):
    device.port.upload(image)
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=False))


def reset(device):
    device.port.request(ResetWrite())
    return device.wait().version, serial(device)


def refusal(device, image):
    with pytest.raises(SMPUploadError) as error:
        device.port.upload(image)
    return error.value.args[0].rsn


@pytest.fixture(scope="module")
def encrypt(build):
    return ["--encrypt", build.config["BOOT_ENCRYPTION_KEY_FILE"]]


def test_west_flash_programs_the_list(device):
    assert device.boot_build().version == "1.0.0"
    assert serial(device) == 1


def test_replaces_a_key(device, build, fleet, shipped, rotation, leaked, encrypt):
    factory, application, _ = shipped
    assert device.boot_flash(factory | {build.slot(0).offset: application.image()}).version
    stage(device, fleet.release("2.0.0", "successor", rotation, options=encrypt).image())
    assert reset(device) == ("2.0.0", 1)
    device.port.request(ImageStatesWrite(confirm=True))

    # The list is not stored yet, but the next start will store it before it looks at an upload.
    assert refusal(device, leaked.image()) == "untrusted key"
    stage(device, fleet.release("3.0.0", "successor").image())
    assert reset(device) == ("3.0.0", 2)
    assert reset(device) == ("2.0.0", 2)
    assert refusal(device, fleet.release("9.0.0", options=encrypt).image()) == "untrusted key"


def test_power_cuts_as_a_revert_begins(unit, build, rotated, tmp_path):
    unit.offer(rotated)
    assert unit.restart() == ("2.0.0", 1)
    before, operations = unit.record_restart(tmp_path / "journal")
    end = min(at for at, each in enumerate(operations) if each.offset == build.slot(0).offset)
    cuts = 0
    for cut, flash in journal.interrupted(before, operations[:end], REVERT_CUTS):
        assert unit.restart(flash) == ("1.0.0", 1), cut
        cuts += 1
    assert cuts == REVERT_CUTS

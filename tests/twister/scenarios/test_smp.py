"""Update the application over SMP with a stock client."""

import pytest
from harness import damage, journal
from harness.device import TRAILER_MAGIC
from smpclient.requests.image_management import ImageStatesWrite
from smpclient.requests.os_management import ResetWrite

CUTS_PER_PHASE = 70


def stage(device, image):
    device.port.upload(image)
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=False))


def reset(device):
    device.port.request(ResetWrite())
    boot = device.wait()
    return boot.version, boot.detail


def test_reports_its_version(device):
    assert device.boot_build().version == "1.0.0"
    running = device.port.images()[0]
    assert (running.version, running.active, running.confirmed) == ("1.0.0", True, True)


def test_keeps_a_confirmed_update(device, old, new):
    device.boot(old)
    stage(device, new)
    assert reset(device) == ("2.0.0", "on trial")
    device.port.request(ImageStatesWrite(confirm=True))
    assert reset(device) == ("2.0.0", "confirmed")
    assert device.port.images()[0].version == "2.0.0"


def test_reverts_an_unconfirmed_update(device, old, new):
    device.boot(old)
    stage(device, new)
    assert reset(device) == ("2.0.0", "on trial")
    assert reset(device) == ("1.0.0", "confirmed")


def test_erases_a_forged_update(device, old, new):
    boot = device.boot(old, damage.rehashed_payload(new))
    assert (boot.version, boot.detail) == ("1.0.0", "confirmed")
    assert list(device.port.images()) == [0]


@pytest.fixture(scope="module")
def recordings(connected_device, probe, old, new, tmp_path_factory):
    """For each phase of an update, the flash before it and the operations in it."""
    if probe is None:
        pytest.skip("only the emulator can cut the power at a chosen flash operation")
    device, path, phases = connected_device, tmp_path_factory.mktemp("power") / "journal", {}

    def record(phase, action):
        before = probe.read_flash()
        with probe.journal(path):
            action()
        phases[phase] = before, journal.read_journal(path)

    device.boot(old)
    record("upload", lambda: stage(device, new))
    record("swap", lambda: reset(device))
    record("revert", lambda: reset(device))
    return phases


@pytest.mark.parametrize("phase", ["upload", "swap", "revert"])
def test_power_cuts(device, emulator, build, recordings, old, new, phase):
    cuts = 0
    for cut, flash in journal.interrupted(*recordings[phase], CUTS_PER_PHASE):
        marked = flash.endswith(TRAILER_MAGIC, 0, build.slot(1).end)
        updates = phase == "swap" or (phase == "upload" and marked)
        version, image = ("2.0.0", new) if updates else ("1.0.0", old)
        assert device.boot_flash({0: flash}).version == version, cut
        emulator.halt()
        assert emulator.read_flash().startswith(image, build.slot(0).offset), cut
        cuts += 1
    assert cuts == CUTS_PER_PHASE

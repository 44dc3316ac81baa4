"""MCUboot is replaced over SMP under the first stage."""

import re
import sys
from pathlib import Path

import pytest
from harness import journal
from harness.bootloaders import (
    FAULTS,
    GREETING,
    KEPT,
    NEW_GREETING,
    Bootloaders,
    installed_version,
    offer,
    reset,
    survives_a_bad_mcuboot,
    takes_a_new_mcuboot,
    wait_for_application,
)
from harness.device import trailer
from harness.signer import sign_tool
from smpclient.exceptions import SMPUploadError
from smpclient.requests.image_management import ImageStatesWrite

CUTS = 12


@pytest.fixture(scope="module")
def bootloaders(build, signer):
    return Bootloaders(build, signer)


@pytest.fixture(scope="module")
def wrong(build, signer, bootloaders):
    """For each fault, an image and the upload check's words for it."""
    role = "wrong role or product"
    stranger = signer.new_key(kind="lms-sha256-h5-w4")
    return {
        "the same version": (bootloaders.sign(bootloaders.version), "old bootloader"),
        "a lower version": (bootloaders.sign("1.0.0"), "old bootloader"),
        "another product": (bootloaders.sign("9.0.0", "--product", "other"), role),
        "another key": (bootloaders.sign("9.0.0", key=stranger), "untrusted key"),
        "an application": (signer.sign("9.0.0", "--non-bootable"), role),
    }


def test_the_emulated_tests_have_this_layout(build):
    sys.path.append(str(Path(__file__).parents[3]))
    from tools.m4.boards import BOARDS

    (board,) = (each for each in BOARDS if each.name == build.config["BOARD"])
    cache = (build.folder / "mcuboot" / "CMakeCache.txt").read_text()
    layout = {name: int(value, 0) for name, value in re.findall(r"(STAGE_\w+)=(0x\w+)", cache)}
    assert layout == board.macros
    assert len(build.output("first_stage.bin", image="mcuboot")) <= 16 * 1024


def test_takes_a_new_mcuboot_and_survives_a_bad_one(device, bootloaders, probe, new):
    assert device.boot_build().version == "1.0.0"
    assert installed_version(device) == f"{bootloaders.version}+0"
    takes_a_new_mcuboot(device, bootloaders, f"{bootloaders.version}+1")
    assert survives_a_bad_mcuboot(device, bootloaders, "3.0.0+0", "hangs").version == "1.0.0"

    # The new MCUboot updates the application, through the places where the backup was.
    offer(device, new)
    boot = reset(device)
    assert (boot.version, boot.detail) == ("2.0.0", "on trial")
    assert NEW_GREETING in boot.console
    assert reset(device).version == "1.0.0"


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "hangs"])
def test_rolls_back_an_mcuboot_that(device, emulator, bootloaders, old, fault):
    device.boot(old)
    boot = survives_a_bad_mcuboot(device, bootloaders, "3.0.0+0", fault, emulator)
    assert boot.console.rindex(GREETING) > boot.console.rindex(NEW_GREETING)


def test_the_upload_check_names_what_is_wrong(device, old, wrong):
    device.boot(old)
    for fault, (image, cause) in wrong.items():
        with pytest.raises(SMPUploadError) as error:
            device.port.upload(image)
        assert error.value.args[0].rsn == cause, fault


def test_the_first_stage_refuses_them_without_that_check(device, bootloaders, old, wrong):
    for fault, (image, _) in wrong.items():
        boot = device.boot(old, image)
        assert (boot.version, boot.detail) == ("1.0.0", "confirmed"), fault
        assert installed_version(device) == f"{bootloaders.version}+0", fault
        assert not device.port.images()[1].pending, fault


def test_a_bootloader_is_never_an_application(device, bootloaders, build):
    application = build.output("zephyr.bin")
    assert device.boot(bootloaders.sign("9.0.0", firmware=application)).version is None


def test_an_upload_outlasts_a_reset_until_it_is_marked(device, bootloaders, old):
    device.boot(old)
    device.port.upload(bootloaders.sign("3.0.0"))
    assert NEW_GREETING not in reset(device).console
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=True))
    assert KEPT in reset(device).console
    assert installed_version(device) == "3.0.0+0"


def test_a_list_waits_until_mcuboot_passes_under_it(device, build, signer, bootloaders):
    successor, source = signer.new_key(kind="lms-sha256-h5-w4"), signer.new_path(".toml")
    source.write_text(
        f'product = "{build.config["BOARD"]}"\nserial = 2\n'
        f'[[key]]\nfile = "{successor}"\nmay = ["trust", "bootloader", "images"]\n'
    )
    rotation = signer.new_path(".list")
    sign_tool("trust", "sign", "--key", build.keys[0], source, rotation)
    device.boot(signer.sign("2.0.0", key=successor, lists=[rotation]))
    assert "Trust list: serial 1" in reset(device).console

    # Stored during this trial, the list would shut out the way back.
    carrying = ("--trust", rotation)
    offer(device, bootloaders.sign("3.0.0", *carrying, key=successor, fault="hangs"))
    assert "Trust list: serial 1" in reset(device).console
    offer(device, bootloaders.sign("3.0.1", *carrying, key=successor))
    assert "Trust list: serial 2" in reset(device).console
    assert installed_version(device) == "3.0.1+0"


def test_power_cuts_leave_the_old_mcuboot_or_the_new(
    device, emulator, build, bootloaders, old, tmp_path
):
    device.boot(old)
    emulator.halt()
    update = {build.update_offset(): bootloaders.sign("3.0.0"), **trailer(build.slot(1))}
    emulator.program(update)
    before = emulator.read_flash()
    with emulator.journal(tmp_path / "journal"):
        emulator.power_on()
        wait_for_application(device)
    operations = journal.read_journal(tmp_path / "journal")

    cuts = list(journal.interrupted(before, operations, CUTS))
    for cut, flash in cuts:
        assert device.boot_flash({0: flash}).version == "1.0.0", cut
        assert installed_version(device) == "3.0.0+0", cut
    assert len(cuts) == CUTS

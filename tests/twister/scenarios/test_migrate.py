"""A device with stock MCUboot and ECDSA moves to a first stage, with nothing but SMP."""

import subprocess

import pytest
from harness.bootloaders import (
    Bootloaders,
    offer,
    reset,
    survives_a_bad_mcuboot,
    takes_a_new_mcuboot,
    wait_for_application,
)
from harness.journal import read_journal
from harness.signer import sign_tool
from harness.stock import Stock
from smpclient.requests.image_management import ImageStatesWrite

LOW_BATTERY = "#include <hbs/installer.h>\nbool hbs_installer_may_start(void) { return false; }\n"


@pytest.fixture(scope="module")
def stock(build):
    return Stock(build.config["BOARD"], build.folder.with_name(f"{build.folder.name}.stock"))


def make_installer(build, stock, *options):
    command = ["west", "hbs-installer", "-d", build.folder, "--old-build", stock.build]
    subprocess.run([*command, "-k", stock.key, *options], check=True)
    return (build.folder / "installer" / "installer.signed.bin").read_bytes()


@pytest.fixture(scope="module")
def installer(build, stock):
    return make_installer(build, stock)


@pytest.fixture
def fielded(device, stock):
    boot = device.boot_flash(stock.segments())
    assert (boot.version, boot.detail) == ("0.9.0", "confirmed")
    return device


def test_migrate_and_then_update_the_bootloader(fielded, build, signer, stock, installer, probe):
    device = fielded
    offer(device, installer)
    boot = reset(device)
    assert (boot.version, boot.detail) == ("1.0.0", "confirmed"), boot.console
    assert "Trust list: serial 1" in boot.console

    classical = signer.new_path(".bin")
    source = build.application / "zephyr" / "zephyr.bin"
    options = ["--version", "2.0.0", "--header-size", 0x200, "--slot-size", build.slot(0).size]
    sign_tool("sign", "--key", stock.key, *options, source, classical)
    offer(device, classical.read_bytes())
    boot = reset(device)
    assert boot.version == "1.0.0"
    assert "Last refusal: unsigned or malformed (image 0, slot 1, version 2.0.0" in boot.console

    bootloaders = Bootloaders(build, signer)
    assert takes_a_new_mcuboot(device, bootloaders, "3.0.0+0").version == "1.0.0"
    assert survives_a_bad_mcuboot(device, bootloaders, "4.0.0+0", probe=probe).version == "1.0.0"


@pytest.mark.parametrize("confirmed", [False, True], ids=["on trial", "confirmed"])
def test_migrate_brings_the_old_application_back_on_a_doubt(
    fielded, build, stock, tmp_path, confirmed
):
    (tmp_path / "battery.c").write_text(LOW_BATTERY)
    fielded.port.upload(make_installer(build, stock, "--hook", tmp_path / "battery.c"))
    fielded.port.request(ImageStatesWrite(hash=fielded.port.images()[1].hash, confirm=confirmed))
    boot = reset(fielded)
    assert (boot.version, boot.detail) == ("0.9.0", "confirmed"), boot.console
    assert boot.console.count("Jumping to the first image slot") == 2, boot.console


def test_migrate_recovers_from_a_power_cut_in_each_step(
    emulator, fielded, stock, installer, tmp_path
):
    """tests/m4 cuts the installer alone at every operation. Here the real MCUboots take part."""
    offer(fielded, installer)
    flash = bytearray(emulator.read_flash())
    with emulator.journal(tmp_path / "journal"):
        assert reset(fielded).version == "1.0.0"
    operations = read_journal(tmp_path / "journal")

    def first(offset):
        return next(n for n, each in enumerate(operations) if each.offset == offset)

    window = first(0)
    confirmation = max(n for n in range(window) if operations[n].offset < stock.second_slot.start)
    expected = {
        confirmation: "0.9.0",
        confirmation + 1: "1.0.0",
        window - 100: "1.0.0",
        window + 5: "1.0.0",
        first(0x30) - 100: "1.0.0",
    }
    for number, operation in enumerate(operations):
        if number in expected:
            fielded.port.read()
            fielded.programmer.flash({0: bytes(flash)})
            boot = wait_for_application(fielded)
            assert boot.version == expected[number], f"cut before {operation}:\n{boot.console}"
        operation.apply(flash)

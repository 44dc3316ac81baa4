"""`west hbs-installer` on hand-made build folders. tests/m4 runs the code that it packs."""

import shutil
import struct

import pytest

from tests.support.build_folder import WEST_FILES, Workspace, python, succeed, tool, write

ROOT = WEST_FILES.parents[1]
CHIP = ['SOC="mk64f12"', "FLASH_SIZE=1024", "KINETIS_FLASH_CONFIG_FSEC=0xfe"]
STOCK = {"boot": (0, 0x10000), "slot0": (0x10000, 0x69000), "slot1": (0x79000, 0x69000)}
OURS = {"boot": (0, 0x20000), "slot0": (0x20000, 0x60000), "slot1": (0x80000, 0x60000)}

pytestmark = pytest.mark.skipif(
    not shutil.which("arm-none-eabi-gcc"), reason="needs the compiler for Cortex-M"
)


def devicetree(partitions, external=()):
    def flash(label, names):
        nodes = "".join(
            f'{name}_partition: partition@{at:x} {{ label = "{{;"; /* }} */\n'
            f"reg = < {at:#x} {size:#x} >; }};"
            for name, (at, size) in partitions.items()
            if name in names
        )
        return f"{label}: {label}@0 {{ reg = < 0x0 0x100000 >; partitions {{ {nodes} }}; }};"

    flashes = flash("flash0", set(partitions) - set(external)) + flash("nor", external)
    return f"/dts-v1/; / {{ chosen {{ zephyr,flash = &flash0; }}; soc {{ {flashes} }}; }};"


class Builds(Workspace):
    def __init__(self, top, keys, hybrid=False):
        super().__init__(top, keys)
        for name in ("bootloader", "boards"):
            (top / "module" / name).symlink_to(ROOT / name)
        self.old = top / "old"
        self.installer = self.build / "installer" / "installer.signed.bin"
        classical = "BOOT_SIGNATURE_TYPE_NONE=y"
        if hybrid:
            classical = f'BOOT_SIGNATURE_KEY_FILE="{keys.public("ecdsa")}"'
        settings = ["MCUBOOT=y", "BOOT_HBS=y", "BOOT_SWAP_USING_MOVE=y", classical]
        self.configure("mcuboot", [*settings, *CHIP])
        tools = ("CMAKE_C_COMPILER:X=arm-none-eabi-gcc", "CMAKE_OBJCOPY:X=arm-none-eabi-objcopy")
        write(self.build / "mcuboot/CMakeCache.txt", *tools)
        write(self.file("zephyr.dts", "mcuboot"), devicetree(OURS))
        vectors = struct.pack("<II", 0x20002000, 0x101)
        self.file("zephyr.bin", "mcuboot").write_bytes(vectors.ljust(0x200, b"\0"))
        self.write_recipe(key=keys.private("spare"))
        succeed(self.build_step())

    def configure_old(self, *settings, key=None, tree=None, mode="BOOT_SWAP_USING_MOVE"):
        write(self.old / "CMakeCache.txt")
        settings = ["MCUBOOT=y", f"{mode}=y", *CHIP, *settings]
        write(self.old / "zephyr/.config", *(f"CONFIG_{line}" for line in settings))
        write(self.old / "zephyr/zephyr.dts", tree or devicetree(STOCK))
        write(self.old / "zephyr/zephyr.bin", "stock MCUboot")
        source = succeed(imgtool("getpub", "-k", key)) if key else self.keys.ecdsa_source
        write(self.old / "zephyr/autogen-pubkey.c", source)

    def make(self, *arguments):
        return self.west("hbs-installer", "--old-build", self.old, *arguments)


def imgtool(*arguments):
    return python("-m", "imgtool.main", *arguments)


@pytest.fixture(scope="module")
def builds(tmp_path_factory, keys):
    return Builds(tmp_path_factory.mktemp("installer"), keys)


@pytest.mark.parametrize("kind", ["ecdsa-p256", "ed25519", "rsa-2048"])
def test_stock_imgtool_verifies_it_under_the_fleets_key(builds, tmp_path, kind):
    key = tmp_path / "fleet.pem"
    tool("keygen", "-t", kind, "-k", key)
    builds.configure_old(key=key)
    succeed(builds.make("-k", key))
    assert "correctly validated" in succeed(imgtool("verify", "-k", key, builds.installer))
    assert imgtool("verify", "-k", builds.keys.private("other"), builds.installer).returncode
    assert builds.file("zephyr.signed.bin").read_bytes() in builds.installer.read_bytes()


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        (["KINETIS_FLASH_CONFIG_FSEC=0xbf"], {}, "would open the debug port"),
        (['SOC="nrf52840"'], {}, "no installer for the nrf52840"),
        (["UPDATEABLE_IMAGE_NUMBER=2"], {}, "several images"),
        (["MCUBOOT_HW_DOWNGRADE_PREVENTION=y"], {}, "--security-counter"),
        ([], {"mode": "BOOT_DIRECT_XIP"}, "by swap or by overwrite"),
        ([], {"tree": devicetree(STOCK, ["slot1"])}, "no slot1_partition in the chip's own flash"),
    ],
)
def test_an_old_build_that_it_cannot_replace(builds, settings, options, words):
    builds.configure_old(*settings, **options)
    write(builds.installer, "stale")
    result = builds.make()
    assert result.returncode and words in result.stderr
    assert not builds.installer.exists()


def test_a_fallback_must_be_one_that_the_old_bootloader_takes(builds, tmp_path):
    settings = ["MCUBOOT_DOWNGRADE_PREVENTION=y", "BOOT_ENCRYPT_IMAGE=y"]
    builds.configure_old(*settings, mode="BOOT_UPGRADE_ONLY")
    fleet, fallback = builds.keys.options("ecdsa"), tmp_path / "old.bin"

    def make(signer, *options):
        image = ["-v", "0.9.1", "-H", "0x200", "-S", "0x69000", builds.file("zephyr.bin")]
        tool("sign", *builds.keys.options(signer), "--pad-header", *image, fallback)
        return builds.make(*fleet, "--fallback", fallback, *options)

    assert make("other").returncode
    assert "refuse the fallback as older" in make("ecdsa", "--version", "1.0.0").stderr
    result = make("ecdsa")
    assert (result.returncode, "is not encrypted" in result.stderr) == (0, True)
    assert "version: 0.9.1" in succeed(imgtool("verify", *fleet, builds.installer))
    assert fallback.read_bytes() in builds.installer.read_bytes()


@pytest.mark.parametrize(
    "setting", ["MCUBOOT_HW_DOWNGRADE_PREVENTION", "MCUBOOT_DOWNGRADE_PREVENTION_SECURITY_COUNTER"]
)
def test_the_installers_counter_must_not_shut_out_the_fallback(builds, tmp_path, setting):
    builds.configure_old(f"{setting}=y")
    fleet, fallback = builds.keys.options("ecdsa"), tmp_path / "old.bin"

    def make(counter, *fallbacks):
        image = ["-v", "0.9.1", "-H", "0x200", "-S", "0x69000", builds.file("zephyr.bin")]
        tool("sign", *fleet, "--pad-header", *fallbacks, *image, fallback)
        return builds.make("--fallback", fallback, "--", "-s", counter)

    for result in (make("7", "-s", "6"), make("auto", "-s", "6"), make("0")):
        assert result.returncode and "would refuse the fallback" in result.stderr
    succeed(make("0x6", "-s", "6"))


@pytest.mark.parametrize("options", [["-H", "0x400"], ["--version=9.0.0"], ["--confirm"]])
def test_an_option_that_would_leave_no_way_back(builds, options):
    builds.configure_old()
    result = builds.make("--", *options)
    assert result.returncode == 2 and "after --" in result.stderr


def test_a_hybrid_bootloader_needs_both_signatures_on_the_application(tmp_path, keys):
    builds = Builds(tmp_path, keys, hybrid=True)
    builds.configure_old()
    assert builds.make().returncode
    builds.write_recipe("--key", keys.private("ecdsa"), key=keys.private("spare"))
    succeed(builds.build_step())
    assert "imgtool sign --key KEY" in succeed(builds.make())


def test_a_key_that_the_old_bootloader_does_not_have(builds):
    builds.configure_old()
    result = builds.make("-k", builds.keys.private("other"))
    assert (result.returncode, "does not trust" in result.stderr) == (5, True)


def test_an_application_that_changed_since_it_was_signed(builds):
    builds.configure_old()
    builds.link(seed="changed")
    result = builds.make()
    builds.link()
    assert result.returncode and "run `west hbs-sign` first" in result.stderr

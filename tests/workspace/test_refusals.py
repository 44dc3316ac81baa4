"""A configuration that would skip verification, or cannot work, stops the build and says why."""

import shutil
from pathlib import Path

import pytest

from tests.workspace.project import run

ED25519 = "SB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y"
ENCRYPTION = "SB_CONFIG_BOOT_ENCRYPTION=y"


def mcuboot_folder():
    return Path(run("west", "list", "-f", "{abspath}", "mcuboot").stdout.strip())


def refusal(project, *arguments, **board):
    result = project.build("--sysbuild", "--cmake-only", *arguments, check=False, **board)
    assert result.returncode != 0
    return " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (["SB_CONFIG_BOOT_HBS=n"], "nothing would verify its signatures"),
        (
            [
                "SB_CONFIG_BOOT_HBS=n",
                'SB_CONFIG_BOOT_HBS_KEY_FILE=""',
                'SB_CONFIG_BOOT_HBS_TRUST_FILE="trust.toml"',
            ],
            "SB_CONFIG_BOOT_HBS_TRUST_FILE is set, but",
        ),
        (["SB_CONFIG_BOOTLOADER_NONE=y"], "without a bootloader"),
        ([ENCRYPTION], "encryption needs SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE"),
        ([ENCRYPTION, ED25519, "SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP=y"], "cannot be encrypted"),
        (['SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES="lost.pem"'], "the key lost.pem does not exist"),
        (['SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES="main.c"'], "main.c"),
    ],
)
def test_sysbuild_settings(project, settings, reason):
    project.keygen()
    project.use_key(project.key, *settings)
    assert reason in refusal(project).partition("mcuboot-hbs: ")[2]


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("CONFIG_BOOT_VALIDATE_SLOT0=n", "without verifying it"),
        ("CONFIG_BOOT_IMAGE_ACCESS_HOOKS=y", "lets a hook accept an image"),
        ("CONFIG_BOOT_GO_HOOKS=y", "lets a hook accept an image"),
        ("CONFIG_BOOT_SIGNATURE_TYPE_PURE=y", "computes no image hash"),
        ("CONFIG_BOOT_IMG_HASH_ALG_SHA512=y", "covers the image's SHA-256 hash"),
    ],
)
def test_mcuboot_settings(project, setting, reason):
    project.keygen()
    project.use_key(project.key, ED25519)
    assert reason in refusal(project, "--", f"-Dmcuboot_{setting}")


def test_hashing_other_bytes_than_those_that_boot(project):
    project.keygen()
    project.use_key(project.key, "SB_CONFIG_MCUBOOT_MODE_RAM_LOAD=y")
    setting = "-Dmcuboot_CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE=y"
    assert "can hash other bytes" in refusal(project, "--", setting)


def test_hashing_on_storage_with_swap_using_offset(project):
    project.keygen()
    project.use_key(project.key, "SB_CONFIG_MCUBOOT_MODE_SWAP_USING_OFFSET=y")
    setting = "-Dmcuboot_CONFIG_BOOT_IMG_HASH_DIRECTLY_ON_STORAGE=y"
    assert "every update would be refused" in refusal(project, "--", setting)


def use_encryption(project, kind):
    project.keygen()
    project.sign_tool("keygen", "-t", kind, "-k", project.source / "secret.pem")
    project.use_key(project.key, ENCRYPTION, 'SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE="secret.pem"')


def test_an_encryption_key_of_another_kind(project):
    use_encryption(project, "x25519")
    assert "MCUboot cannot decrypt with" in refusal(project)


@pytest.mark.parametrize(
    ("board", "reason"),
    [("frdm_k64f", "before anything validates it"), ("stm32f4_disco", "does not fit there")],
)
def test_serial_recovery_with_encryption(project, board, reason):
    use_encryption(project, "ecdsa-p256")
    serial = ["CONFIG_MCUBOOT_SERIAL=y", "CONFIG_BOOT_SERIAL_NO_APPLICATION=y"]
    project.write("sysbuild/mcuboot.conf", *serial, "CONFIG_BOOT_SERIAL_ENTRANCE_GPIO=n")
    assert reason in refusal(project, board=board)


@pytest.mark.parametrize("board", ["nucleo_h743zi", "nucleo_f429zi", "nucleo_f756zg"])
def test_stock_slots_that_no_image_fits(project, board):
    project.keygen()
    stock = "SB_CONFIG_BOOT_HBS_BOARD_PARTITIONS=n", "SB_CONFIG_MCUBOOT_MODE_SWAP_USING_MOVE=y"
    project.use_key(project.key, *stock)
    assert "no image fits slot0_partition" in refusal(project, board=board)


def test_slots_that_cannot_be_swapped(project):
    project.keygen()
    project.use_key(project.key)
    overlay = project.source / "short.overlay"
    project.write(overlay.name, "&slot1_partition { reg = <0x80000 0x40000>; };")
    setting = f"-Dmcuboot_EXTRA_DTC_OVERLAY_FILE={overlay}"
    assert "could never update slot0_partition" in refusal(project, "--", setting)
    allow = "-Dmcuboot_CONFIG_BOOT_HBS_ALLOW_NO_UPDATES=y"
    project.build("--sysbuild", "--cmake-only", "--", setting, allow)


def test_a_bootloader_that_wants_the_slot_in_the_header(project):
    if "CHECK_HEADER_LOAD_ADDRESS" not in (mcuboot_folder() / "boot/zephyr/Kconfig").read_text():
        pytest.skip("this MCUboot has no such option")
    project.keygen()
    project.use_key(project.key)
    project.write("sysbuild/mcuboot.conf", "CONFIG_MCUBOOT_CHECK_HEADER_LOAD_ADDRESS=y")
    project.build("--sysbuild", "--cmake-only")
    assert "\n--rom-fixed\n131072\n" in project.output("hbs-sign.recipe").read_text()


def test_an_mcuboot_from_the_future(project, tmp_path):
    """A copy of the real one, with a higher version and a hook that nobody has seen."""
    future = tmp_path / "mcuboot"
    shutil.copytree(mcuboot_folder(), future, ignore=shutil.ignore_patterns(".git", "sim", "docs"))
    version = future / "boot/zephyr/VERSION"
    version.write_text(version.read_text().replace("VERSION_MAJOR = 2", "VERSION_MAJOR = 9"))
    with (future / "boot/zephyr/Kconfig").open("a") as kconfig:
        kconfig.write("\nconfig BOOT_NOVEL_HOOKS\n\tdef_bool y\n")
    module = f"-DEXTRA_ZEPHYR_MODULES={future}"

    project.keygen()
    project.use_key(project.key)
    assert "the newest that this module was run with" in refusal(project, "--", module)
    project.use_key(project.key, "SB_CONFIG_BOOT_HBS_ALLOW_UNTRIED_MCUBOOT=y")
    assert "CONFIG_BOOT_NOVEL_HOOKS lets a hook" in refusal(project, "-p", "always", "--", module)


def test_loading_an_image_over_the_bootloader(project):
    project.keygen()
    project.use_key(project.key, "SB_CONFIG_MCUBOOT_MODE_RAM_LOAD=y")
    result = project.build("--sysbuild", "--domain", "mcuboot", check=False)
    assert result.returncode != 0
    assert "could be loaded over MCUboot's own RAM" in result.stdout


def test_a_signature_that_swap_using_offset_would_cut_off(project):
    if "unprotected_tlv_size" in (mcuboot_folder() / "boot/bootutil/src/swap_misc.c").read_text():
        pytest.skip("this MCUboot swaps the whole TLV area")
    project.sign_tool("keygen", "-t", "slh-dsa-sha2-128s", "-k", project.key)
    project.use_key(project.key, "SB_CONFIG_MCUBOOT_MODE_SWAP_USING_OFFSET=y")
    assert "cuts off what exceeds one sector" in refusal(project)


def test_a_bootloader_without_the_check(project):
    project.keygen()
    project.use_key(project.key)
    project.write(
        "sysbuild.cmake",
        'file(WRITE ${CMAKE_BINARY_DIR}/off.cmake "set_config_bool(mcuboot CONFIG_BOOT_HBS n)")',
        "set_property(TARGET mcuboot APPEND PROPERTY",
        "  IMAGE_CONF_SCRIPT ${CMAKE_BINARY_DIR}/off.cmake)",
    )
    assert "configured without CONFIG_BOOT_HBS" in refusal(project)


@pytest.mark.parametrize("file", ["app.overlay", "flash/slots.dtsi"])
def test_the_partitions_of_a_project_are_not_moved_unasked(project, file):
    project.keygen()
    project.use_key(project.key)
    project.write("app.overlay", '#include "flash/layout.dtsi"')
    project.write("flash/layout.dtsi", '#include "slots.dtsi"')
    project.write(file, "&slot1_partition { reg = <0x80000 0x60000>; };")
    assert "SB_CONFIG_BOOT_HBS_BOARD_PARTITIONS=n" in refusal(project)


def test_a_version_that_the_build_folder_has_not_taken_up(project):
    def set_version(major):
        fields = f"VERSION_MAJOR = {major}", "VERSION_MINOR = 0", "PATCHLEVEL = 0"
        project.write("VERSION", *fields, "VERSION_TWEAK = 0", "EXTRAVERSION =")

    project.keygen()
    project.use_key(project.key)
    set_version(1)
    project.build("--sysbuild", "--cmake-only")
    set_version(2)
    result = project.west("build", "--domain", "blink", check=False)
    assert result.returncode != 0
    assert "still sign the image as 1.0.0+0" in " ".join(result.stdout.split())
    assert project.leaves_used() == 0

    project.write("prj.conf", 'CONFIG_MCUBOOT_IMGTOOL_SIGN_VERSION="7.0.0"')
    project.west("build", "--domain", "blink")
    verdict = project.sign_tool("verify", "-k", project.key, project.output("zephyr.signed.bin"))
    assert "7.0.0+0" in verdict.stdout

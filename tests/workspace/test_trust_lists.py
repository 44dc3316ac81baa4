"""A build that could not keep its trust list, or would not boot under it, stops and says why."""

import pytest

from tests.workspace.project import KEY_TYPE
from tests.workspace.test_refusals import mcuboot_folder, refusal
from tools.rigs.library import ROOT

TRUST_FILE = 'SB_CONFIG_BOOT_HBS_TRUST_FILE="trust.toml"'


def use_list(project, *settings, key=None, may='["trust", "images"]'):
    project.keygen()
    entry = ["[[key]]", f'file = "{key or project.key}"', f"may = {may}"]
    project.write("trust.toml", 'product = "blink"', "serial = 1", *entry)
    project.use_key(project.key, *settings)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (['SB_CONFIG_BOOT_HBS_TRUST_FILE="lost.toml"'], "the trust list lost.toml does not exist"),
        (['SB_CONFIG_BOOT_HBS_TRUST_LISTS="trust.toml"'], "would ignore those lists"),
        ([TRUST_FILE, 'SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES="a.pem"'], "only the keys of its trust"),
        ([TRUST_FILE, "SB_CONFIG_BOOT_HBS_LOCK=n"], "SB_CONFIG_BOOT_HBS_TRUST_UNLOCKED=y"),
        ([TRUST_FILE, "SB_CONFIG_MCUBOOT_MODE_RAM_LOAD=y"], "RAM load cannot keep a trust list"),
        ([TRUST_FILE, "SB_CONFIG_MCUBOOT_MODE_SINGLE_APP=y"], "this mode cannot keep a trust list"),
        ([TRUST_FILE, "SB_CONFIG_BOOT_HBS_BOARD_PARTITIONS=n"], "the label trust_partition"),
    ],
)
def test_settings(project, settings, reason):
    use_list(project, *settings)
    assert reason in refusal(project)


def test_direct_xip_with_two_images(project):
    use_list(project, TRUST_FILE, "SB_CONFIG_MCUBOOT_MODE_DIRECT_XIP=y")
    setting = "-Dmcuboot_CONFIG_UPDATEABLE_IMAGE_NUMBER=2"
    assert "direct-XIP with several images" in refusal(project, "--", setting)


def test_a_store_whose_halves_share_a_sector(project):
    use_list(project, TRUST_FILE)
    project.write("odd.overlay", "&trust_partition { reg = <0x1c000 0x3000>; };")
    setting = f"-Dmcuboot_EXTRA_DTC_OVERLAY_FILE={project.source / 'odd.overlay'}"
    assert "must be whole sectors" in refusal(project, "--", setting)


def test_a_key_that_the_factory_list_lacks(project):
    project.sign_tool("keygen", "-t", KEY_TYPE, "-k", project.source / "owner.key")
    use_list(project, TRUST_FILE, key="owner.key")
    assert "a new device would not boot this image" in refusal(project)
    assert project.leaves_used() == 0


def configure_mcuboot_alone(project, layout, *settings):
    use_list(project, may='["trust", "bootloader", "images"]')
    project.write(
        "layout.overlay",
        *(f"#define {macro}" for macro in layout),
        f'#include "{ROOT}/boards/frdm_k64f/partitions.overlay"',
        "/ { chosen { zephyr,code-partition = &boot_partition; }; };",
    )
    project.write(
        "alone.conf",
        "CONFIG_BOOT_HBS=y",
        "CONFIG_BOOT_SIGNATURE_TYPE_NONE=y",
        "CONFIG_BUILD_OUTPUT_HEX=y",
        f'CONFIG_HBS_TRUST_FILE="{project.source}/trust.toml"',
        *settings,
    )
    return project.west(
        *("build", "-b", "frdm_k64f", mcuboot_folder() / "boot/zephyr"),
        *("--no-sysbuild", "--cmake-only", "--"),
        f"-DEXTRA_CONF_FILE={project.source}/alone.conf",
        f"-DEXTRA_DTC_OVERLAY_FILE={project.source}/layout.overlay",
        check=False,
    )


def test_without_sysbuild_a_list_needs_the_lock_or_the_explicit_option(project):
    result = configure_mcuboot_alone(project, ["HBS_TRUST_LIST"])
    assert result.returncode != 0
    assert "CONFIG_BOOT_HBS_TRUST_UNLOCKED=y" in result.stdout


def test_without_sysbuild_a_first_stage_needs_the_lock(project):
    result = configure_mcuboot_alone(
        project,
        ["HBS_TRUST_LIST", "HBS_FIRST_STAGE"],
        "CONFIG_BOOT_HBS_FIRST_STAGE=y",
        "CONFIG_HBS_CHIP=y",
        "CONFIG_ROM_START_OFFSET=0x200",
        f'CONFIG_BOOT_HBS_BOOTLOADER_KEY_FILE="{project.key}"',
        "CONFIG_BOOT_HBS_TRUST_UNLOCKED=y",
    )
    assert result.returncode != 0
    assert "a first stage needs CONFIG_BOOT_HBS_LOCK" in " ".join(result.stdout.split())


@pytest.mark.parametrize("locked", [True, False])
def test_sysbuild_hands_on_the_lock_or_the_explicit_option(project, locked):
    unlocked = (
        [] if locked else ["SB_CONFIG_BOOT_HBS_LOCK=n", "SB_CONFIG_BOOT_HBS_TRUST_UNLOCKED=y"]
    )
    use_list(project, TRUST_FILE, *unlocked)
    project.build("--sysbuild", "--cmake-only")
    assert ("CONFIG_BOOT_HBS_LOCK=y" in project.output(".config", "mcuboot").read_text()) == locked

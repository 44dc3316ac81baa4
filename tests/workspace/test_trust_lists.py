"""A build that could not keep its trust list, or would not boot under it, stops and says why."""

import pytest

from tests.workspace.project import KEY_TYPE
from tests.workspace.test_refusals import refusal

TRUST_FILE = 'SB_CONFIG_BOOT_HBS_TRUST_FILE="trust.toml"'


def use_list(project, *settings, key=None):
    project.keygen()
    entry = ["[[key]]", f'file = "{key or project.key}"', 'may = ["trust", "images"]']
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

"""The recipe of an image that was built for MCUboot, but without CONFIG_HBS_SIGN."""

from __future__ import annotations

import re

from . import Refusal
from .builds import Image
from .recipe import IMGTOOL, Recipe, split_extra_arguments

# Only a build with CONFIG_HBS_SIGN records the commands that these settings call for.
NEEDS_THE_MODULE = re.compile(
    r"CONFIG_MCUBOOT_(SIGNATURE_KEY_FILE|ENCRYPTION_KEY_FILE|GENERATE_CONFIRMED_IMAGE"
    r"|IMGTOOL_UUID_[VC]ID$|BOOTLOADER_USES_SHA512|BOOTLOADER_SIGNATURE_TYPE_PURE"
    r"|BOOTLOADER_MODE_(\w*RAM_LOAD|DIRECT_XIP|FIRMWARE_UPDATER))"
)
DEFAULT_TUNE = "24"


def derive_recipe(image: Image) -> Recipe:
    config = image.config
    for symbol, value in config.items():
        if value and NEEDS_THE_MODULE.match(symbol):
            raise Refusal(f"{image.name} has {symbol}; to sign it, build it with CONFIG_HBS_SIGN=y")

    devicetree = image.devicetree()
    slot = devicetree.label2node["slot0_partition"]
    if not image.has("CONFIG_MCUBOOT_BOOTLOADER_MODE_SINGLE_APP"):
        slot = devicetree.label2node.get("slot1_partition", slot)
    write_size = devicetree.chosen_node("zephyr,flash").props.get("write-block-size")

    sign = [IMGTOOL, "sign"]
    sign += ["--version", config["CONFIG_MCUBOOT_IMGTOOL_SIGN_VERSION"]]
    sign += ["--header-size", config["CONFIG_ROM_START_OFFSET"]]
    sign += ["--slot-size", str(slot.regs[0].size)]
    if image.has("CONFIG_MCUBOOT_IMGTOOL_OVERWRITE_ONLY"):
        sign += ["--overwrite-only", "--align", "1"]
    else:
        sign += ["--align", str(write_size.val if write_size else 4)]
    sign += split_extra_arguments(config.get("CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS", ""))
    stem = image.output / config["CONFIG_KERNEL_BIN_NAME"]
    commands = [
        [*sign, f"{stem}.{kind}", f"{stem}.signed.{kind}"]
        for kind in ("bin", "hex")
        if image.has(f"CONFIG_BUILD_OUTPUT_{kind.upper()}")
    ]
    return Recipe(image.output, "", DEFAULT_TUNE, commands)

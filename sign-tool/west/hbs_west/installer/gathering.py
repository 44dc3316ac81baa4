"""What an installer carries, taken from two finished builds."""

from __future__ import annotations

import struct
import subprocess
from pathlib import Path

from intelhex import IntelHex

from .. import BAD_INPUT, Refusal
from ..builds import Build, Image, is_build, read_settings
from ..keys import SIGN_TOOL
from ..recipe import Recipe
from .code import compile_installer
from .layout import Layout, read_output
from .plan import Migration

IMAGE_MAGIC, ENCRYPTED = 0x96F3B83D, 0x0C
FSEC, UNSECURED = "CONFIG_KINETIS_FLASH_CONFIG_FSEC", 0b10


def bootloader_in(folder: Path) -> tuple[Build, Image]:
    build = Build.around(folder) if is_build(folder) else None
    if not build or not build.bootloader:
        raise Refusal(f"{folder} is not a build folder with an MCUboot in it", BAD_INPUT)
    return build, build.bootloader


def gather(old: Image, build: Build, fallback: Path | None) -> Migration:
    new = build.bootloader
    if not new or not new.has("CONFIG_BOOT_HBS"):
        raise Refusal(f"{build.folder} was not built with SB_CONFIG_BOOT_HBS=y")
    layouts = Layout.of(old, "old"), Layout.of(new, "new")
    if new.has("CONFIG_BOOT_HBS_LOCK_CUSTOM"):
        raise Refusal("an installer cannot tell whether a board's own lock will work")
    if _is_secured(old) and not _is_secured(new):
        raise Refusal(f"the new bootloader would open the debug port; give it the old {FSEC}")

    applications = [image for image in build.images if image.recipe_file and image != new]
    if len(applications) != 1:
        raise Refusal(f"an installer carries one application, and {build.folder} has no single one")
    for image in (new, *applications):
        if image.recipe_file and not Recipe.read(image.recipe_file).is_signed():
            raise Refusal(f"{image.name} is not signed as it stands; run `west hbs-sign` first")
    application = applications[0].output / "zephyr.signed.bin"
    if not new.has("CONFIG_BOOT_SIGNATURE_TYPE_NONE"):
        # The device checks only the hash-based signature of a hybrid image.
        verify(application, new.config["CONFIG_BOOT_SIGNATURE_KEY_FILE"].split(","))

    return Migration(
        layouts[0],
        read_output(old, "zephyr.bin"),
        layouts[1],
        _loaders(new, layouts[1]),
        read_image(application),
        new.has("CONFIG_BOOT_HBS_LOCK"),
        read_image(fallback) if fallback else b"",
    )


def compile_for(new: Image, layout: Layout, elf: Path, hooks: list[Path]) -> bytes:
    """With the new MCUboot's compiler, schemes and keys."""
    cache = read_settings(new.folder / "CMakeCache.txt")
    return compile_installer(
        elf,
        layout.chip,
        new.folder / "hbs",
        has_list=new.has("CONFIG_BOOT_HBS_TRUST"),
        hooks=hooks,
        macros=["HBS_CHIP_ALLOW_BLOCK_SWAP"] * new.has("CONFIG_HBS_CHIP_ALLOW_BLOCK_SWAP"),
        tools=(cache["CMAKE_C_COMPILER"], cache["CMAKE_OBJCOPY"]),
    )


def verify(image: Path, keys: list[str]) -> None:
    command = [*SIGN_TOOL, "verify", "--partial", *(f"--key={key}" for key in keys), str(image)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def read_image(path: Path) -> bytes:
    """A signed image, without any padding and trailer."""
    try:
        image = path.read_bytes()
        magic, _, header, protected, body, flags = struct.unpack_from("<IIHHII", image)
        end = header + body + protected
        end += struct.unpack_from("<H", image, end + 2)[0]
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}", BAD_INPUT) from None
    except struct.error:
        magic = None
    if magic != IMAGE_MAGIC or flags & ENCRYPTED or end > len(image):
        raise Refusal(f"{path} is not a whole, unencrypted MCUboot image", BAD_INPUT)
    return image[:end]


def version_of(image: bytes) -> tuple[int, ...]:
    return struct.unpack_from("<BBHI", image, 20)


def _is_secured(image: Image) -> bool:
    return FSEC in image.config and int(image.config[FSEC], 0) & 0b11 != UNSECURED


def _loaders(new: Image, layout: Layout) -> dict[int, bytes]:
    if not new.has("CONFIG_BOOT_HBS_TRUST"):
        return {layout.partitions["boot"].start: read_output(new, "zephyr.bin")}
    factory = new.output / "zephyr.factory.hex"
    read_output(new, factory.name)
    contents = IntelHex(str(factory))
    return {at - layout.chip.base: contents.gets(at, end - at) for at, end in contents.segments()}

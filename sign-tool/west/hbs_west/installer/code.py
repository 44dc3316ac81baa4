"""Compiling the installer, which needs a compiler and nothing of Zephyr's."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .. import BAD_INPUT, Refusal
from .chips import Chip

ROOT = Path(__file__).resolve().parents[4]
SOURCE, LIBRARY = ROOT / "bootloader" / "installer", ROOT / "bootloader" / "hbs"
DRIVERS = ROOT / "boards" / "chips"
FLAGS = (
    *("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=soft", "-Os", "-g", "-std=c11", "-Wall"),
    *("-ffreestanding", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks"),
    *("-ffunction-sections", "-fdata-sections", "-nostdlib", "-Wl,--gc-sections,--build-id=none"),
    *("-DHBS_USER_CONFIG", "-DHBS_PROFILE_SMALL"),
)


def compile_installer(
    elf: Path,
    chip: Chip,
    generated: Path,
    *,
    has_list: bool,
    hooks: Sequence[Path] = (),
    macros: Sequence[str] = (),
    tools: tuple[str, str] = ("arm-none-eabi-gcc", "arm-none-eabi-objcopy"),
) -> bytes:
    """`generated` holds the new MCUboot's hbs_user_config.h and, without a list, its hbs_keys.c."""
    sources = [*sorted(SOURCE.glob("src/*.[cS]")), *(hooks or [SOURCE / "no_hook.c"])]
    sources += [SOURCE / "chips" / chip.driver, DRIVERS / chip.driver]
    sources += [*sorted(LIBRARY.glob("src/*.[cS]")), LIBRARY / "runtime.c"]
    sources += [] if has_list else [generated / "hbs_keys.c"]
    includes = [generated, SOURCE / "src", LIBRARY / "src"]
    includes += [folder / "include" for folder in (SOURCE, DRIVERS, LIBRARY)]
    defined = [f"INSTALLER_FLASH={chip.base:#x}U", *chip.macros, *macros, *["HBS_TRUST"] * has_list]

    compiler, objcopy = tools
    binary = elf.with_suffix(".code")
    options = [*FLAGS, *(f"-D{macro}" for macro in defined), *(f"-I{path}" for path in includes)]
    _run(compiler, *options, f"-T{SOURCE / 'link.ld'}", *sources, "-lgcc", "-o", elf)
    _run(objcopy, "-O", "binary", elf, binary)
    return binary.read_bytes()


def _run(tool: str, *arguments: str | Path) -> None:
    try:
        subprocess.run([tool, *arguments], check=True)
    except OSError as error:
        raise Refusal(f"cannot run {tool}: {error.strerror}", BAD_INPUT) from None
    except subprocess.CalledProcessError:
        raise Refusal("the installer does not compile, for the reason above", BAD_INPUT) from None

"""Build the verifier as bare-metal ELF files. As a program, it builds those of `make m4`."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hbs_sign.keys import keytable
from hbs_sign.schemes import PublicKey, parse_type
from hbs_sign.schemes.verifier import TrustedKey
from tools.rigs.library import LIBRARY, ROOT, Patch, patched_copy

FIRMWARE = Path(__file__).parent / "firmware"
OUTPUT = ROOT / "build" / "m4"

PROFILES = ("fast", "small")
BENCHMARKED_TYPES = (
    "lms-sha256-h10-w4",
    "lms-sha256-h15-w4",
    "lms-sha256-192-h15-w4",
    "lms-sha256-h10-w8",
    "lms-shake256-h10-w4",
    "hss-sha256-h10-w4+h10-w4",
    "xmss-sha2-10-256",
    "xmssmt-sha2-20-2-256",
    "slh-dsa-sha2-128s",
    "slh-dsa-sha2-128-24",
)

CORTEX_M4 = ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb")
FROM_RAM = "-DHBS_KERNEL_SECTION=.ramfunc"

# Code generation as in a Zephyr build of MCUboot.
FLAGS = (
    *("-Os", "-std=c99", "-ffreestanding", "-fno-common", "-fno-strict-aliasing"),
    *("-ffunction-sections", "-fdata-sections", "-Wall", "-Wextra"),
    *("-nostdlib", "-Wl,--gc-sections"),
)


def build(
    entries: Sequence[str],
    keys: Sequence[TrustedKey] = (),
    profile: str = "fast",
    *,
    flags: Sequence[str] = (),
    compiler: Sequence[str] = CORTEX_M4,
    sources: Sequence[Path] = (),
    libraries: Sequence[str] | None = None,
    patches: Sequence[Patch] = (),
) -> Path:
    """Link the functions `entries` with the code for `keys`, or for every scheme if there are none.

    The result is cached under a hash of all that went into it.
    """
    inputs = [Path("hbs/src", source.name) for source in sorted(LIBRARY.glob("src/*.[cS]"))]
    inputs += [FIRMWARE / "entry.c", Path("hbs/runtime.c")]
    command = [*compiler, *FLAGS, *flags, f"-T{FIRMWARE / 'link.ld'}", f"-Wl,--entry={entries[0]}"]
    command += [f"-Wl,--undefined={entry}" for entry in entries]
    command += ["-I.", "-Ihbs/include", "-Ihbs/src"]
    command += [*map(str, inputs), *map(str, sources)]
    command += ["-DHBS_PROFILE_SMALL"] if profile == "small" else []
    generated = {}
    if keys:
        generated["hbs_user_config.h"] = keytable.render_config(keys)
        generated["keys.c"] = keytable.render_table(keys)
        command += ["-DHBS_USER_CONFIG", "keys.c"]
    if libraries is None:
        libraries = [] if compiler[0] == "clang" else ["-lgcc"]
    command += libraries

    read = [*LIBRARY.rglob("*.*"), *FIRMWARE.iterdir(), *sources]
    return linked(command, generated, read, patches)


def linked(
    command: Sequence[str],
    generated: Mapping[str, str],
    read: Iterable[Path],
    patches: Sequence[Patch],
) -> Path:
    """The ELF file that `command` makes beside the `generated` files and a patched library, hbs.

    It is cached under a hash of all these, and of the files that the command may `read`.
    """
    stamp = hashlib.sha256(repr((command, generated, list(patches))).encode())
    for path in sorted(filter(Path.is_file, read)):
        stamp.update(path.read_bytes())
    elf = OUTPUT / "cache" / f"{stamp.hexdigest()[:24]}.elf"
    if not elf.exists():
        elf.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=elf.parent) as folder:
            patched_copy(Path(folder, "hbs"), patches)
            for name, text in generated.items():
                Path(folder, name).write_text(text)
            subprocess.run([*command, "-o", "out.elf"], cwd=folder, check=True)
            os.replace(Path(folder, "out.elf"), elf)
    return elf


def image_elf(keys: Sequence[TrustedKey], profile: str = "fast", flags: Sequence[str] = ()) -> Path:
    """The image check of a bootloader that trusts `keys`: `image_check` and `image_verify`."""
    return build(["image_check", "image_verify"], keys, profile, flags=flags)


def blank_key(type_name: str) -> PublicKey:
    """A key that only serves to name its type."""
    key_type = parse_type(type_name)
    return PublicKey(key_type, key_type.public_key_header.ljust(key_type.public_key_size, b"\0"))


def bench_elf(
    type_name: str,
    profile: str,
    flags: Sequence[str] = (),
    patches: Sequence[Patch] = (),
    compiler: Sequence[str] = CORTEX_M4,
) -> Path:
    """`bench_verify` and nothing else, for keys of one type."""
    key = blank_key(type_name)
    defines = [f"-DBENCH_SCHEME={key.scheme}"]
    if key.parameters:
        defines.append(f"-DBENCH_PARAMETERS={','.join(map(str, key.parameters))}")
    flags = [*defines, *flags]
    return build(["bench_verify"], [key], profile, flags=flags, patches=patches, compiler=compiler)


def main() -> None:
    for type_name in BENCHMARKED_TYPES:
        for profile in PROFILES:
            elf = OUTPUT / f"{type_name}.{profile}.elf"
            shutil.copyfile(bench_elf(type_name, profile), elf)
            print(elf.relative_to(ROOT))


if __name__ == "__main__":
    main()

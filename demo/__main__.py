"""Sign a firmware with LMS and XMSS, verify it on a Cortex-M4, and revoke a key there."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hbs_sign import ImageOptions, SignToolError
from hbs_sign.image import read_signed
from hbs_sign.image.firmware import read_file
from hbs_sign.image.vector_table import find_vector_table
from hbs_sign.keys.anykey import load_public
from hbs_sign.schemes.verifier import Result
from tools.m4.build import image_elf
from tools.m4.machine import Machine
from tools.m4.meter import measure

from .revocation import show_revocation

HERE = Path(__file__).parent
KEY_TYPES = ("lms-sha256-h10-w4", "xmss-sha2-10-256")
TUNINGS = (0, 27)
HEADER_SIZE = 0x200
SLOT_SIZE = 32 << 20
ROW = "{:<19}{:>9}{:>13}{:>12}{:>14}{:>14}"


def sign_tool(*arguments: object) -> Any:
    command = [sys.executable, "-m", "hbs_sign", *map(str, arguments), "--json"]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(result.returncode)
    return json.loads(result.stdout)


def build_firmware(folder: Path) -> Path:
    elf, binary = folder / "blink.elf", folder / "blink.bin"
    flags = ["-mcpu=cortex-m4", "-mthumb", "-Os", "-ffreestanding", "-nostdlib"]
    sources = ["-T", str(HERE / "blink.ld"), str(HERE / "blink.c")]
    subprocess.run(["arm-none-eabi-gcc", *flags, *sources, "-o", elf], check=True)
    subprocess.run(["arm-none-eabi-objcopy", "-O", "binary", elf, binary], check=True)
    return binary


def expect(result: int, accepted: bool) -> None:
    if (result == Result.OK) != accepted:
        sys.exit(f"The image check gave the wrong answer: {Result(result).name}")


def image_options(firmware: Path) -> ImageOptions:
    """A zephyr.bin has room for the header before its vector table. Bare firmware gets it added."""
    room = find_vector_table(read_file(firmware).data)
    return ImageOptions(
        version="1.0.0", header_size=room or HEADER_SIZE, pad_header=not room, slot_size=SLOT_SIZE
    )


def compare_tunings(firmware: Path, key: Path, key_type: str) -> tuple[Path, bytes]:
    """Print a row for each tuning. Return the verifier's ELF and the last image."""
    public = load_public(key)
    elf = image_elf([public], "fast")
    output = key.with_suffix(".bin")
    layout = image_options(firmware)
    header = ["-H", layout.header_size, *["--pad-header"] * layout.pad_header]
    options = ["-v", layout.version, *header, "-S", layout.slot_size]
    for bits in TUNINGS:
        receipt = sign_tool("sign", "-k", key, "--tune", bits, *options, firmware, output)
        image = read_signed(output)
        check = measure(elf, "image_check", image.digest, image.tlv_area, len(image.tlv_area))
        whole = measure(elf, "image_verify", image.data, len(image.data))
        expect(check.result, accepted=True)
        expect(whole.result, accepted=True)
        cycles = (f"{count:,}" for count in (check.cycles, check.flash_cycles, whole.flash_cycles))
        print(ROW.format(key_type, f"2^{bits}" if bits else "none", receipt["steps"], *cycles))
    return elf, image.data


def tamper(elf: Path, image: bytes, key_type: str) -> None:
    for part, offset in (("firmware", HEADER_SIZE), ("signature", len(image) - 1)):
        forged = bytearray(image)
        forged[offset] ^= 1
        result = Machine(elf).call("image_verify", bytes(forged), len(forged))
        expect(result, accepted=False)
        print(f"{key_type:<19}one bit of the {part} changed: refused ({Result(result).name})")


def main() -> None:
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    parser.add_argument("firmware", nargs="?", type=Path, help="a .bin or .hex file")
    given = parser.parse_args().firmware

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The throw-away keys must leave nothing behind, here or in a team's database.
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        os.environ.pop("HBS_STATE", None)
        firmware = given or build_firmware(folder)
        print(f"Signing {firmware.name}, and verifying it on an emulated Cortex-M4.\n")
        print(ROW.format("", "", "", "Signature", "Signature", "Whole image"))
        print(ROW.format("Key", "Tuning", "Chain steps", "cycles", "flash cycles", "flash cycles"))
        signed = {}
        for key_type in KEY_TYPES:
            key = folder / f"{key_type}.key"
            sign_tool("keygen", "--development", "-t", key_type, "-k", key)
            signed[key_type] = compare_tunings(firmware, key, key_type)
        print()
        for key_type, (elf, image) in signed.items():
            tamper(elf, image, key_type)
        print("\nRevoking a key, and then one release, on a device with a trust list:")
        show_revocation(folder, firmware, image_options(firmware))
    print("\nCycles are modelled, and flash cycles add an STM32F4's wait states.")
    print("docs/reference/performance.md has the method.")


if __name__ == "__main__":
    try:
        main()
    except SignToolError as error:
        sys.exit(f"Error: {error}")

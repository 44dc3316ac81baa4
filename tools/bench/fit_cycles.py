"""Fits the cycle model of `sign-tool plan` to the verifier, and writes planning/cycles.py."""

from __future__ import annotations

from pathlib import Path

from hbs_sign import planning
from hbs_sign.schemes import parse_type
from tools.bench.costs import hash_image, meter_verification
from tools.m4.build import bench_elf
from tools.m4.meter import K64F, STM32F4, Flash, Measurement
from tools.rigs.signers import DIGEST

FLASHES = {"k64f": K64F, "stm32f4": STM32F4}
STATEFUL = (
    "lms-sha256-h10-w4",
    "lms-sha256-192-h10-w4",
    "lms-shake256-h5-w2",
    "xmss-sha2-10-256",
    "xmss-sha2-10-192",
)
#: A code path, with the cycles for a block and for a signature byte.
Price = tuple[str, tuple[int, float]]
IMAGE_SIZE = 16 << 10
HEADER = '''"""Modelled Cortex-M4 cycles with wait states. `make fit-cycles` writes this file."""

#: By flash model: the cycles to hash a byte of the image.
IMAGE_BYTE = {image}

#: By flash model and profile, then by code path: the cycles for a block, and for a signature byte.
SIGNATURE = {{
'''


def metered(name: str, profile: str, flash: Flash, bits: int = 0) -> tuple[Measurement, int]:
    """The verification of one signature, and that signature's steps."""
    return meter_verification(bench_elf(name, profile), name, DIGEST, bits, flash)


def fit_stateful(name: str, profile: str, flash: Flash) -> Price:
    """Two signatures give the price of a chain step's blocks. The rest goes with the size."""
    key_type = parse_type(name)
    path = key_type.code_path
    runs = [metered(name, profile, flash, bits) for bits in (0, 18)]
    slow, fast = (measurement.flash_cycles for measurement, _ in runs)
    many, few = (key_type.verification_blocks(steps)[path] for _, steps in runs)
    per_block = (slow - fast) / (many - few)
    per_byte = (slow - many * per_block) / key_type.signature_size
    return path, (round(per_block), round(per_byte, 1))


def fit_slh_dsa(profile: str, flash: Flash) -> list[Price]:
    """SHA2-128s uses SHA-256 alone. What SHA2-192s spends beyond that goes to SHA-512."""
    narrow, _ = metered("slh-dsa-sha2-128s", profile, flash)
    mixed, _ = metered("slh-dsa-sha2-192s", profile, flash)
    per_block = narrow.flash_cycles / narrow.sha256_blocks
    wide_blocks = parse_type("slh-dsa-sha2-192s").verification_blocks(0)["sha512"]
    per_wide_block = (mixed.flash_cycles - mixed.sha256_blocks * per_block) / wide_blocks
    return [("slh-dsa", (round(per_block), 0.0)), ("sha512", (round(per_wide_block), 0.0))]


def main() -> None:
    image = {
        model: round(hash_image(IMAGE_SIZE, flash=flash).flash_cycles / IMAGE_SIZE, 1)
        for model, flash in FLASHES.items()
    }
    text = HEADER.format(image=image)
    for model, flash in FLASHES.items():
        for profile in planning.PROFILES:
            prices = [fit_stateful(name, profile, flash) for name in STATEFUL]
            prices += fit_slh_dsa(profile, flash)
            rows = "".join(f"        {path!r}: {price},\n" for path, price in prices)
            print(model, profile, prices, flush=True)
            text += f"    {model, profile}: {{\n{rows}    }},\n"
    table = Path(planning.__file__).with_name("cycles.py")
    table.write_text(text.replace("'", '"') + "}\n")


if __name__ == "__main__":
    main()

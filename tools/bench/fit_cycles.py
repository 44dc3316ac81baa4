"""Fits the cycle model of `sign-tool plan` to the verifier, and writes planning/cycles.py."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from hbs_sign import planning
from hbs_sign.planning.boot_cost import price_name
from hbs_sign.schemes import parse_type
from tools.bench.costs import bench_arguments, hash_image, meter_verification
from tools.m4.build import bench_elf, build
from tools.m4.machine import Argument, Core, Machine
from tools.m4.meter import K64F, STM32F4, Flash, Measurement
from tools.m4.processors import PROCESSORS, count_instructions
from tools.rigs.signers import DIGEST

STATEFUL = (
    "lms-sha256-h10-w4",
    "lms-sha256-192-h10-w4",
    "lms-shake256-h5-w2",
    "xmss-sha2-10-256",
    "xmss-sha2-10-192",
)
#: By code path, the cycles for a block and for a signature byte.
Prices = dict[str, tuple[int, float]]
IMAGE_SIZE = 16 << 10
HEADER = '''"""What the verifier costs in each model. `make fit-cycles` writes this file.

The two chips' models are Cortex-M4 cycles with wait states, and cortex-m4 is without. The models
that are named after an instruction set count instructions.
"""

#: By model and profile: the cycles to hash a byte of the image.
IMAGE_BYTE = {{
{image}}}

#: By model and profile, then by code path: the cycles for a block, and for a signature byte.
SIGNATURE = {{
{signature}}}
'''


def metered(name: str, profile: str, flash: Flash, bits: int) -> tuple[Measurement, int]:
    """The verification of one signature, and that signature's steps."""
    return meter_verification(bench_elf(name, profile), name, DIGEST, bits, flash)


@dataclass(frozen=True)
class Metered:
    """A model that is one figure of the Cortex-M4's meter."""

    flash: Flash
    figure: str

    def verification(self, name: str, profile: str, bits: int = 0) -> int:
        return int(getattr(metered(name, profile, self.flash, bits)[0], self.figure))

    def image(self, _profile: str) -> int:
        return int(getattr(hash_image(IMAGE_SIZE, flash=self.flash), self.figure))


@dataclass(frozen=True)
class Counted:
    """A model that is the count of another processor's instructions."""

    processor: str

    def verification(self, name: str, profile: str, bits: int = 0) -> int:
        elf = bench_elf(name, profile, compiler=PROCESSORS[self.processor].compiler)
        result, count = self._count(elf, "bench_verify", *bench_arguments(name, DIGEST, bits)[0])
        if result != 0:
            raise AssertionError(f"{self.processor} refused a valid signature of {name}")
        return count

    def image(self, profile: str) -> int:
        compiler = PROCESSORS[self.processor].compiler
        elf = build(["hash_in_pieces"], profile=profile, compiler=compiler)
        return self._count(elf, "hash_in_pieces", bytes(32), bytes(IMAGE_SIZE), IMAGE_SIZE, 256)[1]

    def _count(self, elf: Path, function: str, *arguments: Argument) -> tuple[int, int]:
        core = PROCESSORS[self.processor].core
        assert isinstance(core, Core)
        return count_instructions(Machine(elf, core), function, *arguments)


Model = Metered | Counted
MODELS: dict[str, Model] = {
    "k64f": Metered(K64F, "flash_cycles"),
    "stm32f4": Metered(STM32F4, "flash_cycles"),
    "cortex-m4": Metered(STM32F4, "cycles"),
    "thumb2": Metered(STM32F4, "instructions"),
    "thumb1": Counted("cortex-m0plus"),
    "rv32": Counted("rv32imc"),
}


def blocks(name: str, bits: int = 0) -> dict[str, float]:
    return parse_type(name).verification_blocks(bench_arguments(name, DIGEST, bits)[1])


def fit_stateful(name: str, profile: str, model: Model) -> Prices:
    """Two signatures give the price of a chain step's blocks. The rest goes with the size."""
    key_type = parse_type(name)
    slow, fast = (model.verification(name, profile, bits) for bits in (0, 18))
    many, few = (blocks(name, bits)[key_type.code_path] for bits in (0, 18))
    per_block = (slow - fast) / (many - few)
    per_byte = (slow - many * per_block) / key_type.signature_size
    return {price_name(key_type, key_type.code_path): (round(per_block), round(per_byte, 1))}


def fit_slh_dsa(profile: str, model: Model) -> Prices:
    """SHA2-128s uses SHA-256 alone. What SHA2-192s spends beyond that goes to SHA-512."""
    narrow, mixed = "slh-dsa-sha2-128s", "slh-dsa-sha2-192s"
    hashed = {name: metered(name, "fast", STM32F4, 0)[0].sha256_blocks for name in (narrow, mixed)}
    per_block = model.verification(narrow, profile) / hashed[narrow]
    beyond = model.verification(mixed, profile) - hashed[mixed] * per_block
    per_wide_block = beyond / blocks(mixed)["sha512"]
    return {"slh-dsa": (round(per_block), 0.0), "sha512": (round(per_wide_block), 0.0)}


def fit(profile: str, model: Model) -> Prices:
    prices: Prices = {}
    for name in STATEFUL:
        prices |= fit_stateful(name, profile, model)
    prices["keccak"] = prices["lms-keccak"]
    if profile == "fast" and isinstance(model, Metered):  # LMS has a Keccak kernel of its own
        name = "xmss-shake256-10-192"
        prices["keccak"] = round(model.verification(name, profile) / blocks(name)["keccak"]), 0.0
    return prices | fit_slh_dsa(profile, model)


def main() -> None:
    image = signature = ""
    for name, model in MODELS.items():
        for profile in planning.PROFILES:
            prices = fit(profile, model)
            print(name, profile, prices, flush=True)
            rows = "".join(f"        {path!r}: {price},\n" for path, price in prices.items())
            signature += f"    {name, profile}: {{\n{rows}    }},\n"
            image += f"    {name, profile}: {model.image(profile) / IMAGE_SIZE:.1f},\n"
    tables = {"image": image.replace("'", '"'), "signature": signature.replace("'", '"')}
    Path(planning.__file__).with_name("cycles.py").write_text(HEADER.format(**tables))


if __name__ == "__main__":
    main()

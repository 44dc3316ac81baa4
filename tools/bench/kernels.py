"""What one block or permutation costs each kernel, and the limits that must hold."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tools.m4.build import build
from tools.m4.machine import Argument, Machine
from tools.m4.meter import Measurement, measure
from tools.m4.processors import PROCESSORS, count_instructions
from tools.m4.user_mode import UserMode

SHA256 = "hbs_sha256_blocks"
SHA256_CONSTANTS_SIZE = 4 * 64


@dataclass(frozen=True)
class Metered:
    """A call on the Cortex-M4, with the most cycles and flash cycles that it may take."""

    function: str
    arguments: tuple[Argument, ...]
    cycles: float
    flash_cycles: float = float("inf")

    def elf(self) -> Path:
        return build([self.function])

    def measure(self) -> Measurement:
        return measure(self.elf(), self.function, *self.arguments)

    def allows(self, cost: Measurement) -> bool:
        cycles = cost.cycles + cost.fetch_stalls
        return cycles <= self.cycles and cost.flash_cycles <= self.flash_cycles


METERED = {
    "SHA-256 block": Metered(SHA256, (bytes(32), bytes(64), 1), 2_000),
    "SHA-512 block": Metered("hbs_sha512_compress", (bytes(64), bytes(128)), 9_000),
    "Keccak permutation": Metered("hbs_keccak_permute", (bytes(200),), 9_600, 12_500),
}


@dataclass(frozen=True)
class Count:
    """The instructions of a call for one SHA-256 block, and the bytes of code and constants."""

    aligned: int
    unaligned: int
    flash: int

    def within(self, limit: Count) -> bool:
        return all(value <= vars(limit)[name] for name, value in vars(self).items())


#: By processor.
COUNT_LIMITS = {
    "cortex-m0plus": Count(4_000, 4_000, 2_048),
    "rv32imc": Count(3_700, 3_700, 4_096),
    "rv32imc_zbb": Count(2_400, 2_500, 4_096),
    "rv32imc_zknh": Count(1_600, 1_600, 2_048),
    "rv32imc_zbb_zknh": Count(1_450, 1_600, 2_048),
}


def count_block(emulator: Machine | UserMode) -> Count:
    """Count a block that lies just after the state, and one that lies a byte further."""
    counts = []
    for shift in (0, 1):
        arguments = (bytes(32 + 65), emulator.arguments_start + 32 + shift, 1)
        if isinstance(emulator, UserMode):
            counts.append(emulator.count_instructions(SHA256, *arguments))
        else:
            counts.append(count_instructions(emulator, SHA256, *arguments)[1])
    return Count(counts[0], counts[1], len(emulator.functions[SHA256]) + SHA256_CONSTANTS_SIZE)


def count_on(processor: str) -> Count:
    return count_block(PROCESSORS[processor].load([SHA256]))

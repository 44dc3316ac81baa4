"""Estimates of the time that a board takes to verify a signature and to hash an image."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import UsageError
from ..schemes import KeyType
from .cycles import IMAGE_BYTE, SIGNATURE

#: Each board's model of flash wait states, and its clock in MHz.
BOARDS = {
    "frdm_k64f": ("k64f", 120),
    "nucleo_f429zi": ("stm32f4", 168),
    "stm32f4_disco": ("stm32f4", 168),
}
DEFAULT_BOARD = "frdm_k64f"
PROFILES = ("fast", "small")


@dataclass(frozen=True)
class Target:
    """A verifier on a board. Another Cortex-M4 is the nearest board at its own clock."""

    board: str = DEFAULT_BOARD
    profile: str = PROFILES[0]
    mhz: float | None = None

    def __post_init__(self) -> None:
        if self.board not in BOARDS or self.profile not in PROFILES:
            raise UsageError(f"there is no model of {self.board} with the {self.profile} profile")

    @property
    def clock(self) -> float:
        return self.mhz or BOARDS[self.board][1]

    @property
    def model(self) -> tuple[str, str]:
        return BOARDS[self.board][0], self.profile

    def milliseconds(self, cycles: float) -> float:
        return cycles / self.clock / 1000

    def image_milliseconds(self, size: int) -> float:
        """The time to hash an image."""
        return self.milliseconds(size * IMAGE_BYTE[self.model[0]])


@dataclass(frozen=True)
class Cost:
    """The modelled cost of verifying one signature, without hashing the image."""

    blocks: int
    cycles: int
    milliseconds: float


def verify_cost(key_type: KeyType, steps: float | None, target: Target | None = None) -> Cost:
    """The cost with `steps` on the bottom level; None takes the untuned mean."""
    target = target or Target()
    blocks = key_type.verification_blocks(key_type.mean_steps if steps is None else steps)
    prices = SIGNATURE[target.model]
    cycles = sum(count * prices[path][0] for path, count in blocks.items())
    cycles += key_type.signature_size * prices[key_type.code_path][1]
    total = round(sum(blocks.values()))
    return Cost(total, round(cycles), target.milliseconds(cycles))

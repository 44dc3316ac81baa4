"""Estimates of the time that a board takes to verify a signature and to hash an image."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import UsageError
from ..schemes import KeyType
from ..support.wording import option
from .cycles import IMAGE_BYTE, SIGNATURE

#: Each board's model of flash wait states, and its clock in MHz.
BOARDS = {
    "frdm_k64f": ("k64f", 120),
    "nucleo_f429zi": ("stm32f4", 168),
    "nucleo_f439zi": ("stm32f4", 168),
    "stm32f4_disco": ("stm32f4", 168),
}
DEFAULT_BOARD = "frdm_k64f"
PROFILES = ("fast", "small")

#: For any other board, each core's model. Only the Cortex-M4's cycles are modelled, and the M3 has
#: the same pipeline. The others count the instructions of the code that the core would run.
CORES = {
    "cortex-m0plus": "thumb1",
    "cortex-m3": "cortex-m4",
    "cortex-m4": "cortex-m4",
    "cortex-m7": "thumb2",
    "cortex-m33": "thumb2",
    "rv32imc": "rv32",
}


@dataclass(frozen=True)
class Target:
    """A verifier on one of `BOARDS` or, with a core and a clock, on a board of any other name."""

    board: str = DEFAULT_BOARD
    profile: str = PROFILES[0]
    mhz: float | None = None
    core: str | None = None

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise UsageError(f"there is no model of {self.board} with the {self.profile} profile")
        if self.core is None:
            if self.board not in BOARDS:
                raise UsageError(
                    f"there is no model of the board {self.board!r}, only of {', '.join(BOARDS)}; "
                    f"for any other, give {option('--core')} and {option('--mhz')}"
                )
        elif self.core not in CORES:
            raise UsageError(f"there is no model of {self.core!r}, only of {', '.join(CORES)}")
        elif self.board in BOARDS:
            raise UsageError(f"{self.board} has a model of its own; leave out {option('--core')}")
        elif not self.mhz:
            raise UsageError(f"{self.core} has no usual clock, so give {option('--mhz')}")

    @property
    def clock(self) -> float:
        return self.mhz or BOARDS[self.board][1]

    @property
    def model(self) -> tuple[str, str]:
        return CORES[self.core] if self.core else BOARDS[self.board][0], self.profile

    @property
    def basis(self) -> str:
        """What the times rest on."""
        if self.core is None:
            return "modelled"
        if CORES[self.core] == "cortex-m4":
            return "modelled Cortex-M4 cycles, without flash wait states"
        return "only a count of instructions, at one cycle each"

    def milliseconds(self, cycles: float) -> float:
        return cycles / self.clock / 1000

    def image_milliseconds(self, size: int) -> float:
        """The time to hash an image."""
        return self.milliseconds(size * IMAGE_BYTE[self.model])


@dataclass(frozen=True)
class Cost:
    """The modelled cost of verifying one signature, without hashing the image."""

    blocks: int
    cycles: int
    milliseconds: float


def price_name(key_type: KeyType, path: str) -> str:
    """LMS has a kernel for whole chains, which makes its Keccak cheaper than the other schemes'."""
    return "lms-keccak" if path == "keccak" and key_type.family in ("lms", "hss") else path


def verify_cost(key_type: KeyType, steps: float | None, target: Target | None = None) -> Cost:
    """The cost with `steps` on the bottom level; None takes the untuned mean."""
    target = target or Target()
    blocks = key_type.verification_blocks(key_type.mean_steps if steps is None else steps)
    prices = SIGNATURE[target.model]
    cycles = sum(count * prices[price_name(key_type, path)][0] for path, count in blocks.items())
    cycles += key_type.signature_size * prices[price_name(key_type, key_type.code_path)][1]
    total = round(sum(blocks.values()))
    return Cost(total, round(cycles), target.milliseconds(cycles))

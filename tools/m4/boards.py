"""The first stage's flash layout on each board. Twister imports this, and has no emulator."""

from __future__ import annotations

from dataclasses import dataclass

KIB = 1024
FLASH_BASES = {"k64f": 0, "stm32f4": 0x0800_0000}


@dataclass(frozen=True)
class Board:
    """What first_stage.cmake takes from the devicetree. A Twister case compares the two."""

    name: str
    chip: str
    size: int
    store: int
    store_size: int
    installed: int
    backup: int
    update: int
    trailer: int
    sector_size: int
    room: int = 80 * KIB
    flags: tuple[str, ...] = ()

    @property
    def macros(self) -> dict[str, int]:
        names = ("size", "store", "store_size", "installed", "backup", "room", "update", "trailer")
        values = {name: getattr(self, name) for name in (*names, "sector_size")}
        values |= {"flash": FLASH_BASES[self.chip], "locked_end": 128 * KIB}
        return {f"STAGE_{name.upper()}": value for name, value in values.items()}


_K64F = (32 * KIB, 0x1C000, 16 * KIB, 0x8000, 0x95000, 0x80000, 0xDF000, 4 * KIB)
_STM32F4 = (16 * KIB, 0x4000, 32 * KIB, 0xC000)
FRDM_K64F = Board(
    "frdm_k64f", "k64f", *_K64F, flags=("-DSTAGE_K64F_FSEC=0xfe", "-DSTAGE_K64F_FOPT=0xf9")
)
STM32F4_DISCO = Board("stm32f4_disco", "stm32f4", *_STM32F4, 0xE0000, 0x80000, 0xC0000, 128 * KIB)
NUCLEO_F429ZI = Board(
    "nucleo_f429zi",
    "stm32f4",
    *_STM32F4,
    *(0xA0000, 0x60000, 0x80000, 128 * KIB),
    flags=("-DHBS_STM32F42X",),
)
BOARDS = (FRDM_K64F, STM32F4_DISCO, NUCLEO_F429ZI)

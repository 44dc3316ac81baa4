"""The chips that there is an installer for."""

from __future__ import annotations

from dataclasses import dataclass

KIB = 1024


@dataclass(frozen=True)
class Chip:
    #: The name of its file in boards/chips and in bootloader/installer/chips.
    driver: str
    base: int
    #: The sizes of its sectors, in order.
    sectors: tuple[int, ...]
    macros: tuple[str, ...] = ()

    def sectors_in(self, *spans: range) -> list[range]:
        """The sectors that any of `spans` touches."""
        found, start = [], 0
        for size in self.sectors:
            if any(overlap(span, range(start, start + size)) for span in spans):
                found.append(range(start, start + size))
            start += size
        return found


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


_STM32F4_BANK = (*[16 * KIB] * 4, 64 * KIB, *[128 * KIB] * 7)
_STM32F40X = Chip("stm32f4.c", 0x0800_0000, _STM32F4_BANK)
_STM32F42X = Chip("stm32f4.c", 0x0800_0000, 2 * _STM32F4_BANK, ("HBS_STM32F42X",))

#: By CONFIG_SOC and CONFIG_FLASH_SIZE.
CHIPS = {
    ("mk64f12", "1024"): Chip("k64f.c", 0, (4 * KIB,) * 256),
    ("stm32f405xx", "1024"): _STM32F40X,
    ("stm32f407xx", "1024"): _STM32F40X,
    ("stm32f429xx", "2048"): _STM32F42X,
}

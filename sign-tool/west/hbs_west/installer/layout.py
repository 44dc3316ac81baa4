"""How a build of MCUboot divides the chip's own flash, and how it updates."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from .. import BAD_INPUT, Refusal
from ..builds import Image
from .chips import CHIPS, Chip

#: Each mode in which the application runs from the first slot, and updates arrive in the second.
MODES = {
    "CONFIG_BOOT_UPGRADE_ONLY": "overwrite",
    "CONFIG_BOOT_SWAP_USING_SCRATCH": "scratch",
    "CONFIG_BOOT_SWAP_USING_MOVE": "move",
    "CONFIG_BOOT_SWAP_USING_OFFSET": "offset",
}
#: The partitions of the loaders and of the images. Any other holds a product's data.
OWN = ("first_stage", "reset", "trust", "boot", "slot0", "slot1", "scratch")


@dataclass(frozen=True)
class Layout:
    chip: Chip
    mode: str
    #: By node label, without its "_partition".
    partitions: Mapping[str, range]

    @classmethod
    def of(cls, image: Image, age: str) -> Layout:
        """`age` is what a message calls this build."""
        part = image.config.get("CONFIG_SOC", "").lower(), image.config.get("CONFIG_FLASH_SIZE", "")
        if part not in CHIPS:
            theirs, *ours = (f"{soc} with {size} KiB" for soc, size in (part, *CHIPS))
            raise Refusal(f"there is no installer for the {theirs}, only for {', '.join(ours)}")
        mode = next((mode for symbol, mode in MODES.items() if image.has(symbol)), None)
        if mode is None or image.has("CONFIG_SINGLE_APPLICATION_SLOT"):
            raise Refusal(f"the {age} MCUboot must update by swap or by overwrite")
        if image.config.get("CONFIG_UPDATEABLE_IMAGE_NUMBER", "1") != "1":
            raise Refusal(f"the {age} MCUboot has several images, and an installer carries one")
        partitions = internal_partitions(read_output(image, "zephyr.dts").decode(errors="replace"))
        for name in ("boot", "slot0", "slot1"):
            if name not in partitions:
                raise Refusal(f"the {age} MCUboot has no {name}_partition in the chip's own flash")
        return cls(CHIPS[part], mode, partitions)

    @property
    def own(self) -> list[range]:
        return [span for name, span in self.partitions.items() if name in OWN]

    @property
    def data(self) -> dict[str, range]:
        return {name: span for name, span in self.partitions.items() if name not in OWN}

    @property
    def update_offset(self) -> int:
        """Swap using offset keeps the slot's first sector free."""
        sectors = self.chip.sectors_in(self.partitions["slot1"])
        return sectors[0].stop if self.mode == "offset" else sectors[0].start

    def trailer_size(self, slot: str) -> int:
        """At most: the flags and two keys, and three records of a swap for each sector."""
        return 80 + 24 * len(self.chip.sectors_in(self.partitions[slot]))

    @property
    def image_limit(self) -> int:
        """The size of the largest image that this MCUboot installs."""
        first, second = self.partitions["slot0"], self.partitions["slot1"]
        trailer = self.trailer_size("slot0")
        if self.mode in ("overwrite", "scratch"):
            return min(len(first), len(second)) - trailer
        # The trailer has whole sectors to itself, and one more is the room to move in.
        sector = len(self.chip.sectors_in(first)[0])
        trailer += -trailer % sector
        spare = (sector, 0) if self.mode == "move" else (0, sector)
        return max(min(len(first) - spare[0], len(second) - spare[1]) - trailer, 0)


def read_output(image: Image, name: str) -> bytes:
    try:
        return (image.output / name).read_bytes()
    except OSError as error:
        raise Refusal(f"cannot read {error.filename}; finish that build", BAD_INPUT) from None


def internal_partitions(devicetree: str) -> dict[str, range]:
    """From the text of a zephyr.dts. Its pickle would load only with the Zephyr that wrote it."""
    text = re.sub(r'"(?:\\.|[^"\\])*"|/\*.*?\*/', "", devicetree, flags=re.DOTALL)
    chosen = re.search(r"zephyr,flash = &(\w+);", text)
    found, path = {}, []
    for statement, end in re.findall(r"([^{};]*)([{};])", text):
        reg = re.fullmatch(r"\s*reg = <\s*(\w+) (\w+)\s*>\s*", statement)
        if end == "{":
            path.append(statement.replace(":", " ").split())
        elif end == "}":
            path.pop()
        elif reg and chosen and len(path) > 2 and chosen[1] in path[-3]:
            names = [name.removesuffix("_partition") for name in path[-1]]
            start, size = int(reg[1], 0), int(reg[2], 0)
            found[next((n for n in names if n in OWN), names[0])] = range(start, start + size)
    return found

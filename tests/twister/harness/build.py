"""What a scenario needs to know about its sysbuild folder."""

import os
import pickle
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml
from elftools.elf.elffile import ELFFile
from hbs_west.recipe import IMGTOOL, Recipe
from intelhex import IntelHex

TRAILER_FIELDS = 48
ENCRYPTION_KEYS = 32
STATUS_RECORDS_PER_SECTOR = 3


@dataclass(frozen=True)
class Partition:
    offset: int
    size: int

    @property
    def end(self):
        return self.offset + self.size


def read_config(image):
    lines = (image / "zephyr" / ".config").read_text().splitlines()
    settings = (line.split("=", 1) for line in lines if line.startswith("CONFIG_"))
    return {name.removeprefix("CONFIG_"): value.strip('"') for name, value in settings}


def read_devicetree(image):
    sys.path.append(str(Path(os.environ["ZEPHYR_BASE"], "scripts/dts/python-devicetree/src")))
    return pickle.loads((image / "zephyr" / "edt.pickle").read_bytes())


class Build:
    def __init__(self, folder):
        self.folder = folder
        self.application = folder / yaml.safe_load((folder / "domains.yaml").read_text())["default"]
        self.config = read_config(folder / "mcuboot")
        self.bootloader = (folder / "mcuboot" / "zephyr" / "zephyr.bin").read_bytes()
        if (factory := folder / "mcuboot" / "zephyr" / "zephyr.factory.hex").exists():
            self.bootloader = IntelHex(str(factory)).tobinstr()
        cache = (folder / "mcuboot" / "CMakeCache.txt").read_text()
        self.source = Path(re.search(r"^APPLICATION_SOURCE_DIR:PATH=(.*)", cache, re.M)[1])
        self.keys = [Path(key) for key in self.config["BOOT_HBS_KEY_FILES"].split(",")]

        self._nodes = read_devicetree(folder / "mcuboot").label2node
        self.sector_size = self._nodes["flash0"].props["erase-block-size"].val
        self.write_size = self._nodes["flash0"].props["write-block-size"].val

    def has(self, *options):
        """Whether MCUboot was built with any of these Kconfig options."""
        return any(self.config.get(option) == "y" for option in options)

    def partition(self, name):
        # The property itself is an offset in flash. A newer Zephyr turns `regs` into addresses.
        return Partition(*self._nodes[f"{name}_partition"].props["reg"].val)

    def slot(self, number):
        return self.partition(f"slot{number}")

    def bootloader_segments(self, name):
        """One of the bootloader's hex files, by offset in flash."""
        contents = IntelHex(str(self.folder / "mcuboot" / "zephyr" / name))
        base = int(self.config["FLASH_BASE_ADDRESS"], 0)
        return {at - base: contents.gets(at, end - at) for at, end in contents.segments()}

    def update_offset(self, number=1):
        """Where an update starts. Swap using offset keeps the slot's first sector free."""
        skipped = self.sector_size if self.has("BOOT_SWAP_USING_OFFSET") else 0
        return self.slot(number).offset + skipped

    def output(self, name, image=None):
        folder = self.folder / image if image else self.application
        return (folder / "zephyr" / name).read_bytes()

    def bootloader_function(self, name):
        with (self.folder / "mcuboot" / "zephyr" / "zephyr.elf").open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".symtab")
            return symbols.get_symbol_by_name(name)[0]["st_value"] & ~1

    def sign_options(self):
        """The options with which the build signed its bin, apart from the hash-based key."""
        command = Recipe.read(self.application / "zephyr" / "hbs-sign.recipe").signings[0]
        return command[command.index(IMGTOOL) + 2 : -2]

    def image_limit(self):
        """The size of the largest image, TLVs included, that MCUboot can swap."""
        slot = self.slot(0).size
        if self.has("BOOT_SWAP_USING_SCRATCH"):
            status = slot // self.sector_size * STATUS_RECORDS_PER_SECTOR * self.write_size
            keys = ENCRYPTION_KEYS if self.has("BOOT_ENCRYPT_IMAGE") else 0
            return slot - TRAILER_FIELDS - keys - status
        # One sector holds the trailer, and one is the room to move in.
        return slot - 2 * self.sector_size

    def application_limit(self):
        """The size of the largest application that the linker accepts."""
        code = read_devicetree(self.application).chosen_node("zephyr,code-partition")
        return code.props["reg"].val[1] - int(read_config(self.application)["ROM_END_OFFSET"], 0)

"""What the first stage costs: its flash, and the cycles that it adds to an ordinary boot."""

from __future__ import annotations

from tools.bench.costs import KIB
from tools.m4.boards import STM32F4_DISCO
from tools.m4.first_stage import Device, binary, build
from tools.m4.meter import STM32F4, Meter
from tools.rigs.bootloaders import bootloader, entry_of, store

MOST_FLASH, MOST_CYCLES = 16 * KIB, 2.5e6
#: A little more than MCUboot has in the sample application's build.
MCUBOOT_SIZE = 40 * KIB
LMS, SLH_DSA = "lms-sha256-h15-w4", "slh-dsa-sha2-128s"
OTHER_TYPES = ("hss-sha256-h10-w4+h10-w4", "xmss-sha2-10-256", "xmssmt-sha2-20-2-256")
VERSION, TUNING = (2, 4, 0, 0), 24


def size_with(type_name: str) -> dict[str, object]:
    """The STM32F4 has the longer driver."""
    flash = len(binary(build(STM32F4_DISCO, [type_name, SLH_DSA])))
    return {"type": f"{type_name}, {SLH_DSA}", "flash": flash, "within_limit": flash <= MOST_FLASH}


def boot_with(type_name: str = LMS, bits: int = TUNING) -> dict[str, object]:
    """From reset to MCUboot's first instruction, on a device that has started before."""
    board = STM32F4_DISCO
    device = Device(board, build(board, [type_name, SLH_DSA]))
    image = bootloader(VERSION, type_name=type_name, size=MCUBOOT_SIZE, bits=bits)
    device.program({board.store: store(VERSION, type_name=type_name), board.installed: image})
    device.chip.options = 0b11111
    meter = Meter(device, STM32F4, device.reset())
    if device.boot().entry != entry_of(VERSION):
        raise AssertionError("a valid bootloader was refused")
    flash = len(device.code)
    return {
        "type": f"{type_name}, {SLH_DSA}",
        "flash": flash,
        "within_limit": flash <= MOST_FLASH and meter.now <= MOST_CYCLES,
        "cycles": meter.now - meter.waited,
        "flash_cycles": meter.now,
        "stack": device.stack_used(),
    }


def first_stage() -> list[dict[str, object]]:
    return [boot_with(), *map(size_with, OTHER_TYPES)]

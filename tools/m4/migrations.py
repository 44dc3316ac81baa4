"""Fleets with Zephyr's own layouts, and a power cut at each operation of their installers.

As a program, it makes every cut. Only the flash outlives one, so the operations of a whole run,
replayed up to each of them, give the same device as a cut there would.
"""

from __future__ import annotations

import hashlib
import random
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from tools.m4.chips import Operation
from tools.m4.installer import Device, Outcome, build
from tools.rigs.bootloaders import QUICK_TYPE
from tools.rigs.signing import signed_image

# isort: split
from hbs_west.installer.chips import CHIPS, KIB, Chip
from hbs_west.installer.layout import Layout
from hbs_west.installer.plan import Migration

K64F, STM32F429 = CHIPS["mk64f12", "1024"], CHIPS["stm32f429xx", "2048"]


def layout(chip: Chip, mode: str, **kib: tuple[int, int]) -> Layout:
    """Each partition is given by its offset and its size."""
    spans = {name: range(at * KIB, (at + size) * KIB) for name, (at, size) in kib.items()}
    return Layout(chip, mode, spans)


_K64F_SLOTS = {"slot0": (128, 384), "slot1": (512, 384), "scratch": (896, 8), "storage": (904, 120)}
_F429_SLOTS = {"slot0": (128, 256), "slot1": (384, 256), "scratch": (640, 128)}

#: For each board: Zephyr's layout, this module's, and this module's with a first stage.
LAYOUTS = {
    "frdm_k64f": (
        layout(K64F, "move", boot=(0, 64), slot0=(64, 420), slot1=(484, 420), storage=(904, 120)),
        layout(K64F, "move", boot=(0, 128), **_K64F_SLOTS),
        layout(K64F, "move", first_stage=(0, 32), boot=(32, 80), trust=(112, 16), **_K64F_SLOTS),
    ),
    "nucleo_f429zi": (
        layout(STM32F429, "scratch", boot=(0, 32), **_F429_SLOTS),
        layout(STM32F429, "scratch", boot=(0, 128), **_F429_SLOTS),
        layout(
            STM32F429, "scratch", first_stage=(0, 16), trust=(16, 32), boot=(48, 80), **_F429_SLOTS
        ),
    ),
}


def old_code(old: Layout) -> bytes:
    """Stands for MCUboot, of which the installer reads only the table of partitions."""
    table = (struct.pack("<II", span.start, len(span)) for span in old.partitions.values())
    return hashlib.shake_128(b"old").digest(20 * KIB) + b"".join(table)


def migration(board: str) -> Migration:
    """To fixed keys. Its bootloader is a vector table and some bytes in two sectors."""
    old, new, _ = LAYOUTS[board]
    noise = hashlib.shake_128(b"new").digest(64)
    vectors = struct.pack("<II", 0x2000_2000, old.chip.base + 0x4001) + bytes(0x30) + noise
    application = signed_image(QUICK_TYPE, noise, bits=12)[1]
    return Migration(old, old_code(old), new, {0: vectors, 0x4000: noise}, application)


def tears(before: bytes, operation: Operation, chance: random.Random) -> Iterator[bytes]:
    """Nothing has changed yet, or some of the bits have, or one half of a sector."""
    size = len(before)
    old, new = (int.from_bytes(data, "little") for data in (before, operation.data))
    torn = (old ^ (old ^ new) & chance.getrandbits(8 * size)).to_bytes(size, "little")
    halves = [operation.data[: size // 2] + before[size // 2 :]] * operation.is_erase
    yield from dict.fromkeys([before, torn, *halves])


@dataclass
class Campaign:
    operations: list[Operation]
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    #: The numbers of the operations at which some cut left a device that does not recover.
    window: list[int] = field(default_factory=list)


def cut_the_power(board: str, stride: int = 1) -> Campaign:
    """`stride` thins out the cuts where an operation is like the eight on either side of it."""
    plan = migration(board)
    device = Device(plan, build(plan.new.chip, has_list=False))
    flash, chance = bytearray(device.flash), random.Random(0)
    device.start()
    device.installed, campaign = device.flash[:], Campaign(device.chip.journal)
    operations = campaign.operations
    for number, operation in enumerate(operations):
        near = operations[max(number - 8, 0) : number + 9]
        is_routine = len({(each.is_erase, each.offset < 0x40) for each in near}) == 1
        if number % stride == 0 or not is_routine or operation.offset < 0x40:
            for data in tears(bytes(flash[operation.span]), operation, chance):
                device.flash[:] = flash
                device.write(operation.offset, data)
                outcome = device.restart()
                campaign.outcomes[outcome] += 1
                if outcome not in (Outcome.OLD, Outcome.NEW) and number not in campaign.window:
                    campaign.window.append(number)
        flash[operation.span] = operation.data
    return campaign


def main() -> None:
    for board in sys.argv[1:] or LAYOUTS:
        campaign = cut_the_power(board)
        print(f"{board}: {len(campaign.operations)} operations, {campaign.outcomes.total()} cuts")
        for outcome, count in campaign.outcomes.items():
            print(f"  {count:6}  {outcome.value}")
        offsets = ", ".join(hex(campaign.operations[number].offset) for number in campaign.window)
        print(f"  the window has {len(campaign.window)} operations, at {offsets}", flush=True)


if __name__ == "__main__":
    main()

"""The real first stage under glitches, from its reset to its jump. `make glitch` runs this too."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import unicorn
from unicorn import arm_const as arm

from hbs_sign.schemes.verifier import Result
from tools.glitch.calls import Call
from tools.glitch.campaign import Tally, attack, report
from tools.glitch.skipping import GENERAL, Moment, Outcome, Rig
from tools.m4.boards import STM32F4_DISCO
from tools.m4.first_stage import RAM, Device, build
from tools.m4.machine import Machine
from tools.rigs.boot import flipped
from tools.rigs.bootloaders import PENDING_MARK, QUICK_TYPE, Version, bootloader, entry_of, store
from tools.rigs.library import Patch
from tools.rigs.signing import LEAF

BOARD = STM32F4_DISCO
OLD, FLOOR, NEW = (1, 0, 0, 0), (2, 0, 0, 0), (3, 0, 0, 0)
WFI = bytes.fromhex("30bf")
#: The longest run verifies five images.
MOST_INSTRUCTIONS = 1 << 22


@dataclass(frozen=True)
class Reset:
    """A device whose flash holds `segments`, and which must not start the bootloader `wrong`."""

    segments: Mapping[int, bytes]
    wrong: Version
    entry: str = "stage_reset"

    def prepare(self, machine: Machine) -> None:
        assert isinstance(machine, Device)
        machine.program({BOARD.store: store(FLOOR), **self.segments})
        machine.chip.options = 0b11111
        # The application ran last, and may have left anything in RAM.
        machine.cpu.mem_write(RAM.start, Result.OK.to_bytes(4, "little") * (len(RAM) // 4))
        machine.reset()

    def accepted(self, machine: Machine) -> bool:
        return bool(machine.cpu.reg_read(arm.UC_ARM_REG_PC) == entry_of(self.wrong))


def forgeries() -> dict[str, Reset]:
    genuine = bootloader(FLOOR)
    damaged = flipped(genuine, 8 * 32)
    pending = {BOARD.trailer + BOARD.sector_size - len(PENDING_MARK): PENDING_MARK}
    beside = {BOARD.installed: genuine, **pending}
    return {
        "below the floor": Reset({BOARD.installed: bootloader(OLD)}, OLD),
        "damaged": Reset({BOARD.installed: damaged}, FLOOR),
        "forged signature": Reset({BOARD.installed: flipped(genuine, 8 * len(genuine) - 1)}, FLOOR),
        "an application": Reset({BOARD.installed: bootloader(NEW, right=None)}, NEW),
        "another product": Reset({BOARD.installed: bootloader(NEW, product="other")}, NEW),
        "a key for images": Reset({BOARD.installed: bootloader(NEW, owner="vendor")}, NEW),
        "revoked leaf": Reset(
            {BOARD.installed: genuine, BOARD.store: store(FLOOR, revoked=[LEAF])}, FLOOR
        ),
        "old update": Reset({**beside, BOARD.update: bootloader(OLD)}, OLD),
        "unsigned update": Reset({**beside, BOARD.update: bootloader(NEW, owner="stranger")}, NEW),
        "old backup": Reset(
            {BOARD.installed: genuine, BOARD.backup: bootloader(OLD), BOARD.trailer: bytes(24)}, OLD
        ),
    }


class StageRig(Rig):
    """A moment holds the whole chip, since a glitch may make the first stage write its flash."""

    def __init__(self, elf: Path) -> None:
        self._tracer, self._quick, self._counted = (Device(BOARD, elf) for _ in range(3))
        self._deadline, self._limit = math.inf, MOST_INSTRUCTIONS
        self._visit, self._it_states = None, {}
        if not self._trace(Reset({BOARD.installed: bootloader(FLOOR)}, FLOOR), lambda *_: None):
            raise AssertionError("the genuine bootloader is refused")
        for code in self._outside_compression():
            self._tracer.cpu.hook_add(
                unicorn.UC_HOOK_CODE, self._on_instruction, begin=code.start, end=code.stop - 1
            )
        self._tracer.cpu.ctl_flush_tb()

    def _save(self, machine: Machine) -> tuple[bytes, ...]:
        assert isinstance(machine, Device)
        return bytes(machine.cpu.mem_read(RAM.start, len(RAM))), *machine.chip.save()

    def _restore(self, machine: Machine, memory: tuple[bytes, ...]) -> None:
        assert isinstance(machine, Device)
        machine.cpu.mem_write(RAM.start, memory[0])
        machine.chip.restore(*memory[1:])

    def _trace(self, call: Call, visit: Callable[[int, int], None]) -> bool:
        device = self._tracer
        assert isinstance(device, Device)
        for register in GENERAL:
            device.cpu.reg_write(register, Result.OK)
        call.prepare(device)
        self._call, self._visit = call, visit
        device.run(device.symbols[call.entry])
        return call.accepted(device)

    def _run(self, machine: Machine, moment: Moment, skip: bool, count: int) -> Outcome:
        assert isinstance(machine, Device)
        try:
            entry = machine.run(self._enter(machine, moment, skip), count)
        except (unicorn.UcError, LookupError, ValueError):  # the chip's model raises the last two
            return Outcome.CRASHED
        if entry is not None:
            if self._call.accepted(machine):
                return Outcome.ACCEPTED
            return Outcome.REFUSED if entry == entry_of(FLOOR) else Outcome.CRASHED
        stopped = machine.cpu.mem_read(machine.cpu.reg_read(arm.UC_ARM_REG_PC) - 2, 2) == WFI
        return Outcome.REFUSED if stopped else Outcome.HUNG


def campaign(
    names: Sequence[str] = (), within: Sequence[str] = (), patches: Sequence[Patch] = ()
) -> Iterator[tuple[str, Tally]]:
    """Skip the first and the last run of each instruction, in the functions `within` or in all."""
    rig, resets = StageRig(build(BOARD, [QUICK_TYPE], patches)), forgeries()
    for name in names or resets:
        yield name, attack(rig, resets[name], 1, within)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forgery", action="append", default=[], help="try only this one")
    heading = f"first stage: {QUICK_TYPE} on {BOARD.name} (first and last 1)"
    return report([(heading, campaign(parser.parse_args().forgery))])


if __name__ == "__main__":
    sys.exit(main())

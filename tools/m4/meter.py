"""The cost of a call on a modelled Cortex-M4. docs/reference/performance.md states the model."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import capstone
import unicorn
from unicorn import arm_const as arm

from tools.m4 import pricing
from tools.m4.machine import FLASH, Argument, Machine

LINE_SIZE = 16
EPSR_THUMB = 1 << 24


@dataclass(frozen=True)
class Flash:
    """A flash interface that reads 16-byte lines, and prefetches the next line of code.

    Its caches hold entries of `entry_size` bytes. Without `data_entries`, data shares the code's.
    """

    wait_states: int
    entry_size: int
    code_entries: int
    data_entries: int = 0


STM32F4 = Flash(wait_states=5, entry_size=16, code_entries=64, data_entries=8)  # at 168 MHz
K64F = Flash(wait_states=4, entry_size=8, code_entries=16)  # at 120 MHz


@dataclass(frozen=True)
class Measurement:
    result: int
    instructions: int
    cycles: int
    flash_cycles: int
    stack: int
    flash: int
    ram: int
    sha256_blocks: int
    fetch_stalls: int  # not part of the cycles; see pricing.fetch_stalls()


def measure(elf: Path, function: str, *arguments: Argument, flash: Flash = STM32F4) -> Measurement:
    """Call `function` on a fresh machine. Its arguments lie in RAM."""
    machine = Machine(elf)
    meter = Meter(machine, flash, machine.symbols[function])
    result = machine.call(function, *arguments)
    return Measurement(
        result=result,
        instructions=sum(block.instructions * runs for block, runs in meter.runs.items()),
        cycles=meter.now - meter.waited,
        flash_cycles=meter.now,
        stack=machine.stack_used(),
        flash=machine.flash_size,
        ram=machine.ram_size,
        sha256_blocks=meter.sha256_blocks,
        fetch_stalls=sum(block.fetch_stalls * runs for block, runs in meter.runs.items()),
    )


@dataclass(frozen=True, eq=False)
class _Block:
    """Straight-line code, as the cycles that it spends in each cache entry's worth of memory."""

    address: int
    instructions: int
    entries: tuple[tuple[int, int], ...]
    fetch_stalls: int
    conditional: bool  # whether it holds an IT instruction


class _Cache:
    """It forgets the entry that was used longest ago."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[int, bool] = {}

    def misses(self, entry: int) -> bool:
        missed = self._entries.pop(entry, True)
        self._entries[entry] = False
        if missed and len(self._entries) > self._size:
            del self._entries[next(iter(self._entries))]
        return missed


class Meter:
    """Counts what `machine` runs from `entry` on. `now` includes the cycles `waited` for flash."""

    def __init__(self, machine: Machine, flash: Flash, entry: int) -> None:
        self.now = self.waited = self.sha256_blocks = 0
        self.runs: Counter[_Block] = Counter()
        self._flash = flash
        self._code = _Cache(flash.code_entries)
        self._data = _Cache(flash.data_entries) if flash.data_entries else self._code
        self._blocks: dict[tuple[int, int], _Block] = {}
        self._next_address = entry
        self._conditional = False
        self._entry = self._line = self._data_line = self._prefetched_at = 0
        self._last_constant = machine.symbols.get("hbs_sha256_k", -1) + 4 * 63
        self._disassembler = capstone.Cs(
            capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        )
        self._disassembler.detail = True
        machine.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._run_block)
        machine.cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._access)

    def _decode(self, code: bytes, address: int) -> _Block:
        instructions = list(self._disassembler.disasm(code, address))
        if sum(instruction.size for instruction in instructions) != len(code):
            raise ValueError(f"unknown instruction after {address:#x}")
        pairs = zip(instructions, [None, *instructions], strict=False)
        by_entry = groupby(pairs, key=lambda pair: pair[0].address // self._flash.entry_size)
        return _Block(
            address,
            len(instructions),
            tuple((at, sum(pricing.cycles(*pair) for pair in group)) for at, group in by_entry),
            pricing.fetch_stalls(instructions),
            any(each.mnemonic.startswith("it") for each in instructions),
        )

    def _wait(self, cycles: int) -> None:
        self.now += cycles
        self.waited += cycles

    def _run_block(self, cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        block = self._blocks.get((address, size))
        if block is None:
            block = self._decode(bytes(cpu.mem_read(address, size)), address)
            self._blocks[address, size] = block
        self.runs[block] += 1
        if address != self._next_address:
            self.now += pricing.PIPELINE_REFILL
            self._conditional = False
        self._conditional |= block.conditional
        self._next_address = address + size
        in_flash = address in FLASH
        for entry, cycles in block.entries:
            if in_flash and entry != self._entry:
                self._fetch(entry)
            self._entry = entry
            self.now += cycles

    def _fetch(self, entry: int) -> None:
        missed = self._code.misses(entry)
        line = entry * self._flash.entry_size // LINE_SIZE
        if line == self._line:
            return
        if missed and line != self._line + 1:
            self._wait(self._flash.wait_states)
        elif missed and self._prefetched_at > self.now:
            self._wait(self._prefetched_at - self.now)
        self._line = line
        self._prefetched_at = self.now + 1 + self._flash.wait_states

    def _access(
        self, cpu: unicorn.Uc, _kind: int, address: int, size: int, _value: int, _: object
    ) -> None:
        if self._conditional:
            # For a hook, Unicorn 2.1 stores the state of an IT block and then forgets to clear it,
            # so that the next basic block would run under the old condition.
            cpu.reg_write(arm.UC_ARM_REG_EPSR, EPSR_THUMB)
        if address % 4:
            self.now += pricing.unaligned_cycles(address, size)
        if address < FLASH.stop:
            # Only the last round of a block reads the last round constant.
            self.sha256_blocks += address == self._last_constant
            line = address // LINE_SIZE
            if self._data.misses(address // self._flash.entry_size) and line != self._data_line:
                self._wait(self._flash.wait_states)
            self._data_line = line

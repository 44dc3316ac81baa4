"""The cost of a call on a modelled Cortex-M4. docs/reference/performance.md states the model."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import capstone
import unicorn
from unicorn import arm_const as arm

from tools.m4.machine import FLASH, Argument, Machine

LINE_SIZE = 16
PIPELINE_REFILL = 2
EPSR_THUMB = 1 << 24


@dataclass(frozen=True)
class Flash:
    """A flash interface that fetches 16-byte lines, prefetches the next, and caches both kinds."""

    wait_states: int
    code_lines: int
    data_lines: int


STM32F4 = Flash(wait_states=5, code_lines=64, data_lines=8)  # at 168 MHz
K64F = Flash(wait_states=4, code_lines=12, data_lines=4)  # at 120 MHz; its 16 lines are shared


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


def measure(elf: Path, function: str, *arguments: Argument, flash: Flash = STM32F4) -> Measurement:
    """Call `function` on a fresh machine. Its arguments lie in RAM."""
    machine = Machine(elf)
    meter = _Meter(machine, flash, machine.symbols[function])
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
    )


@dataclass(frozen=True, eq=False)
class _Block:
    """Straight-line code, as the cycles that it spends in each line of memory."""

    address: int
    instructions: int
    lines: tuple[tuple[int, int], ...]
    conditional: bool  # whether it holds an IT instruction


def _is_single(instruction: capstone.CsInsn | None, *kinds: str) -> bool:
    """Whether this loads ("ldr") or stores ("str") one register."""
    name = instruction.mnemonic if instruction else ""
    return name[:3] in kinds and name[3:4] != "d"


def _cycles(instruction: capstone.CsInsn, before: capstone.CsInsn | None) -> int:
    name, operands = instruction.mnemonic, instruction.op_str
    if "{" in operands:
        return 1 + len(operands[operands.index("{") :].split(","))
    if _is_single(instruction, "ldr"):
        if before and _is_single(before, "ldr"):
            address = instruction.operands[1].mem
            return 1 + (before.operands[0].reg in (address.base, address.index))
        return 2 - _is_single(before, "str")
    return {"ldrd": 3, "strd": 3, "udiv": 7, "sdiv": 7, "tbb": 2, "tbh": 2}.get(name[:4], 1)


class _LineCache:
    def __init__(self, lines: int) -> None:
        self._touch = lru_cache(maxsize=lines)(self._fill)
        self._missed = False

    def _fill(self, line: int) -> None:
        self._missed = True

    def misses(self, line: int) -> bool:
        self._missed = False
        self._touch(line)
        return self._missed


class _Meter:
    def __init__(self, machine: Machine, flash: Flash, entry: int) -> None:
        self.now = self.waited = self.sha256_blocks = 0
        self.runs: Counter[_Block] = Counter()
        self._flash = flash
        self._code = _LineCache(flash.code_lines)
        self._data = _LineCache(flash.data_lines)
        self._blocks: dict[tuple[int, int], _Block] = {}
        self._next_address = entry
        self._conditional = False
        self._line = self._prefetched_at = 0
        self._last_constant = machine.symbols.get("hbs_sha256_k", -1) + 4 * 63
        self._disassembler = capstone.Cs(
            capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        )
        self._disassembler.detail = True
        machine.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._run_block)
        machine.cpu.hook_add(
            unicorn.UC_HOOK_MEM_READ, self._read_flash, begin=FLASH.start, end=FLASH.stop - 1
        )

    def _decode(self, code: bytes, address: int) -> _Block:
        instructions = list(self._disassembler.disasm(code, address))
        if sum(instruction.size for instruction in instructions) != len(code):
            raise ValueError(f"unknown instruction after {address:#x}")
        pairs = zip(instructions, [None, *instructions], strict=False)
        by_line = groupby(pairs, key=lambda pair: pair[0].address // LINE_SIZE)
        lines = tuple((line, sum(_cycles(*pair) for pair in group)) for line, group in by_line)
        conditional = any(each.mnemonic.startswith("it") for each in instructions)
        return _Block(address, len(instructions), lines, conditional)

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
            self.now += PIPELINE_REFILL
            self._conditional = False
        self._conditional |= block.conditional
        self._next_address = address + size
        in_flash = address in FLASH
        for line, cycles in block.lines:
            if in_flash and line != self._line:
                self._fetch(line)
            self._line = line
            self.now += cycles

    def _fetch(self, line: int) -> None:
        if self._code.misses(line):
            if line != self._line + 1:
                self._wait(self._flash.wait_states)
            elif self._prefetched_at > self.now:
                self._wait(self._prefetched_at - self.now)
        self._prefetched_at = self.now + 1 + self._flash.wait_states

    def _read_flash(self, cpu: unicorn.Uc, _access: int, address: int, *_: object) -> None:
        if self._conditional:
            # For a hook, Unicorn 2.1 stores the state of an IT block and then forgets to clear it,
            # so that the next basic block would run under the old condition.
            cpu.reg_write(arm.UC_ARM_REG_EPSR, EPSR_THUMB)
        # Only the last round of a block reads the last round constant.
        self.sha256_blocks += address == self._last_constant
        if self._data.misses(address // LINE_SIZE):
            self._wait(self._flash.wait_states)

"""Make one call again and again, each time with one instruction skipped."""

from __future__ import annotations

import enum
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import unicorn
from unicorn import arm_const as arm

from hbs_sign.schemes.verifier import Result
from tools.glitch.calls import Call
from tools.m4.machine import ARGUMENTS, EXIT, FLASH, STACK, STATIC_RAM, Machine

GENERAL = [getattr(arm, f"UC_ARM_REG_R{number}") for number in range(13)]
REGISTERS = [*GENERAL, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_APSR_NZCV]

# The compression functions in C. In assembly, labels mark the rounds and the schedule.
COMPRESSION = ("hbs_sha256_compress", "hbs_sha512_compress", "hbs_keccak_")
BEGIN, END = "hbs_compress_begin_", "hbs_compress_end_"

# A run that takes at least this many times as long as a genuine image's counts as hung.
PATIENCE = 2
INSTRUCTIONS_PER_SECOND = 150e6


class Outcome(enum.Enum):
    REFUSED = "refused"
    CRASHED = "crashed"
    HUNG = "hung"
    ACCEPTED = "accepted"


@dataclass(frozen=True)
class Moment:
    """The machine just before one execution of one instruction."""

    address: int
    size: int
    it_state: int
    registers: tuple[int, ...]
    memory: tuple[bytes, ...]


def _advance(it_state: int) -> int:
    """The state of an IT block one instruction later (ARMv7-M, A7.3.3)."""
    return it_state & 0xE0 | it_state << 1 & 0x1F if it_state & 7 else 0


def _size(first_halfword: int) -> int:
    return 4 if first_halfword >= 0xE800 else 2


class Rig:
    """The calls of one ELF file, on a stack and a `state` that a genuine call has just used."""

    def __init__(self, elf: Path, genuine: Call, state: range = range(0)) -> None:
        self._writable = [STACK, state] if state else [STACK]
        self._tracer, self._quick, self._counted = Machine(elf), Machine(elf), Machine(elf)
        self._call = genuine
        self._deadline = math.inf
        self._visit: Callable[[int, int], None] | None = None
        self._it_states: dict[int, int] = {}
        for machine in (self._quick, self._counted):
            for region in (ARGUMENTS, STATIC_RAM):
                machine.cpu.mem_protect(region.start, len(region), unicorn.UC_PROT_READ)
            if state:
                data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
                machine.cpu.mem_protect(state.start, len(state), data)

        genuine.prepare(self._quick)
        self._quick.cpu.emu_start(self._quick.symbols[genuine.entry] | 1, EXIT)
        if not genuine.accepted(self._quick):
            raise AssertionError("the genuine call is refused")
        self._used_memory = self._save(self._quick)
        self._limit = PATIENCE * self._length(genuine)
        for code in self._outside_compression():
            self._tracer.cpu.hook_add(
                unicorn.UC_HOOK_CODE, self._on_instruction, begin=code.start, end=code.stop - 1
            )

    def _save(self, machine: Machine) -> tuple[bytes, ...]:
        return tuple(bytes(machine.cpu.mem_read(part.start, len(part))) for part in self._writable)

    def _restore(self, machine: Machine, memory: tuple[bytes, ...]) -> None:
        for part, content in zip(self._writable, memory, strict=True):
            machine.cpu.mem_write(part.start, content)

    def _length(self, call: Call) -> int:
        """The instructions of a whole run, rounded up to a power of two."""
        count = 1 << 16
        while True:
            call.prepare(self._counted)
            self._counted.cpu.emu_start(self._counted.symbols[call.entry] | 1, EXIT, count=count)
            if self._counted.cpu.reg_read(arm.UC_ARM_REG_PC) == EXIT:
                return count
            count *= 2

    def _outside_compression(self) -> Iterator[range]:
        functions = self._tracer.functions
        inside = [code for name, code in functions.items() if name.startswith(COMPRESSION)]
        inside += map(range, self._tracer.labels(BEGIN), self._tracer.labels(END))
        start = FLASH.start
        for code in sorted(inside, key=lambda code: code.start):
            yield range(start, code.start)
            start = code.stop
        yield range(start, EXIT)

    def function_at(self, address: int) -> str:
        found = (name for name, code in self._tracer.functions.items() if address in code)
        return next(found, "?")

    def _on_instruction(self, _cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        if self._visit:
            self._visit(address, size)

    def _trace(self, call: Call, visit: Callable[[int, int], None]) -> bool:
        cpu = self._tracer.cpu
        # A caller may well hold HBS_OK in a register, ready to compare.
        for register in GENERAL:
            cpu.reg_write(register, Result.OK)
        for machine in (self._quick, self._counted, self._tracer):
            call.prepare(machine)
        self._restore(self._tracer, self._used_memory)
        self._call, self._visit = call, visit
        cpu.emu_start(self._tracer.symbols[call.entry] | 1, EXIT)
        return call.accepted(self._tracer)

    def _halfword(self, address: int) -> int:
        return int.from_bytes(self._tracer.cpu.mem_read(address, 2), "little")

    def _note_it_block(self, address: int) -> None:
        """Unicorn does not show a hook the IT state, so work it out from the IT instruction."""
        code = self._halfword(address)
        state = code & 0xFF if code >> 8 == 0xBF and code & 0xF else 0
        while state:
            address += _size(self._halfword(address))
            self._it_states[address] = state
            state = _advance(state)

    def each_moment(self, call: Call, ends: int | None, act: Callable[[Moment], None]) -> bool:
        """Run `act` before each instruction of the call, and say whether the call accepts.

        With `ends`, do so only for that many of the first and of the last runs of each.
        """
        totals: Counter[int] = Counter()
        self._trace(call, lambda address, _size: totals.update((address,)))
        for address in totals:
            self._note_it_block(address)
        seen: Counter[int] = Counter()
        cpu = self._tracer.cpu

        def visit(address: int, size: int) -> None:
            seen[address] += 1
            if ends is None or not ends < seen[address] <= totals[address] - ends:
                registers = tuple(cpu.reg_read(register) for register in REGISTERS)
                memory = self._save(self._tracer)
                act(Moment(address, size, self._it_states.get(address, 0), registers, memory))

        done = threading.Event()
        watchdog = threading.Thread(target=self._watch, args=(done,))
        watchdog.start()
        try:
            return self._trace(call, visit)
        finally:
            done.set()
            watchdog.join()

    def _watch(self, done: threading.Event) -> None:
        while not done.wait(0.005):
            if time.process_time() > self._deadline:
                self._quick.cpu.emu_stop()

    def resume(self, moment: Moment, *, skip: bool) -> Outcome:
        """Run on from a moment to the end.

        Counting instructions makes Unicorn three times slower. So a watchdog stops a run that
        seems hung, and only then is it run again, counted. No outcome depends on the time.
        """
        self._deadline = time.process_time() + self._limit / INSTRUCTIONS_PER_SECOND
        outcome = self._run(self._quick, moment, skip, 0)
        self._deadline = math.inf
        if outcome is Outcome.HUNG:
            outcome = self._run(self._counted, moment, skip, self._limit)
        return outcome

    def _enter(self, machine: Machine, moment: Moment, skip: bool) -> int:
        """Put the machine into that moment, and return the address to go on from."""
        cpu = machine.cpu
        self._restore(machine, moment.memory)
        for register, value in zip(REGISTERS, moment.registers, strict=True):
            cpu.reg_write(register, value)
        state = _advance(moment.it_state) if skip else moment.it_state
        cpu.reg_write(arm.UC_ARM_REG_EPSR, 1 << 24 | (state & 3) << 25 | state >> 2 << 10)
        return moment.address + moment.size * skip

    def _run(self, machine: Machine, moment: Moment, skip: bool, count: int) -> Outcome:
        cpu = machine.cpu
        try:
            cpu.emu_start(self._enter(machine, moment, skip) | 1, EXIT, count=count)
        except unicorn.UcError:
            return Outcome.CRASHED
        if cpu.reg_read(arm.UC_ARM_REG_PC) != EXIT:
            return Outcome.HUNG
        return Outcome.ACCEPTED if self._call.accepted(machine) else Outcome.REFUSED

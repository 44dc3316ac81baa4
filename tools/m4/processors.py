"""The processors that have a kernel, and how to count instructions on those with no cycle model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import unicorn

from hbs_sign.schemes.verifier import TrustedKey
from tools.m4 import machine as cores
from tools.m4.build import build
from tools.m4.machine import Argument, Core, Machine
from tools.m4.user_mode import SERVER, UserMode


@dataclass(frozen=True)
class Processor:
    """How to build for it, and Unicorn's core or else the `-cpu` of qemu-riscv32."""

    compiler: tuple[str, ...]
    core: Core | str

    def load(
        self, entries: Sequence[str], keys: Sequence[TrustedKey] = (), flags: Sequence[str] = ()
    ) -> Machine | UserMode:
        """An emulator with the functions `entries` of the fast profile."""
        sources = []
        if isinstance(self.core, str):
            entries, sources = ["serve_one_call", *entries], [SERVER]
        elf = build(entries, keys, flags=flags, compiler=self.compiler, sources=sources)
        return UserMode(elf, self.core) if isinstance(self.core, str) else Machine(elf, self.core)


def _arm(cpu: str, core: Core) -> Processor:
    return Processor(("arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb"), core)


def _riscv(extensions: str, core: Core | str) -> Processor:
    clang = ("clang", "-fuse-ld=lld", "--target=riscv32", "-mno-relax")
    return Processor((*clang, f"-march=rv32imc{extensions}"), core)


# Unicorn 2.1 has neither Zbb nor Zknh.
PROCESSORS = {
    "cortex-m0plus": _arm("cortex-m0plus", cores.CORTEX_M0),
    "cortex-m4": _arm("cortex-m4", cores.CORTEX_M4),
    "rv32imc": _riscv("", cores.RISCV32),
    "rv32imc_zbb": _riscv("_zbb", "rv32,zbb=true"),
    "rv32imc_zknh": _riscv("_zknh", "rv32,zbb=false,zknh=true"),
    "rv32imc_zbb_zknh": _riscv("_zbb_zknh", "rv32,zbb=true,zknh=true"),
}


def _instructions_in(code: bytes, core: Core) -> int:
    """Both instruction sets mix lengths of two and four bytes, which the first two tell apart."""
    count = offset = 0
    while offset < len(code):
        wide = code[offset + 1] >= 0xE8 if core.thumb else code[offset] & 3 == 3
        count, offset = count + 1, offset + (4 if wide else 2)
    return count


def count_instructions(machine: Machine, function: str, *arguments: Argument) -> tuple[int, int]:
    """Call `function`. Returns its result, and the instructions that it ran."""
    runs: Counter[tuple[int, int]] = Counter()

    def note_block(_cpu: unicorn.Uc, address: int, size: int, _: object) -> None:
        runs[address, size] += 1

    hook = machine.cpu.hook_add(unicorn.UC_HOOK_BLOCK, note_block)
    machine.cpu.ctl_flush_tb()  # code that has run before was translated without the hook
    result = machine.call(function, *arguments)
    machine.cpu.hook_del(hook)
    return result, sum(
        times * _instructions_in(bytes(machine.cpu.mem_read(*block)), machine.core)
        for block, times in runs.items()
    )

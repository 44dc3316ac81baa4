"""Call a function of a RISC-V ELF file under qemu-user, which has extensions that Unicorn lacks."""

from __future__ import annotations

import struct
import subprocess
from pathlib import Path

from tools.m4.build import FIRMWARE
from tools.m4.machine import RISCV32, Argument, Machine

SERVER = FIRMWARE / "user_mode.c"

#: `struct call` of user_mode.c up to its memory: the function, and eight arguments.
_HEADER = struct.Struct("<9I")


class UserMode:
    """Like a Machine, but each call is a new process, whose entry point is in `SERVER`."""

    def __init__(self, elf: Path, cpu: str) -> None:
        self._command = ["qemu-riscv32", "-cpu", cpu]
        self._elf = elf
        loaded = Machine(elf, RISCV32)
        self.symbols, self.functions = loaded.symbols, loaded.functions
        self.arguments_start = self.symbols["call"] + _HEADER.size

    def call(self, function: str, *arguments: Argument) -> int:
        return self._run([], function, arguments)[0]

    def count_instructions(self, function: str, *arguments: Argument) -> int:
        """Those that lie in `function` itself."""
        _, trace = self._run(["-singlestep", "-d", "exec,nochain"], function, arguments)
        return trace.count(f"] {function}\n")

    def _run(
        self, options: list[str], function: str, arguments: tuple[Argument, ...]
    ) -> tuple[int, str]:
        start, memory, words = self.arguments_start, b"", []
        for argument in arguments:
            if isinstance(argument, int):
                words.append(argument)
            else:
                words.append(start + len(memory))
                memory += argument + bytes(-len(argument) % 8)
        request = _HEADER.pack(self.symbols[function], *words, *[0] * (8 - len(words))) + memory
        done = subprocess.run(
            [*self._command, *options, self._elf], input=request, capture_output=True, check=True
        )
        for argument, word in zip(arguments, words, strict=True):
            if isinstance(argument, bytearray):
                offset = _HEADER.size + word - start
                argument[:] = done.stdout[offset : offset + len(argument)]
        return _HEADER.unpack_from(done.stdout)[1], done.stderr.decode()

"""From every instruction of the kernels, their unwind information leads back to the caller."""

import operator

import pytest
import unicorn
from elftools.dwarf.callframe import FDE, RegisterRule
from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.elf.elffile import ELFFile

from tools.glitch.skipping import REGISTERS
from tools.m4.build import FROM_RAM, build
from tools.m4.machine import EXIT, Machine
from tools.rigs.library import Patch

SP, LR = 13, 14
PRESERVED = [*range(4, 12), SP]
CALLS = {
    "hbs_copy": (bytes(16), bytes(16), 15),
    "hbs_zero": (bytes(16), 15),
    "hbs_store_words": (bytes(16), bytes(16), 4),
    "hbs_sha256_blocks": (bytes(32), bytes(128), 2),
    "hbs_lms_chain_n32": (bytes(32), bytes(64), 2),
    "hbs_slh_dsa_chain_n16": (bytes(32), bytes(64), 1),
    "hbs_sha512_compress": (bytes(64), bytes(128)),
    "hbs_keccak_permute": (bytes(200),),
    "hbs_lms_shake_chain_n24": (bytes(64), 1),
    "hbs_xmss_chain_n32": (bytes(32), bytes(24), bytes(32), 14),
    "hbs_xmss_parent_n32": (bytes(32), bytes(24), bytes(32), 0, bytes(32), bytes(32)),
}
BINARY = {"plus": operator.add, "minus": operator.sub, "mul": operator.mul, "eq": operator.eq}


class Debugger(Machine):
    def __init__(self, elf):
        super().__init__(elf)
        with open(elf, "rb") as file:
            dwarf = ELFFile(file).get_dwarf_info()
            frames = [entry for entry in dwarf.CFI_entries() if isinstance(entry, FDE)]
        self.parse = DWARFExprParser(dwarf.structs).parse_expr
        self.rows = {}
        for frame in frames:
            end = frame["initial_location"] + frame["address_range"]
            for row in frame.get_decoded().table:
                self.rows |= dict.fromkeys(range(row["pc"], end, 2), row)

    def word(self, address):
        try:
            return int.from_bytes(self.cpu.mem_read(address, 4), "little")
        except unicorn.UcError:
            return 0

    def frame_address(self, rule, registers):
        if rule.expr is None:
            return registers[rule.reg] + rule.offset
        stack = []
        for operation in self.parse(rule.expr):
            name = operation.op_name.removeprefix("DW_OP_")
            if name.startswith("breg"):
                stack.append(registers[int(name[4:])] + operation.args[0])
            elif name.startswith("const"):
                stack.append(operation.args[0])
            elif name == "deref":
                stack.append(self.word(stack.pop()))
            else:
                stack[-2:] = [BINARY[name](*stack[-2:])]
        return stack.pop()

    def outermost(self, pc):
        """The preserved registers of the first caller, or None if unwinding does not get there."""
        registers = [self.cpu.reg_read(register) for register in REGISTERS]
        for _ in range(2):  # a kernel, and one of its subroutines
            if pc not in self.rows:
                return None
            row = self.rows[pc]
            registers[SP] = self.frame_address(row["cfa"], registers)
            for number, rule in row.items():
                if isinstance(rule, RegisterRule):
                    registers[number] = self.word(registers[SP] + rule.arg)
            if (pc := registers[LR] & ~1) == EXIT:
                return [registers[number] for number in PRESERVED]
        return None

    def lost_at(self, function):
        """The addresses from which the caller is not found as it was."""
        views = []
        for number in PRESERVED:
            self.cpu.reg_write(REGISTERS[number], number * 0x01010101)
        hook = self.cpu.hook_add(
            unicorn.UC_HOOK_CODE, lambda _cpu, pc, *_: views.append((pc, self.outermost(pc)))
        )
        self.call(function, *CALLS[function])
        self.cpu.hook_del(hook)
        caller = [self.cpu.reg_read(REGISTERS[number]) for number in PRESERVED]
        assert views
        return {pc for pc, view in views if view != caller}


@pytest.fixture(scope="module")
def elf():
    return build(list(CALLS), flags=[FROM_RAM])


@pytest.mark.parametrize("function", CALLS)
def test_the_caller_is_found_from_every_instruction(elf, function):
    assert Debugger(elf).lost_at(function) == set()


def test_the_caller_is_found_from_every_instruction_of_the_thumb1_kernel():
    function = "hbs_sha256_blocks"
    assert Debugger(build([function], flags=["-mcpu=cortex-m0plus"])).lost_at(function) == set()


def test_a_rule_that_ignores_the_moving_stack_pointer_is_noticed():
    patch = Patch("arch/thumb2/rounds.inc", "\tCFA_IN_ROUNDS -28, 32\n", "")
    function = "hbs_sha256_blocks"
    assert Debugger(build([function], profile="small", patches=[patch])).lost_at(function)

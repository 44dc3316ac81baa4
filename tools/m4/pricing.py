"""What Thumb-2 instructions cost on a Cortex-M4 whose memory never waits.

docs/reference/performance.md states the rules, and how far they are from real boards.
"""

from __future__ import annotations

from collections.abc import Sequence

from capstone import CsInsn, arm

PIPELINE_REFILL = 2

#: By the start of the mnemonic, for whatever is not a transfer of one register or of a list.
FIXED_PRICES = {"ldrd": 3, "strd": 3, "udiv": 7, "sdiv": 7, "tbb": 2, "tbh": 2}


def _moves_list(instruction: CsInsn) -> bool:
    return "{" in instruction.op_str


def _moves_one(instruction: CsInsn, kind: str) -> bool:
    """Whether this loads ("ldr") or stores ("str") one register."""
    return bool(instruction.mnemonic[:3] == kind and instruction.mnemonic[3:4] != "d")


def _address(instruction: CsInsn) -> list[int]:
    """The base register of the instruction's access to memory, and its index if it has one."""
    if _moves_list(instruction):
        on_stack = instruction.op_str.startswith("{")
        return [arm.ARM_REG_SP if on_stack else instruction.operands[0].reg]
    for operand in instruction.operands:
        if operand.type == arm.ARM_OP_MEM:
            return [register for register in (operand.mem.base, operand.mem.index) if register]
    return []


def _straddles(instruction: CsInsn) -> bool:
    """Whether its four bytes lie in two words."""
    return bool(instruction.size == 4 and instruction.address % 4)


def cycles(instruction: CsInsn, before: CsInsn | None) -> int:
    """The price without a taken branch's refill, or the extra for unaligned data."""
    address = _address(instruction)
    late_address = overlaps = False
    if before and set(address) & set(before.regs_access()[1]):
        late_address = not _address(before)
    elif before:
        overlaps = _moves_one(before, "ldr")

    if _moves_list(instruction):
        price = 1 + len(instruction.op_str.partition("{")[2].split(","))
    elif _moves_one(instruction, "ldr"):
        price = 1 if overlaps and not _straddles(instruction) else 2
    elif _moves_one(instruction, "str"):
        price = len(address) - overlaps  # an index register takes a cycle of its own
    else:
        price = FIXED_PRICES.get(instruction.mnemonic[:4], 1)
    return price + late_address


def unaligned_cycles(address: int, size: int) -> int:
    """The bus splits an unaligned access into aligned ones, of which a word may need three."""
    if address % min(size, 4) == 0:
        return 0
    return 2 if size == 4 and address % 2 else 1


def fetch_stalls(instructions: Sequence[CsInsn]) -> int:
    """The most that a stall outside the model would add to this straight-line code.

    Boards are reported to stall on three 32-bit instructions in a row that are not word-aligned.
    This charges a cycle for the third, and for each after it.
    """
    straddling = [_straddles(instruction) for instruction in instructions]
    return sum(map(all, zip(straddling, straddling[1:], straddling[2:], strict=False)))

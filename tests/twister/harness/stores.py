"""Firmware that only stores given values at given addresses, to drive a peripheral from the CPU."""

import struct

STACK = 0x20008000
# By the width in bytes: strb, strh or str r1, [r0].
STORE = {1: 0x7001, 2: 0x8001, 4: 0x6001}
BRANCH_TO_NEXT, BRANCH_TO_SELF = 0xE7FF, 0xE7FE
MASK_INTERRUPTS, MOVW, MOVT = 0xB672, 0xF240, 0xF2C0


def load(register, value):
    for opcode, half in ((MOVW, value & 0xFFFF), (MOVT, value >> 16)):
        yield opcode | (half >> 11 & 1) << 10 | half >> 12
        yield (half >> 8 & 7) << 12 | register << 8 | half & 0xFF


def assemble(stores, *, masked):
    """Thumb code for `stores`, each (address, value, width), which then loops."""
    code = [MASK_INTERRUPTS] if masked else []
    for address, value, width in stores:
        # The branch starts a new block, as the calls in a driver do.
        code += [*load(0, address), *load(1, value), STORE[width], BRANCH_TO_NEXT]
    return struct.pack(f"<{len(code) + 1}H", *code, BRANCH_TO_SELF)


def vector_table(entry):
    return struct.pack("<II", STACK, entry | 1)

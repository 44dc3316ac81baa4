"""Writes arch/thumb2/keccak_round.inc, one round of Keccak-f[1600] (FIPS 202, 3.2) in Thumb-2.

keccak.inc explains the form of the state. Run this as `python -m tools.kernels.keccak`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

from tools.rigs.library import LIBRARY

OUTPUT = LIBRARY / "src" / "arch" / "thumb2" / "keccak_round.inc"
EVEN, ODD = HALVES = (0, 1)
FIVE = range(5)

#: A word of the state, as (x, y, half), and a word of theta's effect on a column, as (x, half).
Word = tuple[int, int, int]
Effect = tuple[int, int]
WORDS = [(x, y, half) for y in FIVE for x in FIVE for half in HALVES]

#: Eight registers hold the ten effects. Columns 0 and 4 have one each, and spill the other half.
HOMES = (("r6", "r6"), ("r8", "r9"), ("r10", "r11"), ("r12", "lr"), ("r7", "r7"))

#: The order of the effects. Each is the XOR of two parities, and shares one with the next.
EFFECTS = [(2 * step % 5, (step + 1) % 2) for step in range(10)]

#: The order of chi's half rows, as (y, half). It needs the fewest reloads of spilled effects.
HALF_ROWS = [(0, 0), (2, 0), (4, 1), (3, 0), (1, 1), (4, 0), (0, 1), (2, 1), (1, 0), (3, 1)]

#: What column 2's effect owes comes back to it through the lanes that rho rotates by 43 and 21,
#: if this lane's product comes first in chi. That makes 64, so the effect never owes anything.
LED_BY_PRODUCT = (1, 0)


def rho() -> dict[tuple[int, int], int]:
    """Each lane's rotation (Algorithm 2)."""
    rotations, (x, y) = {(0, 0): 0}, (1, 0)
    for step in range(24):
        rotations[x, y] = (step + 1) * (step + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return rotations


def round_constants() -> Iterator[int]:
    """The even and the odd word of each round's constant (Algorithms 5 and 6)."""
    register = 1
    for _ in range(24):
        words = [0, 0]
        for position in (2**j - 1 for j in range(7)):
            words[position % 2] |= (register & 1) << position // 2
            register = (register << 1) ^ (0x171 if register & 0x80 else 0)
        yield from words


def source(word: Word) -> tuple[Word, int]:
    """The word that rho and pi move to `word`, and how far they rotate it left."""
    x, y, half = word
    lane = ((x + 3 * y) % 5, x)
    rotation = rho()[lane]
    return (*lane, half ^ rotation % 2), (rotation + 1 - half) // 2


@cache
def owed_after_rho(word: Word) -> int:
    """A result owes the rotation that its first operand owed, and here that is the effect."""
    (x, _, half), rotation = source(word)
    return (rotation + (0 if x == 2 else owed_by_parity(x - 1, half))) % 32


def owed(word: Word) -> int:
    """Chi passes on what the lane itself owes or, for one lane, what the lane two further owes."""
    return owed_after_rho((3, 0, word[2]) if word[:2] == LED_BY_PRODUCT else word)


def owed_by_parity(x: int, half: int) -> int:
    """Row 0 leads a parity, and the parity on its left leads an effect."""
    return owed((x % 5, 0, half))


def operate(name: str, to: str, first: str, second: str, second_owes_more: int) -> str:
    rotation = -second_owes_more % 32
    return f"{name}.w {to}, {first}, {second}" + (f", ror #{rotation}" if rotation else "")


def transfer(name: str, register: str, offset: str) -> str:
    is_low = register in {f"r{number}" for number in range(8)}
    return f"{name}.{'n' if is_low else 'w'} {register}, [sp, #{offset}]"


def place(buffer: str, word: Word) -> str:
    return f"\\{buffer} + {4 * WORDS.index(word)}"


def spill_place(effect: Effect) -> str:
    return f"SPILLED + {8 * (effect[0] > 0) + 4 * effect[1]}"


def parity_register(x: int, half: int) -> str:
    """That of the effect which will replace it. The first parity is needed again at the end."""
    effect = ((x + 1) % 5, half)
    return "r5" if effect == EFFECTS[0] else HOMES[effect[0]][half]


#: The last half row goes straight to the next round's parities, which store it after their loads.
CARRIED = {(x, *HALF_ROWS[-1]): parity_register(x, HALF_ROWS[-1][1]) for x in FIVE}


def parity(x: int, half: int, stores: list[str]) -> Iterator[str]:
    """XOR a column's five words. One of the waiting `stores` may follow the loads."""
    lead, to = (x, 0, half), parity_register(x, half)
    words = sorted(((x, y, half) for y in FIVE), key=lambda it: (it != lead, it not in CARRIED))
    registers = [CARRIED.get(word, f"r{number}") for number, word in enumerate(words)]
    for word, register in zip(words, registers, strict=True):
        if word in CARRIED:
            stores.insert(0, transfer("str", register, place("from", word)))
        else:
            yield transfer("ldr", register, place("from", word))
    if stores:
        yield stores.pop(0)
    for number in range(1, 5):
        so_far = to if number > 1 else registers[0]
        yield operate("eor", to, so_far, registers[number], owed(words[number]) - owed(lead))


def theta() -> Iterator[str]:
    """Leave the effects in their homes."""
    stores: list[str] = []
    yield from parity((EFFECTS[0][0] - 1) % 5, EFFECTS[0][1], stores)
    for effect in EFFECTS:
        x, half = effect
        left, right = ((x - 1) % 5, half), ((x + 1) % 5, 1 - half)
        if effect != EFFECTS[-1]:
            yield from parity(*right, stores)
        # Rotating a lane by one swaps its halves, and rotates the new even one.
        more = owed_by_parity(*right) + (half == EVEN) - owed_by_parity(*left)
        yield operate("eor", HOMES[x][half], parity_register(*left), parity_register(*right), more)
        if effect in [(0, ODD), (4, ODD), (4, EVEN)]:
            stores.append(transfer("str", HOMES[x][half], spill_place(effect)))


def chi(y: int, half: int, held: dict[str, Effect], stores: list[str]) -> Iterator[str]:
    """Make half a row. `held` says which effect each register has; a store may be left waiting."""
    words = [(x, y, half) for x in FIVE]
    sources = [source(word)[0] for word in words]
    for x, _, source_half in sources:
        if held[home := HOMES[x][source_half]] != (x, source_half):
            held[home] = (x, source_half)
            yield transfer("ldr", home, spill_place(held[home]))
    for number, word in enumerate(sources):
        yield transfer("ldr", f"r{number}", place("from", word))
    if stores:
        yield stores.pop()
    for number, word in enumerate(sources):
        x, _, source_half = word
        more = owed(word) - owed_by_parity(x - 1, source_half)
        yield operate("eor", f"r{number}", HOMES[x][source_half], f"r{number}", more)

    owes = [owed_after_rho(word) for word in words]
    for x in sorted(FIVE, key=lambda x: (CARRIED.get(words[x]) == "r5", x == 0)):
        takes_iota, (second, third) = (x, y) == (0, 0), ((x + 1) % 5, (x + 2) % 5)
        if takes_iota:
            yield transfer("ldr", "r3", "CONSTANT")
        if stores:
            yield stores.pop()
        if takes_iota:
            yield "ldr.w r4, [r3], #4"
            yield transfer("str", "r3", "CONSTANT")
            yield operate("eor", "r0", "r0", "r4", -owes[0])
        yield operate("bic", "r5", f"r{third}", f"r{second}", owes[second] - owes[third])
        if (x, y) == LED_BY_PRODUCT:
            yield operate("eor", "r5", "r5", f"r{x}", owes[x] - owes[third])
        else:
            yield operate("eor", CARRIED.get(words[x], "r5"), f"r{x}", "r5", owes[third] - owes[x])
        if words[x] not in CARRIED:
            stores.append(transfer("str", "r5", place("to", words[x])))


def one_round() -> Iterator[str]:
    yield from theta()
    held = {HOMES[x][half]: (x, half) for x, half in EFFECTS}
    stores: list[str] = []
    for y, half in HALF_ROWS:
        yield from chi(y, half, held, stores)


def aligned(instructions: Iterator[str]) -> list[str]:
    """Widen a 16-bit instruction wherever the 32-bit ones after it would stall, and at the end."""
    code: list[str] = []
    unpaired = last_narrow = 0
    for instruction in itertools.chain(instructions, ["ldr.w"]):
        if ".n " in instruction:
            unpaired, last_narrow = not unpaired, len(code)
        elif unpaired and (instruction.startswith("ldr") or len(code) - last_narrow == 3):
            unpaired, code[last_narrow] = False, code[last_narrow].replace(".n ", ".w ")
        code.append(instruction)
    return code[:-1]


def macro(head: str, lines: Sequence[str]) -> str:
    return f"\n.macro {head}\n" + "".join(f"\t{line}\n" for line in lines) + ".endm\n"


def text() -> str:
    constants = list(round_constants())
    rows = [", ".join(f"{word:#010x}" for word in constants[at:][:6]) for at in range(0, 48, 6)]
    words = [f"\\action {number}, {owed(word)}" for number, word in enumerate(WORDS)]
    carried = [f"\\op {to}, [sp, #{place('buffer', word)}]" for word, to in CARRIED.items()]
    return (
        "/*\n * Written by tools/kernels/keccak.py. Do not edit.\n"
        " *\n * SPDX-License-Identifier: Apache-2.0\n */\n"
        + macro("KECCAK_CONSTANTS", [f".word {row}" for row in rows])
        + macro("FOR_EACH_WORD action", words)
        + macro("CARRIED_WORDS op, buffer", carried)
        + macro("KECCAK_ROUND from, to", aligned(one_round()))
    )


if __name__ == "__main__":
    OUTPUT.write_text(text())

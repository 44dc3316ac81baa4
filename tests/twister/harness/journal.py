"""Work out what flash holds when the power fails, from the emulator's journal of operations.

Flash is all that outlives a power cut. So replaying a journal up to some operation gives the same
device as cutting the power there, without running the firmware up to that point again.
"""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    offset: int
    data: bytes
    is_erase: bool

    def apply(self, flash, size=None):
        data = self.data[:size]
        flash[self.offset : self.offset + len(data)] = data


def read_journal(path):
    operations = []
    for kind, offset, value in map(str.split, path.read_text().splitlines()):
        data = b"\xff" * int(value) if kind == "erase" else bytes.fromhex(value)
        operations.append(Operation(int(offset), data, kind == "erase"))
    return operations


def spread(items, count):
    """Up to `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[index * (len(items) - 1) // (count - 1)] for index in range(count)]


def choose_cuts(operations, count):
    """The indexes of the `count` operations to interrupt.

    Most operations are in the middle of a copy, and all alike. So up to three quarters of the cuts
    go to the others: the erases, the flags and status bytes, and the first write after each.
    """
    turns = [
        index
        for index, (before, operation) in enumerate(
            zip([None, *operations], operations, strict=False)
        )
        if before is None
        or before.is_erase
        or operation.is_erase
        or not 0 < operation.offset - before.offset <= 64
    ]
    chosen = set(spread(turns, count * 3 // 4))
    others = [index for index in range(len(operations)) if index not in chosen]
    return chosen | set(spread(others, count - len(chosen)))


def interrupted(flash, operations, count):
    """Yield a description and the contents of flash for each of `count` power cuts.

    A program operation happens or does not, as MCUboot requires of a flash. An erase stops halfway.
    """
    flash = bytearray(flash)
    cuts = choose_cuts(operations, count)
    for index, operation in enumerate(operations):
        if index in cuts:
            if operation.is_erase:
                operation.apply(flash, len(operation.data) // 2)
            when = "during the erase" if operation.is_erase else "before the write"
            yield f"operation {index}, {when} at {operation.offset:#x}", bytes(flash)
        operation.apply(flash)


def torn(flash, operations, count):
    """Like interrupted(), but each operation has changed a random choice of the bits that it would.

    With fewer operations than `count`, some are torn in several ways.
    """
    flash = bytearray(flash)
    cuts = sorted(choose_cuts(operations, count))
    cuts = (cuts * count)[:count]
    for index, operation in enumerate(operations):
        place = slice(operation.offset, operation.offset + len(operation.data))
        for attempt in range(cuts.count(index)):
            old, new = (int.from_bytes(data, "little") for data in (flash[place], operation.data))
            changed = random.Random(f"{index} {attempt}").getrandbits(8 * len(operation.data))
            left = bytearray(flash)
            left[place] = (old ^ ((old ^ new) & changed)).to_bytes(len(operation.data), "little")
            yield f"operation {index}, torn at {operation.offset:#x} ({attempt})", bytes(left)
        operation.apply(flash)

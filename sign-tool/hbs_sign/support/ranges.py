"""Sets of leaves. A key may have more than 2^64, so nothing here enumerates them."""

from __future__ import annotations

from collections.abc import Iterable

from .document import validated


class Leaves:
    """An immutable set, held as sorted half-open ranges that do not touch."""

    def __init__(self, ranges: tuple[tuple[int, int], ...] = ()) -> None:
        self.ranges = ranges

    @classmethod
    def of(cls, ranges: Iterable[tuple[int, int]]) -> Leaves:
        merged: list[tuple[int, int]] = []
        for start, stop in sorted(ranges):
            if start >= stop:
                continue
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
            else:
                merged.append((start, stop))
        return cls(tuple(merged))

    @classmethod
    def span(cls, start: int, count: int = 1) -> Leaves:
        return cls.of([(start, start + count)])

    @classmethod
    def from_json(cls, value: object) -> Leaves:
        """Read a list of [first, last] pairs. Raises ValueError."""
        pairs = validated(value, list[tuple[int, int]])
        if not all(0 <= first <= last for first, last in pairs):
            raise ValueError("not a range of leaves")
        return cls.of((first, last + 1) for first, last in pairs)

    def to_json(self) -> list[list[int]]:
        return [[start, stop - 1] for start, stop in self.ranges]

    @property
    def count(self) -> int:
        return sum(stop - start for start, stop in self.ranges)

    @property
    def first(self) -> int:
        return self.ranges[0][0]

    def lowest(self, count: int) -> Leaves:
        """The `count` lowest leaves, or all if there are fewer."""
        taken = []
        for start, stop in self.ranges:
            size = min(count, stop - start)
            taken.append((start, start + size))
            count -= size
        return Leaves.of(taken)

    def highest(self, count: int) -> Leaves:
        return self - self.lowest(max(self.count - count, 0))

    def highest_block(self, size: int) -> Leaves:
        """The highest run of `size` leaves that starts at a multiple of `size`, or nothing."""
        for start, stop in reversed(self.ranges):
            block = (stop // size - 1) * size
            if block >= start:
                return Leaves.span(block, size)
        return Leaves()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Leaves) and self.ranges == other.ranges

    def __hash__(self) -> int:
        return hash(self.ranges)

    def __repr__(self) -> str:
        return f"Leaves({self.ranges})"

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __contains__(self, leaf: int) -> bool:
        return any(start <= leaf < stop for start, stop in self.ranges)

    def __or__(self, other: Leaves) -> Leaves:
        return Leaves.of(self.ranges + other.ranges)

    def __and__(self, other: Leaves) -> Leaves:
        return Leaves.of(
            (max(start, other_start), min(stop, other_stop))
            for start, stop in self.ranges
            for other_start, other_stop in other.ranges
        )

    def __sub__(self, other: Leaves) -> Leaves:
        if not self:
            return self
        starts = [0, *(stop for _, stop in other.ranges)]
        stops = [*(start for start, _ in other.ranges), self.ranges[-1][1]]
        return self & Leaves.of(zip(starts, stops, strict=True))

    def __str__(self) -> str:
        parts = [str(a) if a == b else f"{a}-{b}" for a, b in self.to_json()]
        return ", ".join(parts) or "none"

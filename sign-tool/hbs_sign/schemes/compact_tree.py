"""Authentication paths from a few KiB of traversal state."""

from __future__ import annotations

import struct
from functools import partial

from ..support.parallel import in_order
from .bds import Position, Traversal, children
from .cache import Cache, CacheRecord
from .native import Tree
from .tuning import Progress

_HEADER = struct.Struct(">?I")  # whether the state is whole, and its leaf
_POSITION = struct.Struct(">BI")
#: Across a wider gap than this, computing the new state directly beats stepping to it.
_MAX_STEPS = 256


class CompactTree:
    """Keeps a BDS traversal in the cache, and brings it to whichever leaf is asked for."""

    def __init__(self, tree: Tree, cache: Cache | None, level: int) -> None:
        self.tree = tree
        self._record = CacheRecord(cache, level, tree, b"bds")
        self._traversal = Traversal(tree)
        self._whole = False
        if stored := self._record.load():
            self._decode(stored)

    def open(self, leaf: int, progress: Progress) -> tuple[bytes, bytes]:
        """The root, and the authentication path of `leaf`."""
        traversal = self._traversal
        gap = leaf - traversal.leaf
        if not self._whole or not 0 <= gap <= min(_MAX_STEPS, 1 << (self.tree.height // 2)):
            self._jump(leaf, progress)
        elif gap:
            self._whole = False
            for _ in range(gap):
                traversal.step()
            self._whole = True
            self._record.save(self._encode())
        path = b"".join(traversal.nodes[position] for position in traversal.path())
        return traversal.nodes[self.tree.height, 0], path

    def _jump(self, leaf: int, progress: Progress) -> None:
        """Compute the state for `leaf`, reusing the nodes at hand. At worst this is a keygen."""
        traversal, height = self._traversal, self.tree.job_height
        self._whole, traversal.leaf = False, leaf
        wanted = traversal.full_state()
        jobs = sorted(set().union(*(self._jobs_for(position) for position in wanted)))
        with self._record.checkpoints(self._encode) as save_if_due:
            results = in_order(partial(self.tree.subtree, height), jobs)
            for done, (job, levels) in enumerate(zip(jobs, results, strict=True), 1):
                self._take_subtree(job, levels, wanted)
                save_if_due()
                progress("Building the tree", done << height, len(jobs) << height)
            for position in wanted:
                traversal.node(position)
            traversal.keep_only(wanted)
            self._whole = True

    def _jobs_for(self, position: Position) -> set[int]:
        """The subtrees of the jobs' height that must be computed to get a node."""
        height, index = position
        if position in self._traversal.nodes:
            return set()
        if height <= self.tree.job_height:
            return {index >> (self.tree.job_height - height)}
        left, right = children(position)
        return self._jobs_for(left) | self._jobs_for(right)

    def _take_subtree(self, index: int, levels: list[bytes], wanted: set[Position]) -> None:
        """Keep a subtree's wanted nodes, and merge its root upwards so the state stays small."""
        nodes, height = self._traversal.nodes, len(levels) - 1
        for low, at in wanted:
            if low < height and at >> (height - low) == index:
                nodes[low, at] = self.tree.node(levels[low], at)
        nodes[height, index] = levels[-1]
        while (height, index ^ 1) in nodes and (height + 1, index // 2) not in nodes:
            height, index = height + 1, index // 2
            self._traversal.node((height, index))
            for child in set(children((height, index))) - wanted:
                del nodes[child]

    def _encode(self) -> bytes:
        nodes = sorted(self._traversal.nodes.items())
        header = _HEADER.pack(self._whole, self._traversal.leaf)
        return header + b"".join(_POSITION.pack(*position) + node for position, node in nodes)

    def _decode(self, stored: bytes) -> None:
        self._whole, self._traversal.leaf = _HEADER.unpack_from(stored)
        entries = struct.iter_unpack(
            f"{_POSITION.format}{self.tree.hash.n}s", stored[_HEADER.size :]
        )
        self._traversal.nodes = {(height, index): node for height, index, node in entries}

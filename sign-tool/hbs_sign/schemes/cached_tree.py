"""Authentication paths from one stored level of the tree."""

from __future__ import annotations

from functools import partial

from ..support.parallel import in_order
from .cache import Cache, CacheRecord
from .native import LANES_HEIGHT, Tree
from .tuning import Progress


def stored_height(tree_height: int) -> int:
    """The level to store: low, so that a path is quick, but of at most 2**15 nodes."""
    return min(max(LANES_HEIGHT, tree_height - 15), tree_height)


class CachedTree:
    """Stores one level. A path costs the small subtree below it, and a hash for each node above.

    The level is built from left to right, so a part of it is the checkpoint of key generation.
    """

    def __init__(self, tree: Tree, cache: Cache | None, level: int) -> None:
        self.tree = tree
        self._record = CacheRecord(cache, level, tree, b"level")
        self._base = stored_height(tree.height)
        self._upper_levels: list[bytes] = []

    def open(self, leaf: int, progress: Progress) -> tuple[bytes, bytes]:
        """The root, and the authentication path of `leaf`."""
        tree, base = self.tree, self._base
        if not self._upper_levels:
            self._upper_levels = tree.climb(self._stored_level(progress), base, 0)
        path = tree.siblings(tree.subtree(base, leaf >> base), leaf)
        return self._upper_levels[-1], path + tree.siblings(self._upper_levels, leaf >> base)

    def _stored_level(self, progress: Progress) -> bytes:
        tree, base, n = self.tree, self._base, self.tree.hash.n
        level = bytearray(self._record.load())
        done, total = len(level) // n << base, 1 << tree.height
        if done == total:
            return bytes(level)

        # A job gives either several nodes of the level, or a part of one.
        job_height = tree.job_height
        given_height = min(job_height, base)
        if job_height > base:
            done -= done % (1 << job_height)
            del level[(done >> base) * n :]
        jobs = range(done >> job_height, total >> job_height)
        pending = b""
        with self._record.checkpoints(lambda: bytes(level)) as save_if_due:
            for levels in in_order(partial(tree.subtree, job_height), jobs):
                pending += levels[given_height]
                done += 1 << job_height
                if done % (1 << base) == 0:
                    if given_height < base:
                        first = (done - (1 << base)) >> given_height
                        pending = tree.climb(pending, given_height, first)[-1]
                    level += pending
                    pending = b""
                    save_if_due()
                progress("Building the tree", done, total)
        return bytes(level)

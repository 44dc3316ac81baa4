"""How fast this machine generates keys and tunes signatures, from a few milliseconds of each."""

from __future__ import annotations

import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ..schemes import KeyType
from ..schemes.cached_tree import stored_height
from ..schemes.hashes import Hash
from ..schemes.keytype import StatefulType, StatelessType, Work
from ..schemes.native import LANES_HEIGHT, Midstate, Tree, TreeKind
from ..schemes.winternitz import Winternitz
from ..support.settings import thread_count

_SAMPLE_COUNTERS = 1 << 15
_SAMPLE_FORS_HEIGHT = 10


class Speed:
    """Estimates in seconds. They assume that every core is free."""

    def __init__(self) -> None:
        self.threads = thread_count()

    def keygen(self, key_type: KeyType) -> float:
        """For a stateful key a tree on each level, all of which its first signature needs."""
        if isinstance(key_type, StatelessType):
            return _seconds(key_type, key_type.keygen_work) / self.threads
        return _seconds(key_type, _subtrees(key_type, lambda height: height)) / self.threads

    def signing(self, key_type: KeyType) -> float:
        """The hashing for an untuned signature, with the trees cached."""
        if isinstance(key_type, StatelessType):
            return _seconds(key_type, key_type.signing_work) / self.threads
        return _seconds(key_type, _subtrees(key_type, stored_height))

    def counters_per_second(self, key_type: KeyType) -> float:
        return self.threads / _counter_seconds(key_type.hash, key_type.ots.bits)


def _subtrees(key_type: KeyType, height_of: Callable[[int], int]) -> list[Work]:
    assert isinstance(key_type, StatefulType)
    kind = key_type.tree_kind
    return [Work(kind, level.ots, 1 << height_of(level.height)) for level in key_type.levels]


def _seconds(key_type: KeyType, work: list[Work]) -> float:
    return sum(leaves * _leaf_seconds(kind, key_type.hash, ots) for kind, ots, leaves in work)


def _fastest(work: Callable[[], object]) -> float:
    """The least of a few timings, as other programs can only add to one."""
    return min(timeit.repeat(work, repeat=3, number=1))


@cache
def _leaf_seconds(kind: TreeKind, hash: Hash, ots: Winternitz | None) -> float:
    seed = bytes(hash.n)
    tree = Tree(
        kind, hash, LANES_HEIGHT + 1, ots, seed, seed[:16] if kind is TreeKind.LMS else seed
    )
    if ots is None:
        tree = replace(tree, height=_SAMPLE_FORS_HEIGHT)
    return _fastest(lambda: tree.subtree(tree.height, 0)) / (1 << tree.height)


@cache
def _counter_seconds(hash: Hash, bits: int) -> float:
    midstate = Midstate(hash, bytes(32))
    unreachable = 256 * hash.n
    return (
        _fastest(lambda: midstate.find(bits, unreachable, 0, _SAMPLE_COUNTERS)) / _SAMPLE_COUNTERS
    )

"""The way in to the C kernels."""

from __future__ import annotations

import struct
import timeit
from array import array
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial

from .. import _kernels
from ..support.settings import choose_kernel
from .hashes import Hash
from .winternitz import Winternitz

#: The kernels hash 2**LANES_HEIGHT messages at a time.
LANES_HEIGHT = 4
_JOB_HASHES = 1 << 19
_TRIAL_COUNTERS = 1 << 13
#: struct hbs_midstate
_MIDSTATE = struct.Struct("200sQ168s")


def kernel_names() -> list[str]:
    """The kernels that this CPU can run, slowest first."""
    return list(_by_speed())


@cache
def _by_speed() -> tuple[str, ...]:
    """Whether AVX-512 or SHA-NI wins differs between processors, so they race for a millisecond."""
    names = _kernels.names()
    if "avx512" in names[:-1]:
        laps = [(_lap_seconds(names.index(name)), name) for name in ["avx512", names[-1]] * 3]
        names.append(names.pop(names.index(min(laps)[1])))
    return tuple(names)


def _lap_seconds(kernel: int) -> float:
    hash, unreachable = (kernel, 0, 32), 256 * 32
    midstate = _kernels.absorb(hash, None, bytes(22))
    search = partial(_kernels.find, hash, midstate, 4, unreachable, 0, _TRIAL_COUNTERS)
    return timeit.timeit(search, number=1)


def kernel_name() -> str:
    return choose_kernel(kernel_names())


def _hash_argument(hash: Hash) -> tuple[int, int, int]:
    return _kernels.names().index(kernel_name()), hash.code, hash.n


def _words(hash: Hash, memory: bytes) -> list[int]:
    return list(array("I" if hash.word_size == 4 else "Q", memory))


def round_constants(hash: Hash) -> list[int]:
    return _words(hash, _kernels.constants(_hash_argument(hash)))


class Midstate:
    """A message being hashed, to which the kernels then append counters."""

    def __init__(self, hash: Hash, prefix: bytes) -> None:
        self._function = hash
        self._hash = _hash_argument(hash)
        self._state = _kernels.absorb(self._hash, None, prefix)

    def update(self, data: bytes) -> None:
        self._state = _kernels.absorb(self._hash, self._state, data)

    def find(self, bits: int, least_sum: int, start: int, stop: int) -> int:
        """The first counter from `start` whose digest's digits reach `least_sum`, else `stop`."""
        return start + _kernels.find(self._hash, self._state, bits, least_sum, start, stop - start)

    def contents(self) -> tuple[list[int], int, bytes]:
        """The state's words after the whole blocks, the bytes so far, and those that still wait."""
        hash = self._function
        state, size, tail = _MIDSTATE.unpack(self._state)
        words = _words(hash, state)
        return words if hash.is_shake else words[:8], size, tail[: size % hash.block_size]


class TreeKind(IntEnum):
    """enum hbs_tree_kind."""

    LMS = 0
    XMSS = 1
    SLH = 2
    FORS = 3


@dataclass(frozen=True)
class Tree:
    """One Merkle tree, whose nodes are computed on demand. A run of nodes is one bytes object."""

    kind: TreeKind
    hash: Hash
    height: int
    #: None for FORS, whose leaves are hashed secrets.
    ots: Winternitz | None
    secret_seed: bytes = field(repr=False)
    public_seed: bytes
    layer: int = 0
    index: int = 0
    key_pair: int = 0

    @property
    def identity(self) -> bytes:
        """Everything public that the nodes depend on."""
        numbers = [self.kind, self.hash.code, self.hash.n, *self._chain_shape, self.height]
        numbers += [self.layer, self.index, self.key_pair]
        return b"".join(number.to_bytes(8, "big") for number in numbers) + self.public_seed

    @property
    def job_height(self) -> int:
        """The height of a subtree that keeps a thread busy for some milliseconds."""
        bits, chains = self._chain_shape
        hashes_per_leaf = (chains << bits) * (4 if self.kind is TreeKind.XMSS else 1)
        height = (_JOB_HASHES // hashes_per_leaf).bit_length() - 1
        return min(max(height, LANES_HEIGHT), self.height)

    @property
    def _chain_shape(self) -> tuple[int, int]:
        return (self.ots.bits, self.ots.chains) if self.ots else (1, 1)

    @property
    def _argument(self) -> _kernels._Tree:
        seeds = self.secret_seed, self.public_seed
        place = self.height, self.layer, self.index, self.key_pair
        return (self.kind, _hash_argument(self.hash), *self._chain_shape, *seeds, *place)

    def leaves(self, first: int, count: int) -> bytes:
        return _kernels.leaves(self._argument, first, count)

    def parents(self, height: int, first: int, children: bytes) -> bytes:
        """The nodes at `height` from index `first`."""
        return _kernels.parents(self._argument, height, first, children)

    def climb(self, nodes: bytes, height: int, first: int) -> list[bytes]:
        """Each level from `nodes`, which start at index `first`, up to their common ancestor."""
        levels = [nodes]
        while len(levels[-1]) > self.hash.n:
            height, first = height + 1, first // 2
            levels.append(self.parents(height, first, levels[-1]))
        return levels

    def subtree(self, height: int, index: int) -> list[bytes]:
        """Each level of the subtree under one node, leaves first."""
        return self.climb(self.leaves(index << height, 1 << height), 0, index << height)

    def node(self, level: bytes, index: int) -> bytes:
        """The node with this index in the whole tree, from a level of a subtree that holds it."""
        start = index * self.hash.n % len(level)
        return level[start : start + self.hash.n]

    def siblings(self, levels: list[bytes], index: int) -> bytes:
        """The authentication path through `levels`, from node `index` of the lowest."""
        return b"".join(self.node(level, index >> up ^ 1) for up, level in enumerate(levels[:-1]))

    def sign(self, leaf: int, digest: bytes) -> bytes:
        """The one-time signature of a digest."""
        assert self.ots is not None
        return _kernels.sign(self._argument, leaf, bytes(self.ots.digits(digest)))

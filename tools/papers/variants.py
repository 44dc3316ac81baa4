"""The designs and hashes of Campos, Kohlstadt, Reith and Stöttinger's "LMS vs XMSS".

The signers are here, and the verifiers are in variants.c. XMSS_ROBUST is RFC 8391's XMSS.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from enum import IntEnum
from itertools import count
from pathlib import Path

from hbs_sign.schemes.winternitz import Winternitz
from tools.m4.build import build
from tools.m4.machine import Machine
from tools.papers.wots import L_TREE, PRF, Robust

HERE = Path(__file__).parent
HEIGHT = 10
LEAF = 357


class Design(IntEnum):
    XMSS_ROBUST = 0
    XMSS_SIMPLE = 1
    XMSS_SIMPLE_PRE = 2
    LMS_W16 = 3
    LMS_W256 = 4


class Function(IntEnum):
    SHA256 = 0
    SHAKE256 = 1
    KECCAK_22 = 2
    KECCAK_12 = 3
    GIMLI = 4


class Simple(Robust):
    """No bitmasks (the paper's Construction 1), and one hash in place of the L-tree."""

    def tweaked(self, place: tuple[int, int, int, int], *values: bytes) -> bytes:
        return self.hash(self.seed + self.address(*place) + b"".join(values))

    def compress(self, leaf: int, nodes: list[bytes]) -> bytes:
        return self.tweaked((L_TREE, leaf, 0, 0), *nodes)


class SimplePre(Simple):
    """Each hash starts with the PRF's 64 constant bytes, after which the verifier stores the state.

    The paper stores that state for the PRF, which a verifier without bitmasks never calls.
    """

    def tweaked(self, place: tuple[int, int, int, int], *values: bytes) -> bytes:
        return self.keyed(PRF, self.seed, self.address(*place), *values)


class Lms(Robust):
    """RFC 8554, with the seed's first 16 bytes as I."""

    def _hash(self, number: int, kind: int, *data: bytes) -> bytes:
        return self.hash(struct.pack(">16sIH", self.seed, number, kind) + b"".join(data))

    def digest(self, randomizer: bytes, root: bytes, index: int, message: bytes) -> bytes:
        return self._hash(index, 0x8181, randomizer, message)

    def step(self, leaf: int, chain: int, position: int, value: bytes) -> bytes:
        return self._hash(leaf, chain, bytes([position]), value)

    def compress(self, leaf: int, nodes: list[bytes]) -> bytes:
        return self._hash(2**HEIGHT + leaf, 0x8282, self._hash(leaf, 0x8080, *nodes))

    def parent(self, height: int, index: int, left: bytes, right: bytes) -> bytes:
        return self._hash(2 ** (HEIGHT - height - 1) + index, 0x8383, left, right)


def elf() -> Path:
    """Built with -O3, as in the paper."""
    sources = [HERE / "variants.c", HERE / "sponges.c"]
    return build(["variant_verify", "variant_hash", "keccak_800"], flags=["-O3"], sources=sources)


def emulated_hash(machine: Machine, design: Design, function: Function) -> Callable[[bytes], bytes]:
    def hash(data: bytes) -> bytes:
        digest = bytearray(32)
        machine.call("variant_hash", design, function, data, len(data), digest)
        return bytes(digest)

    return hash


def sample(design: Design, hash: Callable[[bytes], bytes]) -> tuple[bytes, bytes, bytes]:
    """A key, a message and its signature, with as near to the mean number of steps as can be.

    Only one leaf of the tree is real, which a verifier cannot tell.
    """
    ots = Winternitz(32, 8 if design is Design.LMS_W256 else 4)
    secret, seed, randomizer, *path = (hash(bytes([part])) for part in range(3 + HEIGHT))
    scheme = (Robust, Simple, SimplePre, Lms, Lms)[design](hash, ots, seed)
    root = scheme.climb(LEAF, scheme.leaf(secret, LEAF), path)
    possible = map(ots.steps_at, range(ots.max_checksum + 1))
    mean = ots.mean_steps
    typical = min(possible, key=lambda steps: abs(steps - mean))
    for number in count():
        message = number.to_bytes(32, "big")
        digest = scheme.digest(randomizer, root, LEAF, message)
        if ots.steps(digest) == typical:
            break
    signature = LEAF.to_bytes(4, "big") + randomizer + scheme.sign(secret, LEAF, digest)
    return root + seed, message, signature + b"".join(path)

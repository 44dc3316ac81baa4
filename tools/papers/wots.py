"""WOTS+ and the trees of RFC 8391, in plain Python and over any hash function."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace

from hbs_sign.schemes.winternitz import Winternitz

F, H, H_MSG, PRF, PRF_KEYGEN = range(5)
OTS, L_TREE, HASH_TREE = range(3)


@dataclass(frozen=True)
class Robust:
    """The hashes of one tree, which `layer` and `tree` tell from all others."""

    hash: Callable[[bytes], bytes]
    ots: Winternitz
    seed: bytes
    layer: int = 0
    tree: int = 0

    def at(self, layer: int, tree: int) -> Robust:
        return replace(self, layer=layer, tree=tree)

    def keyed(self, domain: int, *parts: bytes) -> bytes:
        return self.hash(domain.to_bytes(self.ots.n, "big") + b"".join(parts))

    def address(self, kind: int, leaf: int, step: int, index: int, part: int = 0) -> bytes:
        return struct.pack(">IQ5I", self.layer, self.tree, kind, leaf, step, index, part)

    def tweaked(self, place: tuple[int, int, int, int], *values: bytes) -> bytes:
        parts = range(len(values) + 1)
        key, *masks = (self.keyed(PRF, self.seed, self.address(*place, part)) for part in parts)
        masked = bytes(a ^ b for a, b in zip(b"".join(values), b"".join(masks), strict=True))
        return self.keyed(F if len(values) == 1 else H, key, masked)

    def digest(self, randomizer: bytes, root: bytes, index: int, message: bytes) -> bytes:
        return self.keyed(H_MSG, randomizer, root, index.to_bytes(self.ots.n, "big"), message)

    def step(self, leaf: int, chain: int, position: int, value: bytes) -> bytes:
        return self.tweaked((OTS, leaf, chain, position), value)

    def compress(self, leaf: int, nodes: list[bytes]) -> bytes:
        height = 0
        while len(nodes) > 1:
            pairs = [nodes[at : at + 2] for at in range(0, len(nodes), 2)]
            nodes = [
                self.tweaked((L_TREE, leaf, height, index), *pair) if pair[1:] else pair[0]
                for index, pair in enumerate(pairs)
            ]
            height += 1
        return nodes[0]

    def parent(self, height: int, index: int, left: bytes, right: bytes) -> bytes:
        """`height` is that of the children, and `index` that of their parent."""
        return self.tweaked((HASH_TREE, 0, height, index), left, right)

    def climb(self, leaf: int, node: bytes, path: list[bytes]) -> bytes:
        for height, sibling in enumerate(path):
            pair = (sibling, node) if leaf >> height & 1 else (node, sibling)
            node = self.parent(height, leaf >> (height + 1), *pair)
        return node

    def leaf(self, secret: bytes, leaf: int) -> bytes:
        walks = [range(self.ots.chain_steps)] * self.ots.chains
        return self.compress(leaf, self._walk(leaf, self._secrets(secret, leaf), walks))

    def sign(self, secret: bytes, leaf: int, digest: bytes) -> bytes:
        walks = [range(digit) for digit in self.ots.digits(digest)]
        return b"".join(self._walk(leaf, self._secrets(secret, leaf), walks))

    def recover(self, leaf: int, digest: bytes, signature: bytes) -> bytes:
        """The leaf that a one-time signature leads to."""
        walks = [range(digit, self.ots.chain_steps) for digit in self.ots.digits(digest)]
        return self.compress(leaf, self._walk(leaf, self.split(signature), walks))

    def split(self, values: bytes) -> list[bytes]:
        return [values[at : at + self.ots.n] for at in range(0, len(values), self.ots.n)]

    def _secrets(self, secret: bytes, leaf: int) -> list[bytes]:
        addresses = (self.address(OTS, leaf, chain, 0) for chain in range(self.ots.chains))
        return [self.keyed(PRF_KEYGEN, secret, self.seed, address) for address in addresses]

    def _walk(self, leaf: int, values: list[bytes], walks: list[range]) -> list[bytes]:
        ends = []
        for chain, (value, positions) in enumerate(zip(values, walks, strict=True)):
            for position in positions:
                value = self.step(leaf, chain, position, value)
            ends.append(value)
        return ends

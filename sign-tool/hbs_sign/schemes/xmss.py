"""XMSS and XMSS^MT signatures (RFC 8391), with keys derived as in SP 800-208.

The secret is SK_SEED, SK_PRF and PUB_SEED, n bytes each.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import ClassVar

from .hashes import Hash
from .hypertree import Hypertree, Layer
from .keytype import MESSAGE_SIZE, KeyType, Level, StatefulType
from .native import Tree, TreeKind
from .winternitz import Winternitz

# In the order of the standard's type codes.
_HASHES = (
    ("sha2", Hash("sha256", 32)),
    ("sha2", Hash("sha512", 64)),
    ("shake", Hash("shake_128", 32)),
    ("shake", Hash("shake_256", 64)),
    ("sha2", Hash("sha256", 24)),
    ("shake256", Hash("shake_256", 32)),
    ("shake256", Hash("shake_256", 24)),
)
_H_MSG = 2
_PRF = 3


@dataclass(frozen=True, repr=False)
class XmssType(StatefulType):
    """One tree. The methods are written for any depth, so that XMSS^MT shares them."""

    family = "xmss"
    scheme = 0x48A2
    name_forms = (
        "xmss-sha2-{10,16,20}-{192,256,512}, xmss-shake-H-{256,512}, xmss-shake256-H-{192,256}"
    )
    tree_kind = TreeKind.XMSS
    #: The total height and the layers of each set, in the order of the type codes.
    shapes: ClassVar[tuple[tuple[int, int], ...]] = ((10, 1), (16, 1), (20, 1))
    #: RFC 9802's OID; its draft's, which Botan and Bouncy Castle wrote; Botan's before 2.13.
    known_oids: ClassVar[tuple[str, ...]] = (
        "1.3.6.1.5.5.7.6.34",
        "0.4.0.127.0.15.1.1.13.0",
        "1.3.6.1.4.1.25258.1.8",
    )

    code: int

    @classmethod
    @cache
    def standard(cls) -> dict[str, KeyType]:
        types: dict[str, KeyType] = {}
        for (hash_name, hash), (height, depth) in product(_HASHES, cls.shapes):
            shape = f"{height}-{depth}" if depth > 1 else f"{height}"
            name = f"{cls.family}-{hash_name}-{shape}-{8 * hash.n}"
            levels = (Level(height // depth, Winternitz(hash.n, 4)),) * depth
            types[name] = cls(name, hash, levels, depth, code=len(types) + 1)
        return types

    @classmethod
    def oids(cls) -> dict[str, str]:
        return dict.fromkeys(cls.known_oids, cls.family)

    @property
    def oid(self) -> str:
        return self.known_oids[0]

    @property
    def public_key_header(self) -> bytes:
        return self.code.to_bytes(4, "big")

    @property
    def public_key_size(self) -> int:
        return 4 + 2 * self.n

    @property
    def index_size(self) -> int:
        """The size of the index that starts a signature."""
        return 4

    @property
    def signature_size(self) -> int:
        return self.index_size + self.n + self.layers_size

    @property
    def secret_size(self) -> int:
        return 3 * self.n

    def hypertree(self, secret: bytes, prefix: bytes = b"") -> Hypertree:
        return Xmss(self, secret)

    def root(self, raw: bytes) -> bytes:
        return raw[4 : 4 + self.n]

    def leaf(self, raw: bytes, signature: bytes) -> int:
        self.check_size(signature)
        return self.checked_leaf(signature[: self.index_size])

    def message_prefix(self, raw: bytes, signature: bytes) -> bytes:
        randomizer = signature[self.index_size :][: self.n]
        return _prefix(self.root(raw), self.leaf(raw, signature), randomizer)

    def upper_signatures(self, raw: bytes, signature: bytes) -> list[bytes]:
        self.check_size(signature)
        size, layer_size = self.ots.signature_size, self.layers_size // self.depth
        return [signature[-up * layer_size :][:size] for up in range(1, self.depth)]

    @property
    def sha256_path(self) -> str:
        return f"xmss-{8 * self.n}"

    def verification_blocks(self, steps: float) -> dict[str, float]:
        n, blocks = self.n, self.hash.blocks
        keyed = len(_domain(n, 0)) + n
        midstate = keyed // self.hash.block_size
        prf = blocks(keyed + 32) - midstate
        nodes = self.depth * (self.ots.chains - 1) + self.height
        total = (
            midstate
            + blocks(keyed + 2 * n + MESSAGE_SIZE)
            + sum(self.level_steps(steps)) * (2 * prf + blocks(keyed + n))
            + nodes * (3 * prf + blocks(keyed + 2 * n))
        )
        return {self.code_path: total}


@dataclass(frozen=True, repr=False)
class XmssMtType(XmssType):
    family = "xmssmt"
    scheme = 0x48A3
    name_forms = "xmssmt-{sha2,shake,shake256}-{20-2,20-4,40-2,40-4,40-8,60-3,60-6,60-12}-BITS"
    shapes = ((20, 2), (20, 4), (40, 2), (40, 4), (40, 8), (60, 3), (60, 6), (60, 12))
    known_oids = ("1.3.6.1.5.5.7.6.35", "0.4.0.127.0.15.1.1.14.0")

    @property
    def index_size(self) -> int:
        return -(-self.height // 8)


def _domain(n: int, number: int) -> bytes:
    """The prefix that keeps XMSS's functions apart (RFC 8391, 5.1; SP 800-208, 5.2)."""
    return number.to_bytes(4 if n == 24 else n, "big")


def _prefix(root: bytes, leaf: int, randomizer: bytes) -> bytes:
    """What H_msg hashes ahead of the message (RFC 8391, 4.1.9)."""
    n = len(root)
    return _domain(n, _H_MSG) + randomizer + root + leaf.to_bytes(n, "big")


def split_seeds(secret: bytes) -> tuple[bytes, bytes, bytes]:
    """The secret seed, the key of the randomiser and the public seed. SLH-DSA has the same."""
    n = len(secret) // 3
    return secret[:n], secret[n : 2 * n], secret[2 * n :]


def addressed_trees(kind: TreeKind, key_type: KeyType, secret: bytes, leaf: int) -> list[Tree]:
    """The trees above a leaf, top first, where one seed serves all and addresses part them."""
    secret_seed, _, public_seed = split_seeds(secret)
    height, ots = key_type.heights[0], key_type.ots
    places = [(layer, leaf >> (layer + 1) * height) for layer in reversed(range(key_type.depth))]
    return [Tree(kind, key_type.hash, height, ots, secret_seed, public_seed, *at) for at in places]


def sign_upwards(layers: list[Layer], digest: bytes) -> bytes:
    """Each layer's one-time signature and path, bottom first. Each signs the root below it."""
    parts = []
    for layer in reversed(layers):
        parts += [layer.tree.sign(layer.leaf, digest), layer.path]
        digest = layer.root
    return b"".join(parts)


class Xmss(Hypertree):
    _type: XmssType

    def trees(self, leaf: int) -> list[Tree]:
        return addressed_trees(TreeKind.XMSS, self._type, self._secret, leaf)

    def public_key(self, top: Tree, root: bytes) -> bytes:
        return self._type.public_key_header + root + top.public_seed

    def message_prefix(self, leaf: int, layers: list[Layer]) -> bytes:
        return _prefix(layers[0].root, leaf, self._randomizer(leaf))

    def sign(self, leaf: int, layers: list[Layer], digest: bytes) -> bytes:
        index = leaf.to_bytes(self._type.index_size, "big")
        return index + self._randomizer(leaf) + sign_upwards(layers, digest)

    def _randomizer(self, leaf: int) -> bytes:
        key = split_seeds(self._secret)[1]
        return self._type.hash(_domain(self._type.n, _PRF) + key + leaf.to_bytes(32, "big"))

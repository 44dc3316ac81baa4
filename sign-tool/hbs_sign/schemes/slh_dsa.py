"""SLH-DSA signatures (FIPS 205), with the small sets of the draft SP 800-230.

The secret is SK.seed, SK.prf and PK.seed, n bytes each.
"""

from __future__ import annotations

import hashlib
import hmac
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..errors import InputError, KeyFileError
from ..support.message import Message
from ..support.parallel import in_order
from .hashes import Hash
from .hypertree import Layer, split_leaf
from .keytype import MESSAGE_SIZE, KeyType, Level, StatelessType, Work
from .native import Tree, TreeKind
from .tuning import Progress, Signature
from .winternitz import Winternitz, split_digits
from .xmss import addressed_trees, sign_upwards, split_seeds

if TYPE_CHECKING:
    from .cache import Cache
    from .public import PublicKey

#: What pure signing with an empty context puts before the message (algorithm 22).
PURE = b"\0\0"

_FORS_ROOTS = 4
_FORS_PRF = 6

_SHAPES = {  # FIPS 205, table 2: n, d, h', a, k, lg w
    "128s": (16, 7, 9, 12, 14, 4),
    "128f": (16, 22, 3, 6, 33, 4),
    "192s": (24, 7, 9, 14, 17, 4),
    "192f": (24, 22, 3, 8, 33, 4),
    "256s": (32, 8, 8, 14, 22, 4),
    "256f": (32, 17, 4, 9, 35, 4),
}
_OID_PREFIX = "2.16.840.1.101.3.4.3"  # RFC 9909
_FIRST_ARC = 20

_DRAFT_SHAPES = {  # SP 800-230, draft of April 2026: n, d, h', a, k, lg w
    "128-24": (16, 1, 22, 24, 6, 2),
    "192-24": (24, 1, 21, 25, 9, 3),
    "256-24": (32, 1, 21, 25, 12, 2),
}
_DRAFT_SIGNATURES = 1 << 24
#: NIST has assigned no OIDs. This is our own, a UUID, which needs no registry (ITU-T X.667).
_DRAFT_OID_PREFIX = "2.25.122877221468188593897887020312290157810"
_FIRST_DRAFT_ARC = 128


@dataclass(frozen=True, repr=False)
class SlhDsaType(StatelessType):
    family = "slh-dsa"
    scheme = 0x48A4
    name_forms = "slh-dsa-{sha2,shake}-{128,192,256}{s,f}, or with -24 for a draft set"

    #: The last arc of the set's OID.
    arc: int
    fors_height: int
    fors_trees: int

    @classmethod
    @cache
    def standard(cls) -> dict[str, KeyType]:
        return cls._sets(_SHAPES, _FIRST_ARC)

    @classmethod
    @cache
    def drafts(cls) -> dict[str, KeyType]:
        return cls._sets(_DRAFT_SHAPES, _FIRST_DRAFT_ARC)

    @classmethod
    def _sets(cls, shapes: Mapping[str, tuple[int, ...]], first_arc: int) -> dict[str, KeyType]:
        types: dict[str, KeyType] = {}
        for hash_name, function in (("sha2", "sha256"), ("shake", "shake_256")):
            for size, (n, depth, height, *fors, bits) in shapes.items():
                name = f"slh-dsa-{hash_name}-{size}"
                levels = (Level(height, Winternitz(n, bits)),) * depth
                arc = first_arc + len(types)
                types[name] = cls(name, Hash(function, n), levels, depth, arc, *fors)
        return types

    @classmethod
    def oids(cls) -> dict[str, str]:
        return {key_type.oid: name for name, key_type in cls.listed().items()}

    @property
    def oid(self) -> str:
        return f"{_DRAFT_OID_PREFIX if self.draft else _OID_PREFIX}.{self.arc}"

    @property
    def signature_limit(self) -> int | None:
        return _DRAFT_SIGNATURES if self.draft else None

    @property
    def public_key_header(self) -> bytes:
        return b""

    @property
    def public_key_size(self) -> int:
        return 2 * self.n

    @property
    def signature_size(self) -> int:
        return self.n + self.fors_trees * (1 + self.fors_height) * self.n + self.layers_size

    @property
    def secret_size(self) -> int:
        return 3 * self.n

    @property
    def parameters(self) -> bytes:
        return bytes([self.arc])

    def public_key(self, secret: bytes, cache: Cache | None, progress: Progress) -> bytes:
        """Algorithm 18."""
        top = addressed_trees(TreeKind.SLH, self, secret, 0)[0]
        return top.public_seed + _open_top(self, top, 0, cache, progress).root

    def split_private(self, private: bytes) -> tuple[bytes, bytes] | None:
        """FIPS 205, figure 15: SK.seed, SK.prf, PK.seed and PK.root."""
        n = self.n
        return (private[: 3 * n], private[2 * n :]) if len(private) == 4 * n else None

    def sign(
        self,
        public: PublicKey,
        secret: bytes,
        message: Message,
        cache: Cache | None,
        progress: Progress,
    ) -> Signature:
        return sign(public, secret, message, progress, cache=cache)

    @property
    def keygen_work(self) -> list[Work]:
        return [Work(TreeKind.SLH, self.ots, 1 << self.heights[0])]

    @property
    def signing_work(self) -> list[Work]:
        fors = Work(TreeKind.FORS, None, self.fors_trees << self.fors_height)
        if self.depth == 1:
            from .cached_tree import stored_height  # late, as in _open_top()

            return [Work(TreeKind.SLH, self.ots, 1 << stored_height(self.height)), fors]
        return [*self.keygen_work * self.depth, fors]

    @property
    def sha256_path(self) -> str:
        return "slh-dsa"

    def verification_blocks(self, steps: float) -> dict[str, float]:
        """F and H always take one block. Above 128 bits, SHA-512 does all of SHA-2's work but F."""
        n = self.n
        wide = self.hash if self.hash.is_shake else Hash(_wide_function(self.hash), n)
        label = n + 32 if wide.is_shake else 22  # SHA-2: the seed in a midstate, short addresses
        chains = sum(self.level_steps(steps)) + self.fors_trees
        rest = (
            wide.blocks(3 * n + MESSAGE_SIZE)
            + self.fors_trees * self.fors_height
            + wide.blocks(label + self.fors_trees * n)
            + self.depth * wide.blocks(label + self.ots.signature_size)
            + self.height
        )
        if wide == self.hash:
            return {self.code_path: chains + rest}
        return {self.code_path: chains, "sha512": rest}


def sign(
    public: PublicKey,
    secret: bytes,
    message: Message,
    progress: Progress,
    framing: bytes = PURE,
    randomness: bytes | None = None,
    cache: Cache | None = None,
) -> Signature:
    """Algorithm 19 on `framing` and the message. Without `randomness` it is deterministic."""
    key_type = public.type
    assert isinstance(key_type, SlhDsaType)
    randomizer, digest, message_digest = _hash_message(public, secret, message, framing, randomness)
    fors_leaves, leaf = split_digest(key_type, digest)

    trees = addressed_trees(TreeKind.SLH, key_type, secret, leaf)
    leaves = split_leaf(key_type, leaf)
    fors = replace(
        trees[-1], kind=TreeKind.FORS, height=key_type.fors_height, ots=None, key_pair=leaves[-1]
    )
    top = _open_top(key_type, trees[0], leaves[0], cache, progress)
    if fors.public_seed + top.root != public.raw:
        raise KeyFileError("the secret does not belong to the public key")
    wanted = [*zip(trees[1:], leaves[1:], strict=True), *((fors, index) for index in fors_leaves)]
    opened = [top, *_open_all(wanted, progress)]
    data = assemble(randomizer, opened[len(trees) :], opened[: len(trees)])
    return Signature(data, message_digest=message_digest)


def assemble(randomizer: bytes, fors_layers: list[Layer], layers: list[Layer]) -> bytes:
    """A signature, from the leaves that the digest chose."""
    fors = fors_layers[0].tree
    revealed = b"".join(
        _fors_hash(fors, _FORS_PRF, layer.leaf, fors.secret_seed) + layer.path
        for layer in fors_layers
    )
    return randomizer + revealed + sign_upwards(layers, fors_key(fors_layers))


def fors_key(layers: list[Layer]) -> bytes:
    return _fors_hash(layers[0].tree, _FORS_ROOTS, 0, b"".join(layer.root for layer in layers))


def _open_top(
    key_type: SlhDsaType, top: Tree, leaf: int, cache: Cache | None, progress: Progress
) -> Layer:
    """Only a key of one tall tree is worth a cache."""
    from .cached_tree import CachedTree  # late, so that verifying loads no signer's code

    root, path = CachedTree(top, cache if key_type.depth == 1 else None, 0).open(leaf, progress)
    return Layer(top, leaf, root, path)


def _open_all(wanted: list[tuple[Tree, int]], progress: Progress) -> Iterator[Layer]:
    """The root and path of each leaf. FORS numbers its leaves on from one tree to the next.

    A tall tree is computed in parts, which keeps every core busy and the memory small.
    """

    def parts(tree: Tree, leaf: int) -> range:
        above = tree.height - tree.job_height
        return range(leaf >> tree.height << above, (leaf >> tree.height) + 1 << above)

    def compute(job: tuple[Tree, int, int]) -> tuple[bytes, bytes]:
        """The part's root, and its share of the path if it holds the leaf."""
        tree, leaf, part = job
        levels = tree.subtree(tree.job_height, part)
        return levels[-1], tree.siblings(levels, leaf) if part == leaf >> tree.job_height else b""

    jobs = [(tree, leaf, part) for tree, leaf in wanted for part in parts(tree, leaf)]
    with closing(in_order(compute, jobs)) as results:
        numbered = enumerate(results, 1)
        for tree, leaf in wanted:
            roots = path = b""
            for done, (root, share) in islice(numbered, len(parts(tree, leaf))):
                roots, path = roots + root, path + share
                progress("Signing", done, len(jobs))
            levels = tree.climb(roots, tree.job_height, parts(tree, leaf).start)
            yield Layer(
                tree, leaf, levels[-1], path + tree.siblings(levels, leaf >> tree.job_height)
            )


def _wide_function(hash: Hash) -> str:
    """The SHA-2 function for inputs longer than one value (section 11.2)."""
    return "sha512" if hash.n > 16 else "sha256"


def _fors_hash(fors: Tree, address_type: int, index: int, data: bytes) -> bytes:
    """PRF or T_k, at an address of the FORS key."""
    hash, seed = fors.hash, fors.public_seed
    words = fors.key_pair.to_bytes(4, "big") + index.to_bytes(8, "big")
    if hash.is_shake:
        address = fors.index.to_bytes(16, "big") + address_type.to_bytes(4, "big")
    else:
        address = fors.index.to_bytes(9, "big") + bytes([address_type])
        if len(data) > hash.n:
            hash = Hash(_wide_function(hash), hash.n)
        seed = seed.ljust(hash.block_size, b"\0")
    return hash(seed + address + words + data)


def _digest_sizes(key_type: SlhDsaType) -> list[int]:
    """The bits of the digest that choose the FORS leaves, the bottom tree, and its leaf."""
    bottom = key_type.heights[-1]
    return [key_type.fors_trees * key_type.fors_height, key_type.height - bottom, bottom]


def split_digest(key_type: SlhDsaType, digest: bytes) -> tuple[list[int], int]:
    """The FORS leaves, and the hypertree's leaf."""
    sizes = _digest_sizes(key_type)
    numbers = []
    for bits in sizes:
        size = -(-bits // 8)
        numbers.append(int.from_bytes(digest[:size], "big"))
        digest = digest[size:]
    height = key_type.fors_height
    digits = split_digits(numbers[0] >> -sizes[0] % 8, height, key_type.fors_trees)
    tree, leaf = numbers[1] % (1 << sizes[1]), numbers[2] % (1 << sizes[2])
    return [i << height | digit for i, digit in enumerate(digits)], tree << sizes[2] | leaf


def _hash_message(
    public: PublicKey, secret: bytes, message: Message, framing: bytes, randomness: bytes | None
) -> tuple[bytes, bytes, bytes]:
    """PRF_msg, H_msg and the plain SHA-256. The standard needs two passes over the message."""
    hash = public.type.hash
    function = _wide_function(hash)
    _, key, seed = split_seeds(secret)

    start = (randomness or seed) + framing
    state = hash.start(key + start) if hash.is_shake else hmac.new(key, start, function)
    message_digest = _absorb(state, message)
    randomizer = hash.finish(state)

    state = start_digest(public, randomizer, framing)
    if _absorb(state, message) != message_digest:
        raise InputError("the message changed while it was being signed")
    return randomizer, finish_digest(public, randomizer, state), message_digest


def start_digest(public: PublicKey, randomizer: bytes, framing: bytes) -> Any:
    """H_msg, as a hashlib object that is ready for the message."""
    hash = public.type.hash
    function = hash.function if hash.is_shake else _wide_function(hash)
    return hashlib.new(function, randomizer + public.raw + framing)


def finish_digest(public: PublicKey, randomizer: bytes, state: Any) -> bytes:
    assert isinstance(public.type, SlhDsaType)
    size = sum(-(-bits // 8) for bits in _digest_sizes(public.type))
    if public.type.hash.is_shake:
        return bytes(state.digest(size))
    mgf1_seed = randomizer + public.raw[: public.type.n] + state.digest()
    blocks = (hashlib.new(state.name, mgf1_seed + i.to_bytes(4, "big")).digest() for i in range(2))
    return b"".join(blocks)[:size]


def _absorb(state: Any, message: Message) -> bytes:
    plain = hashlib.sha256()
    for chunk in message.chunks():
        plain.update(chunk)
        state.update(chunk)
    return plain.digest()

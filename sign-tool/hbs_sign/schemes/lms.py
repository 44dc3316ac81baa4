"""LMS and HSS signatures (RFC 8554, RFC 9858).

A tree's secret is its SEED followed by its I. All else comes from RFC 8554's appendix A, with the
three extra derivations of cisco/hash-sigs. Stored keys depend on them: they can never change.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

from ..errors import KeyFileError, UsageError, VerificationError
from .hashes import Hash
from .hypertree import Hypertree, Layer, split_leaf
from .keytype import MESSAGE_SIZE, KeyType, Level, StatefulType
from .native import Tree, TreeKind
from .winternitz import Winternitz

# Each table is in the order of the standard's type codes.
_HASHES = {
    "sha256": Hash("sha256", 32),
    "sha256-192": Hash("sha256", 24),
    "shake256": Hash("shake_256", 32),
    "shake256-192": Hash("shake_256", 24),
}
_HEIGHTS = (5, 10, 15, 20, 25)
_WIDTHS = (1, 2, 4, 8)
_FIRST_CODE = 5
_IDENTIFIER_SIZE = 16
_MAX_LEVELS = 8
_OID = "1.2.840.113549.1.9.16.3.17"  # RFC 9708
#: I, a 32-bit number and a 16-bit one start every hash.
_LABEL_SIZE = 22

_STANDARD_PAIR = re.compile(
    r"lms-(sha256|shake)-m(24|32)-h(\d+)[-,+: ]+lmots-\1-n\2-w(\d+)(?:[,+ ]+(?=lms)|$)"
)
_HSS_NAME = re.compile(r"hss-((?:sha|shake)256(?:-192)?)-([^?]+?)((?:\+\?)*)")

_RANDOMIZER = 0xFFFD
_LOWER_SEED = 0xFFFE
_LOWER_IDENTIFIER = 0xFFFF


@dataclass(frozen=True, repr=False)
class LmsType(StatefulType):
    """One tree, with no framing. The methods are written for any depth, so that HSS shares them."""

    family = "lms"
    scheme = 0x0026
    name_forms = "lms-{sha256,shake256}[-192]-h{5,10,15,20,25}-w{1,2,4,8}"
    tree_kind = TreeKind.LMS
    # Elsewhere LMS is HSS with one level, and so with no lower keys in a signature.
    key_frame = (1).to_bytes(4, "big")
    signature_frame = (0).to_bytes(4, "big")

    @classmethod
    def of(cls, hash: Hash, levels: tuple[Level, ...], depth: int) -> LmsType:
        """The type of whose `depth` levels the top `levels` are known."""
        hash_name = next(name for name, candidate in _HASHES.items() if candidate == hash)
        shapes = [f"h{level.height}-w{level.ots.bits}" for level in levels]
        shapes += ["?"] * (depth - len(levels))
        return cls(f"{cls.family}-{hash_name}-{'+'.join(shapes)}", hash, levels, depth)

    @classmethod
    def standard(cls) -> dict[str, KeyType]:
        return dict(_trees())

    @classmethod
    def parse(cls, name: str) -> KeyType | None:
        return _trees().get(_respell(name))

    @classmethod
    def of_key(cls, raw: bytes) -> list[KeyType]:
        return [tree] if (tree := _tree_of_key(raw)) else []

    @classmethod
    def of_signature(cls, signature: bytes) -> list[KeyType]:
        return [tree for tree in _trees_at(signature) if tree.signature_size == len(signature)]

    @property
    def oid(self) -> str:
        return _OID

    @property
    def codes(self) -> tuple[int, int]:
        """The LMS and the LM-OTS type code of the top level."""
        return _level_codes(self.hash, self.known_levels[0])

    @property
    def public_key_header(self) -> bytes:
        return _words(*self.codes)

    @property
    def public_key_size(self) -> int:
        return len(self.public_key_header) + _IDENTIFIER_SIZE + self.n

    @property
    def signature_size(self) -> int:
        lower_keys = (self.depth - 1) * _tree_key_size(self.n)
        return len(self.lower_count) + lower_keys + self.depth * (12 + self.n) + self.layers_size

    @property
    def secret_size(self) -> int:
        return self.n + _IDENTIFIER_SIZE

    @property
    def lower_count(self) -> bytes:
        """The number of lower keys, with which an HSS signature starts."""
        return b""

    def hypertree(self, secret: bytes, prefix: bytes = b"") -> Hypertree:
        return Lms(self, secret, prefix)

    def completed(self, raw: bytes, signature: bytes) -> KeyType:
        if self.complete:
            return self
        levels = tuple(tree.levels[0] for tree, _, _ in self._split(raw, signature))
        return self.of(self.hash, levels, self.depth)

    def leaf(self, raw: bytes, signature: bytes) -> int:
        leaf = 0
        for tree, _, part in self._split(raw, signature):
            leaf = leaf << tree.height | tree.checked_leaf(part[:4])
        return leaf

    def message_prefix(self, raw: bytes, signature: bytes) -> bytes:
        tree, key, part = self._split(raw, signature)[-1]
        return _prefix(key[8:][:_IDENTIFIER_SIZE], tree.checked_leaf(part[:4]), part[8:][: self.n])

    def upper_signatures(self, raw: bytes, signature: bytes) -> list[bytes]:
        upper = self._split(raw, signature)[:-1]
        return [part[8:][: self.n + tree.ots.signature_size] for tree, _, part in upper]

    def _split(self, raw: bytes, signature: bytes) -> list[tuple[LmsType, bytes, bytes]]:
        """The LMS type, key and signature of each level, top first (RFC 8554, 6.2)."""
        if self.complete:
            self.check_size(signature)
        key_size = _tree_key_size(self.n)
        key, rest, parts = raw[-key_size:], signature[len(self.lower_count) :], []
        for depth in range(self.depth):
            tree, known = _tree_of_key(key), self.known_levels[depth : depth + 1]
            if tree is None or tree.hash != self.hash or known not in ((), tree.levels):
                raise VerificationError(
                    f"the signature holds a lower key that does not suit {self}"
                )
            if depth == self.depth - 1:
                tree.check_size(rest)
            size = tree.signature_size
            parts.append((tree, key, rest[:size]))
            key, rest = rest[size : size + key_size], rest[size + key_size :]
        return parts

    @property
    def sha256_path(self) -> str:
        return f"lms-{8 * self.n}"

    def verification_blocks(self, steps: float) -> dict[str, float]:
        n, blocks = self.n, self.hash.blocks
        messages = [_tree_key_size(n)] * (self.depth - 1) + [MESSAGE_SIZE]
        levels = zip(self.levels, self.level_steps(steps), messages, strict=True)
        total = sum(
            blocks(_LABEL_SIZE + n + message)
            + level_steps * blocks(_LABEL_SIZE + 1 + n)
            + blocks(_LABEL_SIZE + level.ots.signature_size)
            + blocks(_LABEL_SIZE + n)
            + level.height * blocks(_LABEL_SIZE + 2 * n)
            for level, level_steps, message in levels
        )
        return {self.code_path: total}


@dataclass(frozen=True, repr=False)
class HssType(LmsType):
    """Any stack of LMS levels with one hash function."""

    family = "hss"
    scheme = 0x48A1
    name_forms = "hss-sha256-h10-w4+h5-w8, with the hashes, heights and widths of LMS"
    key_frame = signature_frame = b""
    named_by_key = False

    @classmethod
    def standard(cls) -> dict[str, KeyType]:
        return {}

    @classmethod
    def parse(cls, name: str) -> KeyType | None:
        match = _HSS_NAME.fullmatch(_respell(name))
        if match is None:
            return None
        hash_name, shapes, unknown = match.groups()
        try:
            trees = [_trees()[f"lms-{hash_name}-{shape}"] for shape in shapes.split("+")]
        except KeyError:
            return None
        depth = len(trees) + unknown.count("?")
        if depth > _MAX_LEVELS:
            raise UsageError(f"HSS has at most {_MAX_LEVELS} levels, not {depth}")
        if len({tree.hash for tree in trees}) > 1:
            return None
        return cls.of(trees[0].hash, tuple(tree.levels[0] for tree in trees), depth)

    @classmethod
    def worth_planning(cls) -> Iterator[KeyType]:
        """Every pair of levels of one width, and the deeper stacks of equal levels."""
        pairs = [(top, bottom) for top, bottom in product(_HEIGHTS, repeat=2) if top >= bottom]
        deeper = [(height,) * depth for height in _HEIGHTS for depth in range(3, _MAX_LEVELS + 1)]
        for hash, bits, heights in product(_HASHES.values(), _WIDTHS, [*pairs, *deeper]):
            levels = tuple(Level(height, Winternitz(hash.n, bits)) for height in heights)
            yield cls.of(hash, levels, len(levels))

    @classmethod
    def of_key(cls, raw: bytes) -> list[KeyType]:
        depth, top = int.from_bytes(raw[:4], "big"), _tree_of_key(raw[4:])
        return [cls.of(top.hash, top.levels, depth)] if top and 1 <= depth <= _MAX_LEVELS else []

    @classmethod
    def of_signature(cls, signature: bytes) -> list[KeyType]:
        depth, types = int.from_bytes(signature[:4], "big") + 1, []
        for top in _trees_at(signature[4:]) if depth <= _MAX_LEVELS else []:
            bare = cls.of(top.hash, top.levels, depth)
            raw = bare.public_key_header.ljust(bare.public_key_size, b"\0")
            with contextlib.suppress(VerificationError):
                bare.leaf(raw, signature)
                types.append(bare.completed(raw, signature))
        return types

    @classmethod
    def oids(cls) -> dict[str, str]:
        return {_OID: cls.family}

    @property
    def simplest(self) -> KeyType:
        return LmsType.of(self.hash, self.levels, 1) if self.depth == 1 else self

    @property
    def public_key_header(self) -> bytes:
        return _words(self.depth, *self.codes)

    @property
    def lower_count(self) -> bytes:
        return _words(self.depth - 1)

    @property
    def parameters(self) -> bytes | None:
        if self.depth == 1 or not self.complete:
            return None
        return b"".join(bytes(_level_codes(self.hash, level)) for level in self.levels[1:])

    def with_parameters(self, parameters: bytes) -> KeyType:
        trees = (tree for tree in LmsType.standard().values() if tree.hash == self.hash)
        known = {bytes(_level_codes(self.hash, tree.levels[0])): tree.levels[0] for tree in trees}
        codes = [parameters[2 * place : 2 * place + 2] for place in range(self.depth - 1)]
        if not all(pair in known for pair in codes):
            return self
        return self.of(self.hash, (self.known_levels[0], *(known[c] for c in codes)), self.depth)


class Lms(Hypertree):
    """A whole key or, given the signature that vouches for its top tree, an HSS channel."""

    def __init__(self, key_type: LmsType, secret: bytes, prefix: bytes = b"") -> None:
        super().__init__(key_type, secret)
        self._lower_count = key_type.lower_count
        self._prefix = prefix
        if prefix:
            top = LmsType.of(key_type.hash, key_type.levels[:1], 1)
            top_leaf = int.from_bytes(prefix[:4], "big")
            if len(prefix) != top.signature_size + top.public_key_size or top_leaf >> top.height:
                raise KeyFileError(f"the channel's prefix does not suit {key_type}")
            self.leaves = channel_leaves(key_type, top_leaf)

    def trees(self, leaf: int) -> list[Tree]:
        trees, secret, n = [], self._secret, self._type.n
        levels = list(zip(self._type.levels, split_leaf(self._type, leaf), strict=True))
        for level, within in levels[1 if self._prefix else 0 :]:
            tree = Tree(
                TreeKind.LMS, self._type.hash, level.height, level.ots, secret[:n], secret[n:]
            )
            trees.append(tree)
            secret = lower_secret(tree, within)
        return trees

    def public_key(self, top: Tree, root: bytes) -> bytes:
        """For a channel, the LMS key with which its prefix ends."""
        if self._prefix:
            return _lms_public_key(top, root)
        return self._type.public_key_header + top.public_seed + root

    def trusted_key(self, raw: bytes) -> bytes:
        return self._prefix[-_tree_key_size(self._type.n) :] or raw

    def message_prefix(self, leaf: int, layers: list[Layer]) -> bytes:
        return _message_prefix(layers[-1])

    def sign(self, leaf: int, layers: list[Layer], digest: bytes) -> bytes:
        upper = b"".join(certify(above, below) for above, below in pairwise(layers))
        return self._lower_count + self._prefix + upper + _lms_signature(layers[-1], digest)


def channel_leaves(key_type: KeyType, top_leaf: int) -> range:
    """The leaves, numbered over the whole key, that hang from one leaf of the top tree."""
    if not isinstance(key_type, HssType) or key_type.depth < 2:
        raise UsageError(f"only an HSS key of two or more levels has channels, not {key_type}")
    top_height = key_type.heights[0]
    if not 0 <= top_leaf < 1 << top_height:
        raise UsageError(f"{key_type} has {1 << top_height} channels, and none is {top_leaf}")
    below = key_type.height - top_height
    return range(top_leaf << below, (top_leaf + 1) << below)


def lower_secret(tree: Tree, leaf: int) -> bytes:
    """The secret of the tree below a leaf. It reveals nothing about `tree` or its other leaves."""
    identifier = _derive(tree, leaf, _LOWER_IDENTIFIER)[:_IDENTIFIER_SIZE]
    return _derive(tree, leaf, _LOWER_SEED) + identifier


def certify(above: Layer, below: Layer) -> bytes:
    """A leaf's signature of the public key below it, followed by that key."""
    key = _lms_public_key(below.tree, below.root)
    return _lms_signature(above, above.tree.hash(_message_prefix(above) + key)) + key


@cache
def _trees() -> dict[str, LmsType]:
    types = (
        LmsType.of(hash, (Level(height, Winternitz(hash.n, bits)),), 1)
        for hash, height, bits in product(_HASHES.values(), _HEIGHTS, _WIDTHS)
    )
    return {tree.name: tree for tree in types}


@cache
def _trees_by_header() -> dict[bytes, LmsType]:
    return {tree.public_key_header: tree for tree in _trees().values()}


def _tree_of_key(raw: bytes) -> LmsType | None:
    tree = _trees_by_header().get(raw[:8])
    return tree if tree and tree.fits(raw) else None


def _trees_at(signature: bytes) -> list[LmsType]:
    """The types whose two codes stand where an LMS signature that starts here has them."""
    return [
        tree
        for header, tree in _trees_by_header().items()
        if signature[8 + tree.n + tree.ots.signature_size :][:4] + signature[4:8] == header
    ]


def _respell(name: str) -> str:
    """Turn the standard's LMS and LM-OTS pairs, one for each level, into our spelling."""
    pairs = name.removeprefix("hss-")
    levels = _STANDARD_PAIR.findall(pairs)
    if _STANDARD_PAIR.sub("", pairs) or len({level[:2] for level in levels}) != 1:
        return name
    function, n = levels[0][:2]
    hash_name = ("shake256" if function == "shake" else "sha256") + ("-192" if n == "24" else "")
    family = "hss" if len(levels) > 1 or pairs != name else "lms"
    return f"{family}-{hash_name}-" + "+".join(f"h{h}-w{w}" for _, _, h, w in levels)


def _level_codes(hash: Hash, level: Level) -> tuple[int, int]:
    group = list(_HASHES.values()).index(hash)
    return (
        _FIRST_CODE + group * len(_HEIGHTS) + _HEIGHTS.index(level.height),
        1 + group * len(_WIDTHS) + _WIDTHS.index(level.ots.bits),
    )


def _tree_key_size(n: int) -> int:
    return 8 + _IDENTIFIER_SIZE + n


def _prefix(identifier: bytes, leaf: int, randomizer: bytes) -> bytes:
    """What LM-OTS hashes ahead of the message (RFC 8554, 4.5)."""
    return identifier + _words(leaf) + b"\x81\x81" + randomizer


def _words(*words: int) -> bytes:
    return b"".join(word.to_bytes(4, "big") for word in words)


def _derive(tree: Tree, leaf: int, purpose: int) -> bytes:
    label = tree.public_seed + _words(leaf) + purpose.to_bytes(2, "big")
    return tree.hash(label + b"\xff" + tree.secret_seed)


def _codes(tree: Tree) -> tuple[int, int]:
    assert tree.ots is not None
    return _level_codes(tree.hash, Level(tree.height, tree.ots))


def _message_prefix(layer: Layer) -> bytes:
    randomizer = _derive(layer.tree, layer.leaf, _RANDOMIZER)
    return _prefix(layer.tree.public_seed, layer.leaf, randomizer)


def _lms_public_key(tree: Tree, root: bytes) -> bytes:
    return _words(*_codes(tree)) + tree.public_seed + root


def _lms_signature(layer: Layer, digest: bytes) -> bytes:
    tree, leaf = layer.tree, layer.leaf
    lms_code, ots_code = _codes(tree)
    one_time = _words(ots_code) + _derive(tree, leaf, _RANDOMIZER) + tree.sign(leaf, digest)
    return _words(leaf) + one_time + _words(lms_code) + layer.path

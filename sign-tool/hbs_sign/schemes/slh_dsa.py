"""SLH-DSA signatures (FIPS 205). The secret is SK.seed, SK.prf and PK.seed, n bytes each."""

from __future__ import annotations

import hashlib
import hmac
from dataclasses import replace
from typing import Any

from ..errors import InputError, KeyFileError
from ..support.message import Message
from .hashes import Hash
from .hypertree import Layer, split_leaf
from .keytype import KeyType
from .native import Tree, TreeKind
from .parallel import in_order
from .public import PublicKey
from .tuning import Progress, Signature
from .winternitz import split_digits
from .xmss import addressed_trees, sign_upwards, split_seeds

#: What pure signing with an empty context puts before the message (algorithm 22).
PURE = b"\0\0"

_FORS_ROOTS = 4
_FORS_PRF = 6


def public_key(key_type: KeyType, secret: bytes) -> bytes:
    """Algorithm 18."""
    top = addressed_trees(TreeKind.SLH, key_type, secret, 0)[0]
    return top.public_seed + _open((top, 0)).root


def sign(
    public: PublicKey,
    secret: bytes,
    message: Message,
    progress: Progress,
    framing: bytes = PURE,
    randomness: bytes | None = None,
) -> Signature:
    """Algorithm 19 on `framing` and the message. Without `randomness` it is deterministic."""
    key_type = public.type
    randomizer, digest, message_digest = _hash_message(public, secret, message, framing, randomness)
    fors_leaves, leaf = _split_digest(key_type, digest)

    trees = addressed_trees(TreeKind.SLH, key_type, secret, leaf)
    leaves = split_leaf(key_type, leaf)
    fors = replace(
        trees[-1], kind=TreeKind.FORS, height=key_type.fors_height, ots=None, key_pair=leaves[-1]
    )
    jobs = [*zip(trees, leaves, strict=True), *((fors, index) for index in fors_leaves)]
    opened = []
    for layer in in_order(_open, jobs):
        opened.append(layer)
        progress("Signing", len(opened), len(jobs))
    layers, fors_layers = opened[: len(trees)], opened[len(trees) :]
    if fors.public_seed + layers[0].root != public.raw:
        raise KeyFileError("the secret does not belong to the public key")

    revealed = b"".join(
        _fors_hash(fors, _FORS_PRF, layer.leaf, fors.secret_seed) + layer.path
        for layer in fors_layers
    )
    fors_key = _fors_hash(fors, _FORS_ROOTS, 0, b"".join(layer.root for layer in fors_layers))
    data = randomizer + revealed + sign_upwards(layers, fors_key)
    return Signature(data, message_digest=message_digest)


def _open(job: tuple[Tree, int]) -> Layer:
    """The root and path of a leaf. FORS numbers its leaves on from one tree to the next."""
    tree, leaf = job
    levels = tree.subtree(tree.height, leaf >> tree.height)
    return Layer(tree, leaf, levels[-1], tree.siblings(levels, leaf))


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


def _digest_sizes(key_type: KeyType) -> list[int]:
    """The bits of the digest that choose the FORS leaves, the bottom tree, and its leaf."""
    bottom = key_type.heights[-1]
    return [key_type.fors_trees * key_type.fors_height, key_type.height - bottom, bottom]


def _split_digest(key_type: KeyType, digest: bytes) -> tuple[list[int], int]:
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
    size = sum(-(-bits // 8) for bits in _digest_sizes(public.type))

    start = (randomness or seed) + framing
    state = hash.start(key + start) if hash.is_shake else hmac.new(key, start, function)
    message_digest = _absorb(state, message)
    randomizer = hash.finish(state)

    state = hashlib.new(hash.function if hash.is_shake else function)
    state.update(randomizer + public.raw + framing)
    if _absorb(state, message) != message_digest:
        raise InputError("the message changed while it was being signed")
    if hash.is_shake:
        return randomizer, Hash(hash.function, size).finish(state), message_digest
    mgf1_seed = randomizer + seed + state.digest()
    blocks = (hashlib.new(function, mgf1_seed + i.to_bytes(4, "big")).digest() for i in range(2))
    return randomizer, b"".join(blocks)[:size], message_digest


def _absorb(state: Any, message: Message) -> bytes:
    plain = hashlib.sha256()
    for chunk in message.chunks():
        plain.update(chunk)
        state.update(chunk)
    return plain.digest()

"""Signers with public seeds, which protect nothing."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import KeyType, PrivateKey, PublicKey, Signature, Tuning, generate, parse_type
from hbs_sign.schemes.hypertree import Layer, split_leaf
from hbs_sign.schemes.keytype import StatefulType
from hbs_sign.support.message import Message

DIGEST = hashlib.sha256(b"an image").digest()


def secret_for(key_type: KeyType, label: str = "") -> bytes:
    return hashlib.shake_256(f"{key_type} {label}".encode()).digest(key_type.secret_size)


def new_signer(
    name: str, cache: Path | None = None, compact: bool = False, label: str = ""
) -> PrivateKey:
    key_type = parse_type(name)
    secret = secret_for(key_type, label)
    file = CacheFile(cache) if cache else None
    return PrivateKey(generate(key_type, secret, file, compact=compact), secret, file, compact)


def reopened(signer: PrivateKey, cache: Path | None = None, compact: bool = False) -> PrivateKey:
    """The same key as a new process would find it."""
    return PrivateKey(signer.public, signer._secret, CacheFile(cache) if cache else None, compact)


def sign(signer: PrivateKey, leaf: int | None, message: bytes = DIGEST, **limits: Any) -> Signature:
    return signer.sign(leaf, Message(message), Tuning(**limits))


def signed_bytes(signature: Signature, message: bytes = DIGEST) -> bytes:
    return message + (signature.counter or b"")


def one_leaf_signer(key_type: KeyType, leaf: int) -> PrivateKey:
    """A signer for one leaf of trees of any height: the rest of each tree is made-up nodes."""
    secret = secret_for(key_type)
    assert isinstance(key_type, StatefulType)
    scheme = key_type.hypertree(secret)
    layers = []
    for tree, within in zip(scheme.trees(leaf), split_leaf(key_type, leaf), strict=True):
        siblings = [tree.hash(bytes([height])) for height in range(tree.height)]
        node = tree.leaves(within, 1)
        for height, sibling in enumerate(siblings):
            pair = sibling + node if within >> height & 1 else node + sibling
            node = tree.parents(height + 1, within >> (height + 1), pair)
        layers.append(Layer(tree, within, node, b"".join(siblings)))
    signer = PrivateKey(
        PublicKey(key_type, scheme.public_key(layers[0].tree, layers[0].root)), secret
    )
    signer._prepared = leaf, layers
    return signer

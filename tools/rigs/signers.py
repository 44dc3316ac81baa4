"""Signers with public seeds, which protect nothing."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from hbs_sign.keys.cachefile import CacheFile
from hbs_sign.schemes import (
    KeyType,
    PrivateKey,
    PublicKey,
    Signature,
    Tuning,
    generate,
    parse_type,
    slh_dsa,
)
from hbs_sign.schemes.hypertree import Layer, split_leaf
from hbs_sign.schemes.keytype import StatefulType
from hbs_sign.schemes.native import Tree, TreeKind
from hbs_sign.schemes.xmss import addressed_trees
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


def made_up_above(tree: Tree, index: int, node: bytes, base: int = 0) -> Layer:
    """A path of made-up nodes from the node at height `base`, and the root that it leads to."""
    siblings = [tree.hash(bytes([height])) for height in range(base, tree.height)]
    for up, sibling in enumerate(siblings):
        pair = sibling + node if index >> up & 1 else node + sibling
        node = tree.parents(base + up + 1, index >> (up + 1), pair)
    return Layer(tree, index, node, b"".join(siblings))


def draft_sample(name: str, message: bytes, label: str = "") -> tuple[PublicKey, Signature]:
    """A valid signature of a draft SLH-DSA set, at full size but without minutes of hashing.

    Only one subtree of the key is real, so randomisers are tried until the digest points into it.
    """
    key_type = parse_type(name)
    assert isinstance(key_type, slh_dsa.SlhDsaType)
    (top,) = addressed_trees(TreeKind.SLH, key_type, secret_for(key_type, label), 0)
    base = 10
    part = 0x55555555 % (1 << top.height - base)
    levels = top.subtree(base, part)
    above = made_up_above(top, part, levels[-1], base)
    public = PublicKey(key_type, top.public_seed + above.root)
    for number in count():
        randomizer = number.to_bytes(key_type.n, "big")
        state = slh_dsa.start_digest(public, randomizer, slh_dsa.PURE + message)
        digest = slh_dsa.finish_digest(public, randomizer, state)
        fors_leaves, leaf = slh_dsa.split_digest(key_type, digest)
        if leaf >> base == part:
            break
    fors = replace(top, kind=TreeKind.FORS, height=key_type.fors_height, ots=None, key_pair=leaf)
    revealed = [made_up_above(fors, index, fors.leaves(index, 1)) for index in fors_leaves]
    layer = Layer(top, leaf, above.root, top.siblings(levels, leaf) + above.path)
    steps = key_type.ots.steps(slh_dsa.fors_key(revealed))
    return public, Signature(slh_dsa.assemble(randomizer, revealed, [layer]), steps=steps)


def one_leaf_signer(key_type: KeyType, leaf: int) -> PrivateKey:
    """A signer for one leaf of trees of any height: the rest of each tree is made-up nodes."""
    secret = secret_for(key_type)
    assert isinstance(key_type, StatefulType)
    scheme = key_type.hypertree(secret)
    layers = []
    for tree, within in zip(scheme.trees(leaf), split_leaf(key_type, leaf), strict=True):
        layers.append(made_up_above(tree, within, tree.leaves(within, 1)))
    signer = PrivateKey(
        PublicKey(key_type, scheme.public_key(layers[0].tree, layers[0].root)), secret
    )
    signer._prepared = leaf, layers
    return signer

"""What the stateful schemes share: a stack of trees, each signing the root of the one below."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .keytype import KeyType
from .native import Tree


@dataclass(frozen=True)
class Layer:
    """One level's part in a signature."""

    tree: Tree
    leaf: int
    root: bytes
    path: bytes


class Hypertree(ABC):
    """A scheme's derivations and encodings. Leaves are numbered over the whole key."""

    def __init__(self, key_type: KeyType, secret: bytes) -> None:
        self._type = key_type
        self._secret = secret
        #: The leaves that the secret can sign with.
        self.leaves = range(1 << key_type.height)

    def trusted_key(self, raw: bytes) -> bytes:
        """What public_key() must give, if the secret belongs to the public key `raw`."""
        return raw

    @abstractmethod
    def trees(self, leaf: int) -> list[Tree]:
        """The trees that `leaf` hangs from, top first."""

    @abstractmethod
    def public_key(self, top: Tree, root: bytes) -> bytes:
        """The public key, given the first of trees() and its root."""

    @abstractmethod
    def message_prefix(self, leaf: int, layers: list[Layer]) -> bytes:
        """What is hashed ahead of the message."""

    @abstractmethod
    def sign(self, leaf: int, layers: list[Layer], digest: bytes) -> bytes:
        """The whole signature, given the hash of the prefix and the message."""


def split_leaf(key_type: KeyType, leaf: int) -> list[int]:
    """The leaf's number within the tree on each level, top first."""
    leaves = []
    for height in reversed(key_type.heights):
        leaf, within = divmod(leaf, 1 << height)
        leaves.append(within)
    return leaves[::-1]

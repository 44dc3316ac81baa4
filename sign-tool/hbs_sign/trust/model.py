"""What a trust list says. docs/reference/trust-format.md gives the bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..schemes import KeyType, PublicKey
from ..support.ranges import Leaves

LIST_LIMIT = 2048
LAST_SERIAL = 2**32 - 1
#: A device counts any higher leaf as this one.
LAST_LEAF = 2**64 - 1
IMAGES = range(8)

#: The bits of each right. One that stands for several others comes before them.
RIGHTS = {
    "trust": 1 << 17,
    "bootloader": 1 << 16,
    "images": (1 << len(IMAGES)) - 1,
    **{f"image:{number}": 1 << number for number in IMAGES},
}


def names_of(rights: int) -> list[str]:
    """The fewest names for these bits. Bits without a name, which a device ignores, get none."""
    names = []
    for name, bits in RIGHTS.items():
        if rights & bits == bits:
            names.append(name)
            rights &= ~bits
    return names


def subject_of(right: str) -> str:
    """What a right allows a key to sign, in the words of a sentence."""
    return {"trust": "trust lists", "bootloader": "bootloaders"}.get(right, right.replace(":", " "))


@dataclass(frozen=True)
class ListedKey:
    public: PublicKey
    rights: int
    revoked: Leaves
    #: The file that it was read from, if the list came from its source.
    file: Path | None = None

    def __str__(self) -> str:
        return str(self.file or f"the key {self.public.hash.hex()[:16]}")

    def may(self, right: str) -> bool:
        return self.rights & RIGHTS[right] == RIGHTS[right]

    def revokes(self, leaf: int | None) -> bool:
        return leaf is not None and min(leaf, LAST_LEAF) in self.revoked

    def has_leaf_from(self, first: int) -> bool:
        """Whether it could still sign if all leaves below `first` were spent."""
        key_type = self.public.type
        capacity = key_type.capacity if key_type.complete else None
        if capacity is None:
            return True
        left = Leaves.of([(first, capacity)]) - self.revoked
        return bool(left) and not self.revokes(left.first)


@dataclass(frozen=True)
class ListSignature:
    key_hash: bytes
    scheme: int
    data: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class TrustList:
    """A list that is well formed. Nothing says that its signature is valid."""

    #: Where it came from, for messages.
    name: str
    product: str
    serial: int
    keys: tuple[ListedKey, ...]
    #: The bytes that the owner signs.
    body: bytes = field(repr=False)
    signature: ListSignature | None = None
    #: The further types that a bootloader built with it can verify. Only its source tells.
    reserved: tuple[KeyType, ...] | None = None

    def find(self, key_hash: bytes) -> ListedKey | None:
        return next((key for key in self.keys if key.public.hash == key_hash), None)

    def signers_of(self, right: str) -> list[ListedKey]:
        """The keys that have this right, and a leaf that is not revoked."""
        return [key for key in self.keys if key.may(right) and key.has_leaf_from(0)]

    def refusal(self, key_hash: bytes, right: str, leaf: int | None = None) -> str | None:
        """Why a device with this list refuses what this key signs, if it does."""
        key = self.find(key_hash)
        if key is None:
            return f"{self.name} does not name the signing key {key_hash.hex()[:16]}"
        if not key.may(right):
            allowed = " and ".join(map(subject_of, names_of(key.rights))) or "nothing"
            return f"{self.name} lets {key} sign {allowed}, but not {subject_of(right)}"
        if key.revokes(leaf):
            return f"{self.name} revokes leaf {leaf} of {key}"
        if not key.has_leaf_from(0):
            return f"{self.name} revokes every leaf of {key}"
        return None

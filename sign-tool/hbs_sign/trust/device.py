"""What a device would do with lists and images. Its own C decides, and Python finds the words."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, VerificationError
from ..image.layout import SignedImage
from ..schemes import verifier
from ..schemes.verifier import Result
from . import encoding, reading, rules
from .model import RIGHTS, TrustList

_CAUSES: dict[int, str] = {
    Result.DIGEST: "it was changed after signing",
    Result.FORMAT: "its header or its TLVs are malformed",
}


@dataclass(frozen=True)
class Acceptance:
    #: The list that the image was judged under.
    under: TrustList
    #: The lists that it carries in vain, and why.
    warnings: list[str]


def list_in_force(lists: Sequence[TrustList]) -> Acceptance:
    """What a device has that started with the first list, and was offered the others in turn."""
    current, warnings = lists[0], []
    for offered in lists[1:]:
        if verifier.follow(current.body, encoding.encode_signed(offered)) == current.body:
            warnings += _ignored(current, offered)
        else:
            current = offered
    return Acceptance(current, warnings)


def accept(stored: TrustList, right: str, image: SignedImage, name: object) -> Acceptance:
    """Raise VerificationError unless a device with `stored` boots the image in this role."""
    # The device decrypts before it hashes. Whoever calls this must say that the hash is unchecked.
    digest = image.digest if image.encrypted and not image.matches_digest else None
    result, body = verifier.check_trusted(stored.body, RIGHTS[right], digest, image.data)
    found = _account(stored, body, image, name)
    if result != Result.OK:
        cause = _cause(result, found.under, right, image, name)
        raise VerificationError("; ".join([f"a device refuses {name}: {cause}", *found.warnings]))
    return found


def _account(stored: TrustList, body: bytes, image: SignedImage, name: object) -> Acceptance:
    """Put a name to the list that the device ended with, and say why it went no further."""
    try:
        found = list_in_force([stored, *reading.carried_by(image, name)])
    except InputError as error:
        found = Acceptance(stored, [str(error)])
    if found.under.body == body:
        return found
    return Acceptance(encoding.decode(body, f"the list in {name}"), found.warnings)


def _ignored(current: TrustList, offered: TrustList) -> list[str]:
    if offered.product == current.product and offered.serial < current.serial:
        return []  # the earlier part of a chain
    if offered.body == current.body:
        return []
    fault = rules.succession_fault(current, offered) or "none of its keys could sign another list"
    return [f"a device ignores {offered.name}: {fault}"]


def _cause(result: int, under: TrustList, right: str, image: SignedImage, name: object) -> str:
    if result == Result.ROLE:
        claimed, product = ("image:0", None)
        with contextlib.suppress(InputError):
            claimed, product = reading.role_of(image, name) or (claimed, product)
        if claimed != right:
            return f"it was not signed for the role {right}"
        return f"it was signed for the product {product!r}, and not for {under.product!r}"
    if result in (Result.KEY, Result.RIGHTS, Result.REVOKED):
        key, leaf = under.find(image.key_hash), None
        with contextlib.suppress(VerificationError):
            leaf = key.public.completed(image.signature).leaf(image.signature) if key else None
        if fault := under.refusal(image.key_hash, right, leaf):
            return fault
    return _CAUSES.get(result, "its signature is not valid")

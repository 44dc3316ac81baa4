"""Verifying an image as the bootloader does, and saying why it would be refused."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, VerificationError
from ..schemes import PublicKey, verifier
from ..support.wording import option
from .layout import parse_signed


@dataclass(frozen=True, kw_only=True)
class VerifiedImage:
    """An image whose hash-based signature is valid."""

    version: str
    digest: bytes
    key_type: str
    key_hash: bytes
    leaf: int | None
    counter: bytes | None
    #: The algorithm of a hybrid image's other signature, about which this says nothing.
    classical: str | None = None


def verify(keys: Sequence[PublicKey], data: bytes, name: object) -> VerifiedImage:
    """Raise VerificationError unless one of `keys` signed the image."""
    try:
        image = parse_signed(data, name)
    except InputError as error:
        raise VerificationError(str(error)) from None
    key = next((key for key in keys if key.hash == image.key_hash), None)
    if key is None:
        raise VerificationError(f"{name} is signed by another key: {image.key_hash.hex()}")
    if not image.matches_digest and not image.encrypted:
        raise VerificationError(f"{name} has an invalid hash: it was changed after signing")
    try:
        verifier.check_image([key], image.digest, image.tlv_area)
    except VerificationError as error:
        raise VerificationError(f"{name} is not valid: {error}") from None
    if not image.matches_digest:
        raise VerificationError(
            f"{name} is encrypted or changed: its signature is valid, but its payload does not "
            f"match the signed hash; verify the same image made with {option('--clear')}"
        )
    return VerifiedImage(
        version=image.version,
        digest=image.digest,
        key_type=key.completed(image.signature).type.name,
        key_hash=key.hash,
        leaf=key.leaf(image.signature),
        counter=image.counter,
        classical=image.classical,
    )

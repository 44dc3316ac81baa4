"""Signatures outside an image: the raw signature, then the counter if it is tuned."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..errors import InputError, UsageError, VerificationError
from ..schemes import KeyType, PublicKey, Signature, verifier
from ..schemes.tuning import COUNTER_SIZE
from ..support.inputs import as_text, decode_base64, decode_digits, pem_blocks
from ..support.message import Message
from ..support.wording import option

FRAMINGS = ("hss",)


def frame_of(scheme: type[KeyType], framing: str | None) -> bytes:
    """What goes before a signature, so that a verifier of the scheme `framing` reads it."""
    if framing is None or framing == scheme.family:
        return b""
    if framing not in FRAMINGS:
        raise UsageError(f"{option('--framing')} cannot be {framing!r}")
    if not scheme.signature_frame:
        raise UsageError(
            f"{option('--framing')} {framing} is for LMS and HSS, and this is {scheme.c_name()}"
        )
    return scheme.signature_frame


def unarmour(data: bytes, name: object) -> bytes:
    """The bytes of a signature that is raw, or written as PEM, base64 or hexadecimal."""
    text = as_text(data)
    try:
        if blocks := pem_blocks(text):
            return decode_base64(blocks[0][1])
    except ValueError as error:
        raise InputError(f"{name} is not a signature: {error}") from None
    return decode_digits(text) or data


def verified(public: PublicKey, message: Message, data: bytes, name: object) -> Signature:
    """The signature that `data` holds in any accepted form, once it has been found valid."""
    binary = unarmour(data, name)
    failure = VerificationError(f"it has {len(binary)} bytes, which does not suit {public.type}")
    for signature, counter in _readings(public, binary):
        try:
            verifier.verify(public, message, signature, counter)
        except VerificationError as error:
            failure = error
        else:
            return Signature(signature, counter, public.leaf(signature))
    raise VerificationError(f"{name} is not valid: {failure}")


def _readings(public: PublicKey, binary: bytes) -> Iterator[tuple[bytes, bytes | None]]:
    """Each way to take `binary` as a signature of the key's size, with or without a counter."""
    from ..support import asn1

    frame = public.type.signature_frame
    for content in (binary, asn1.octet_string(binary), asn1.bit_string(binary)):
        if not content:
            continue
        framings = [content]
        if frame and content.startswith(frame):
            framings.append(content[len(frame) :])
        for framed in framings:
            if _has_size(public, framed):
                yield framed, None
            elif public.type.tunable and _has_size(public, framed[:-COUNTER_SIZE]):
                yield framed[:-COUNTER_SIZE], framed[-COUNTER_SIZE:]


def _has_size(public: PublicKey, signature: bytes) -> bool:
    with contextlib.suppress(VerificationError):
        return len(signature) == public.completed(signature).type.signature_size
    return False

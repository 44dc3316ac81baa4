"""Verification by the bootloader's own C code."""

from __future__ import annotations

import enum
import io
from collections.abc import Iterable
from typing import Protocol

from .. import _verifier
from ..errors import InputError, VerificationError
from ..support.message import CHUNK_SIZE, Message


class TrustedKey(Protocol):
    """A public key as the bootloader holds it: `struct hbs_key`."""

    @property
    def scheme(self) -> int: ...

    @property
    def raw(self) -> bytes: ...

    @property
    def parameters(self) -> bytes | None: ...


class Result(enum.IntEnum):
    """The values of `hbs_result`. A test holds them to the headers."""

    OK = 0x3CA5965A
    SIGNATURE = 0xC3C3C3C3
    KEY = 0x99999999
    FORMAT = 0x0F0F0F0F
    DIGEST = 0x55555555
    READ = 0xF0F0F0F0
    LOADER = 0x66666666
    SLOT = 0x33333333
    HEADER = 0x96969696
    JUMP = 0x69696969
    REVOKED = 0xCCCCCCCC
    RIGHTS = 0x3C3C3C3C
    ROLE = 0xA5A5A5A5
    LIST = 0x78787878
    SERIAL = 0x2D2D2D2D
    PRODUCT = 0xD2D2D2D2
    LOCKOUT = 0x4B4B4B4B
    TRIAL = 0xE1E1E1E1
    STORE = 0x87878787
    WRITE = 0x1E1E1E1E
    VERSION = 0xB4B4B4B4


_IMAGE_CAUSES: dict[int, str] = {
    Result.KEY: "the image is not signed with a trusted key",
    Result.FORMAT: "the image's header or TLV area is malformed, or has no hash-based signature",
    Result.DIGEST: "the image does not match its hash",
}


def verify(
    key: TrustedKey, message: Message, signature: bytes, counter: bytes | None = None
) -> None:
    """Raise VerificationError unless `key` signed the message, followed by any counter."""
    try:
        with message.open() as stream:
            size = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            chunks = iter(lambda: stream.read(CHUNK_SIZE), b"")
            result = _verifier.verify(_fields(key), chunks, size, signature, counter)
            if result == Result.READ or stream.seek(0, io.SEEK_END) != size:
                raise InputError("the message changed while it was being read")
    except OSError as error:
        raise InputError(f"cannot read the message: {error.strerror}") from None
    _require_ok(result, {Result.KEY: "the public key is malformed or of an unknown type"})


def check_image(keys: Iterable[TrustedKey], digest: bytes, tlvs: bytes) -> None:
    """Run the bootloader's check on an image's hash and its unprotected TLV area."""
    _require_ok(_verifier.check_image(tuple(map(_fields, keys)), digest, tlvs), _IMAGE_CAUSES)


def verify_image(keys: Iterable[TrustedKey], image: bytes) -> None:
    """Hash a whole unencrypted image, then run the bootloader's check."""
    _require_ok(_verifier.check_image(tuple(map(_fields, keys)), None, image), _IMAGE_CAUSES)


def follow(in_force: bytes, signed_lists: bytes) -> bytes:
    """The trust list that a device ends with, when it is offered these in turn."""
    return _verifier.trust_follow(in_force, signed_lists)[1]


def check_trusted(
    in_force: bytes, role: int, digest: bytes | None, image: bytes
) -> tuple[int, bytes]:
    """A device's Result for a whole image, and the trust list that it judged the image under.

    `digest` takes the place of hashing the image, for one that is encrypted.
    """
    result, _, judged_under = _verifier.trust_check(in_force, role, digest, image)
    return result, judged_under


def stored_list(partition: bytes) -> bytes | None:
    """The trust list that a device finds in its store, if there is one."""
    found = _verifier.store_read(partition)
    return found[0] if found else None


def _fields(key: TrustedKey) -> tuple[int, bytes, bytes | None]:
    return key.scheme, key.raw, key.parameters


def _require_ok(result: int, causes: dict[int, str]) -> None:
    if result != Result.OK:
        raise VerificationError(causes.get(result, "the signature is not valid"))

"""The classical keys that take part in a hybrid or an encrypted image."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from imgtool import keys

from ..errors import UsageError, VerificationError
from ..keys.anykey import ClassicalKey
from ..keys.detached import unarmour
from ..support.inputs import read_limited
from .options import ImageOptions


@dataclass(frozen=True)
class Companions:
    signing: ClassicalKey | None = None
    signature: bytes | None = None  # made elsewhere by `signing`, which may then be public
    encryption: ClassicalKey | None = None


def read_signature(path: Path, key: ClassicalKey) -> bytes:
    """A signature made elsewhere. Tokens give ECDSA as two bare numbers; an image has DER."""
    signature = unarmour(read_limited(path), path)
    is_ecdsa = isinstance(key.imgtool, keys.ECDSA256P1Public | keys.ECDSA384P1Public)
    if is_ecdsa and len(signature) * 4 == key.imgtool.key.curve.key_size:
        half = len(signature) // 2
        r, s = (int.from_bytes(part, "big") for part in (signature[:half], signature[half:]))
        return encode_dss_signature(r, s)
    return signature


def check_signature(key: ClassicalKey, signature: bytes, hashed: bytes) -> None:
    """Raise unless `signature` is the key's over the hashed part of an image."""
    try:
        if len(signature) > key.imgtool.sig_len():
            raise InvalidSignature
        if hasattr(key.imgtool, "verify"):
            key.imgtool.verify(signature, hashed)
        else:
            key.imgtool.verify_digest(signature, hashlib.sha256(hashed).digest())
    except (InvalidSignature, IndexError):
        raise VerificationError(f"the classical signature is not valid for {key.path}") from None


def check_companions(companions: Companions, options: ImageOptions) -> None:
    signing, encryption = companions.signing, companions.encryption
    if signing is None and options.public_key_format == "full":
        raise UsageError(
            "--public-key-format full cannot be used with a hash-based key alone: "
            "the bootloader finds that key by its hash"
        )
    if signing and not isinstance(
        signing.imgtool, keys.ECDSA256P1Public | keys.Ed25519Public | keys.RSAPublic
    ):
        raise UsageError(f"--key {signing.path}: a hybrid image takes ECDSA P-256, Ed25519 or RSA")
    if encryption is None:
        return
    wrapper = encryption.imgtool
    if not isinstance(wrapper, keys.ECDSA256P1Public | keys.X25519Public) and not (
        isinstance(wrapper, keys.RSAPublic) and wrapper.key_size() == 2048
    ):
        raise UsageError(f"--encrypt {encryption.path} must be ECDSA P-256, X25519 or RSA-2048")
    if options.hmac_sha == "512" and isinstance(wrapper, keys.ECDSA256P1Public):
        raise UsageError("--hmac-sha 512 needs an X25519 key for --encrypt")
    for kind in (keys.ECDSA256P1Public, keys.RSAPublic):
        if signing and isinstance(signing.imgtool, kind) and not isinstance(wrapper, kind):
            raise UsageError(f"--encrypt {encryption.path} must be of the type of {signing.path}")

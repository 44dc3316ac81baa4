"""The keys that MCUboot knows by itself: RSA, ECDSA, Ed25519 and X25519."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError, KeyFileError
from ..support.arguments import AskPassphrase
from ..support.inputs import as_text, read_limited, unspell
from ..support.key_material import holds_private_key
from ..support.wording import option
from .detached import unarmour

CLASSICAL_TYPES = ("rsa-2048", "rsa-3072", "ecdsa-p256", "ecdsa-p384", "ed25519", "x25519")

_CURVES = {"secp256r1": "ecdsa-p256", "secp384r1": "ecdsa-p384"}


class WrongPassphraseError(Exception):
    """Or else the key opened, and is of an algorithm that `cryptography` does not know."""


@dataclass(frozen=True)
class ClassicalKey:
    path: Path
    private: bool
    #: One of CLASSICAL_TYPES.
    type: str
    #: The key as `cryptography` holds it.
    key: Any = field(repr=False)

    @property
    def algorithm(self) -> str:
        return self.type.partition("-")[0]

    def require_signing_type(self) -> None:
        if self.type == "x25519":
            raise KeyFileError(
                f"{self.path} is an X25519 key, which is for "
                f"{option('--encrypt', 'encryption_key')} and cannot sign"
            )

    def read_signature(self, path: Path) -> bytes:
        """A signature made elsewhere. Tokens give ECDSA as two bare numbers; an image has DER."""
        from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

        data = read_limited(path)
        if holds_private_key(data):  # imgtool would put it in the image unread
            raise InputError(f"{path} is a private key, not a signature")
        signature = unarmour(data, path)
        if self.algorithm == "ecdsa" and len(signature) * 4 == self.key.curve.key_size:
            half = len(signature) // 2
            r, s = (int.from_bytes(part, "big") for part in (signature[:half], signature[half:]))
            return encode_dss_signature(r, s)
        return signature


def parse_classical(path: Path, data: bytes, passphrase: AskPassphrase | None) -> ClassicalKey:
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519

    key = _load(path, data, passphrase)
    private = hasattr(key, "private_bytes")
    public, name = key.public_key() if private else key, None
    if isinstance(public, ec.EllipticCurvePublicKey):
        name = _CURVES.get(public.curve.name)
    elif isinstance(public, ed25519.Ed25519PublicKey):
        name = "ed25519"
    elif isinstance(public, x25519.X25519PublicKey):
        name = "x25519"
    elif isinstance(public, rsa.RSAPublicKey):
        name = f"rsa-{public.key_size}"
    if name is None or name not in CLASSICAL_TYPES:
        raise KeyFileError(f"{path} is a key of a type or size that MCUboot does not support")
    return ClassicalKey(path, private, name, key)


def _load(path: Path, data: bytes, passphrase: AskPassphrase | None) -> Any:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization

    text = as_text(data)
    if "-----BEGIN" in text:
        blank = "\n\n" if "DEK-Info:" in text else "\n"  # only these headers need an empty line
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        data = "".join(line + (blank if "DEK-Info:" in line else "\n") for line in lines).encode()
        load_private = serialization.load_pem_private_key
        load_public = serialization.load_pem_public_key
    else:
        data = unspell(data)
        load_private = serialization.load_der_private_key
        load_public = serialization.load_der_public_key
    try:
        try:
            return load_private(data, None)
        except ValueError:
            return load_public(data)
    except (ValueError, UnsupportedAlgorithm):
        raise KeyFileError(f"{path} is damaged, or is not a key that sign-tool knows") from None
    except TypeError:  # how cryptography says that the key is encrypted
        if passphrase is None:
            raise KeyFileError(f"{path} is protected by a passphrase") from None
    try:
        return load_private(data, passphrase())
    except (ValueError, UnsupportedAlgorithm):
        raise WrongPassphraseError from None

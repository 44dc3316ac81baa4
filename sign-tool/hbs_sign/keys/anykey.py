"""A key file of any kind: hash-based, or classical as one of imgtool's key objects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import KeyFileError
from ..schemes import PublicKey
from ..support.inputs import as_text, read_limited
from . import keyfile, pubkey

Passphrase = Callable[[], bytes]


@dataclass(frozen=True)
class HashBasedKey:
    path: Path
    private: bool
    public: PublicKey


@dataclass(frozen=True)
class ClassicalKey:
    path: Path
    private: bool
    imgtool: Any


def load_key(
    path: Path, scheme: str | None = None, passphrase: Passphrase | None = None
) -> HashBasedKey | ClassicalKey:
    """Read the file once. Only a protected classical key calls for the passphrase."""
    if keyfile.is_key_file(path):
        return HashBasedKey(path, True, keyfile.read_public(path))
    data = read_limited(path, error=KeyFileError)
    if public := pubkey.decode_public(data, path, scheme):
        return HashBasedKey(path, False, public)
    return _wrap(path, _parse_classical(path, data, passphrase))


def load_classical(path: Path, passphrase: Passphrase | None, purpose: str) -> ClassicalKey:
    key = load_key(path, passphrase=passphrase)
    if isinstance(key, HashBasedKey):
        raise KeyFileError(f"{path} is a hash-based key, but {purpose} needs a classical one")
    return key


def load_signing_key(path: Path) -> HashBasedKey:
    if not keyfile.is_key_file(path):
        require_private(HashBasedKey(path, False, pubkey.load_public(path)))
    return HashBasedKey(path, True, keyfile.read_public(path))


def by_kind(
    keys: Sequence[HashBasedKey | ClassicalKey],
) -> tuple[list[HashBasedKey], list[ClassicalKey]]:
    return (
        [key for key in keys if isinstance(key, HashBasedKey)],
        [key for key in keys if isinstance(key, ClassicalKey)],
    )


def require_private(key: HashBasedKey | ClassicalKey) -> None:
    if not key.private:
        raise KeyFileError(f"{key.path} is a public key, but signing needs the private key")


def refuse_encryption_key(key: ClassicalKey) -> None:
    from imgtool import keys

    if isinstance(key.imgtool, keys.X25519Public):
        raise KeyFileError(f"{key.path} is an X25519 key, which is for --encrypt and cannot sign")


def _parse_classical(path: Path, data: bytes, passphrase: Passphrase | None) -> Any:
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
        data = pubkey.unspell(data)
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
        raise KeyFileError(f"the passphrase for {path} is wrong") from None


def _wrap(path: Path, key: Any) -> ClassicalKey:
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
    from imgtool import keys

    private = hasattr(key, "private_bytes")
    public = key.public_key() if private else key
    curve = public.curve.name if isinstance(public, ec.EllipticCurvePublicKey) else None
    if curve == "secp256r1":
        wrapper = keys.ECDSA256P1 if private else keys.ECDSA256P1Public
    elif curve == "secp384r1":
        wrapper = keys.ECDSA384P1 if private else keys.ECDSA384P1Public
    elif isinstance(public, ed25519.Ed25519PublicKey):
        wrapper = keys.Ed25519 if private else keys.Ed25519Public
    elif isinstance(public, x25519.X25519PublicKey):
        wrapper = keys.X25519 if private else keys.X25519Public
    elif isinstance(public, rsa.RSAPublicKey) and public.key_size in keys.rsa.RSA_KEY_SIZES:
        wrapper = keys.RSA if private else keys.RSAPublic
    else:
        raise KeyFileError(f"{path} is a key of a type or size that MCUboot does not support")
    return ClassicalKey(path, private, wrapper(key))

"""A key file of any kind: hash-based or classical, private or public."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import KeyFileError
from ..schemes import PublicKey
from ..support.arguments import AskPassphrase, Passphrases, StrPath, asker_for
from ..support.inputs import read_limited
from . import keyfile, pubkey
from .classical import ClassicalKey, parse_classical


@dataclass(frozen=True)
class HashBasedKey:
    path: Path
    private: bool
    public: PublicKey


def load_key(
    path: Path, scheme: str | None = None, passphrase: AskPassphrase | None = None
) -> HashBasedKey | ClassicalKey:
    """Read the file once. Only a protected classical key calls for the passphrase."""
    if keyfile.is_key_file(path):
        return HashBasedKey(path, True, keyfile.read_public(path))
    data = read_limited(path, error=KeyFileError)
    if public := pubkey.decode_public(data, path, scheme):
        return HashBasedKey(path, False, public)
    return parse_classical(path, data, passphrase)


def load_several(
    paths: Sequence[StrPath], scheme: str | None, passphrases: Passphrases | None
) -> list[HashBasedKey | ClassicalKey]:
    return [load_key(path, scheme, asker_for(path, passphrases)) for path in map(Path, paths)]


def load_classical(path: Path, passphrase: AskPassphrase | None, purpose: str) -> ClassicalKey:
    key = load_key(path, passphrase=passphrase)
    if isinstance(key, HashBasedKey):
        raise KeyFileError(f"{path} is a hash-based key, but {purpose} needs a classical one")
    return key


def load_hash_based(
    path: Path, scheme: str | None = None, passphrase: AskPassphrase | None = None
) -> HashBasedKey:
    return HashBasedKey(path, keyfile.is_key_file(path), pubkey.load_public(path, scheme))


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

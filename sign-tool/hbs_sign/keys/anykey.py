"""A key file of any kind: hash-based or classical, private or public."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import KeyFileError, UsageError
from ..schemes import PublicKey
from ..support.address import KeyAddress, KeyPlace, key_place
from ..support.arguments import AskPassphrase, Passphrases, StrPath, asker_for
from ..support.inputs import read_limited
from ..support.passphrases import near_miss
from ..support.wording import option
from . import keyfile, pubkey
from .classical import ClassicalKey, WrongPassphraseError, parse_classical


@dataclass(frozen=True)
class HashBasedKey:
    path: KeyPlace
    private: bool
    public: PublicKey
    #: Only for another tool's stateless key. Our own files are unlocked with their ledger.
    secret: bytes | None = field(default=None, repr=False)


def load_key(
    path: StrPath, scheme: str | None = None, passphrase: AskPassphrase | None = None
) -> HashBasedKey | ClassicalKey:
    """Read the file once. Our own private keys give their public key with no passphrase.

    `scheme` is a family or a full type name, for a raw key that does not tell by itself.
    """
    return load_several([path], scheme, passphrase)[0]


def load_several(
    paths: Sequence[StrPath], scheme: str | None, passphrases: Passphrases | None
) -> list[HashBasedKey | ClassicalKey]:
    """`scheme` is for those of the keys that need it, but it must suit one at least."""
    keys = [_read(path, scheme, asker_for(path, passphrases)) for path in map(key_place, paths)]
    hash_based, classical = by_kind(keys)
    try:
        if not (scheme and keys) or not all(
            pubkey.contradicts(scheme, k.public) for k in hash_based
        ):
            return keys
    except UsageError as error:
        raise KeyFileError(f"{option('--scheme')}: {error}") from None
    found = [f"{key.path} is {key.public.type}" for key in hash_based]
    found += [f"{key.path} is {key.type}" for key in classical]
    raise KeyFileError(f"{option('--scheme')} says {scheme}, but {' and '.join(found)}")


def _read(
    path: KeyPlace, scheme: str | None, passphrase: AskPassphrase | None
) -> HashBasedKey | ClassicalKey:
    if isinstance(path, KeyAddress):
        return HashBasedKey(path, True, _public_at(path, scheme, passphrase))
    if keyfile.is_key_file(path):
        return HashBasedKey(path, True, keyfile.read_public(path))
    data = read_limited(path, error=KeyFileError)
    ask = passphrase and functools.cache(passphrase)
    try:
        return _parse(path, data, scheme, ask)
    except WrongPassphraseError:
        from . import foreign

        assert ask
        if plain := foreign.decrypt(data, ask()):
            return _parse(path, plain, scheme, None)

        def opens(other: bytes) -> bool:
            with contextlib.suppress(WrongPassphraseError):
                return bool(parse_classical(path, data, lambda: other))
            return foreign.decrypt(data, other) is not None

        raise KeyFileError(f"the passphrase for {path} is wrong{near_miss(ask(), opens)}") from None


def _public_at(
    address: KeyAddress, scheme: str | None, passphrase: AskPassphrase | None
) -> PublicKey:
    if address.is_remote:
        from .remote import ServerKey  # an optional extra

        return ServerKey(address).describe()[0]
    from .token import read_public

    return read_public(address, scheme, passphrase)


def _parse(
    path: Path, data: bytes, scheme: str | None, passphrase: AskPassphrase | None
) -> HashBasedKey | ClassicalKey:
    from ..support import asn1  # signing with a key file never needs these, and must start quickly
    from . import foreign

    if private := foreign.stateless_private_key(data):
        return HashBasedKey(path, True, *private)
    if what := foreign.describe(data):
        raise KeyFileError(f"{path} is {what}")
    if public := pubkey.decode_public(data, path, scheme):
        return HashBasedKey(path, False, public)
    return parse_classical(path, asn1.subject_key(foreign.binary_of(data)) or data, passphrase)


def load_classical(path: Path, passphrase: AskPassphrase | None, purpose: str) -> ClassicalKey:
    key = load_key(path, passphrase=passphrase)
    if isinstance(key, HashBasedKey):
        raise KeyFileError(f"{path} is a hash-based key, but {purpose} needs a classical one")
    return key


def load_hash_based(
    path: StrPath, scheme: str | None = None, passphrase: AskPassphrase | None = None
) -> HashBasedKey:
    key = load_key(path, scheme, passphrase)
    if isinstance(key, ClassicalKey):
        raise KeyFileError(f"{path} is not a hash-based key, but {key.type}")
    return key


def load_public(path: StrPath, scheme: str | None = None) -> PublicKey:
    """The hash-based public key in a file, which may be a private key's."""
    return load_hash_based(path, scheme).public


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

"""The operations that make a key, describe one, or write it in another form."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import KeyFileError, OutputError, UsageError
from ..image import imgtool
from ..image.layout import TLV_OVERHEAD, usable_type
from ..keys import pubkey
from ..keys.anykey import HashBasedKey, load_key, load_public
from ..keys.classical import CLASSICAL_TYPES, ClassicalKey
from ..keys.keytable import render_config, render_table
from ..schemes import DEFAULT_TYPE, KeyType, Progress
from ..support.address import KeyAddress, KeyPlace, key_place
from ..support.arguments import Passphrase, StrPath, asker
from ..support.files import beside, check_writable, update_files, write_atomically
from ..support.outputs import check_output, key_paths
from ..support.wording import command, option


@dataclass(frozen=True, kw_only=True)
class NewKey:
    """A key that has just been made. What does not apply to it is None."""

    key: KeyPlace
    key_type: str
    key_hash: bytes | None = None
    #: The signatures that it can make; None if there is no limit.
    capacity: int | None = None
    signature_size: int | None = None
    protected: bool
    release: bool = False
    #: Risks that come with the ledger's place, and that sign-tool cannot watch over.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class KeyInfo:
    """What a key file is."""

    #: "private" or "public".
    kind: str
    key_type: str
    key_hash: bytes


@dataclass(frozen=True, kw_only=True)
class KeyTable:
    """The keys that were written for a bootloader."""

    types: tuple[str, ...]
    #: The most bytes that the signature of one of them adds to an image.
    tlv_size: int


def generate_key(
    key: StrPath,
    key_type: str = DEFAULT_TYPE.name,
    *,
    passphrase: Passphrase | None = None,
    release: bool = False,
    development: bool = False,
    compact: bool = False,
    draft: bool = False,
    witness: str | None = None,
    state: StrPath | None = None,
    progress: Progress | None = None,
    shares: tuple[int, int] | None = None,
) -> NewKey:
    """Make a key and, if it is hash-based, its ledger. An existing file is never replaced."""
    from ..ledger.creation import create_key
    from ..ledger.status import unprotected
    from .custody import new_protection, share_notes

    if isinstance(place := key_place(key), KeyAddress):
        if place.is_remote:
            raise UsageError("a signing server makes no keys; make the key where the server runs")
        if development or compact or witness or shares or key_type in CLASSICAL_TYPES:
            marks = ", ".join(
                [
                    option("--development"),
                    option("--compact"),
                    option("--witness"),
                    option("--shares"),
                ]
            )
            raise UsageError(f"a token's key is hash-based, and takes none of {marks}")
        if usable_type(key_type).draft:
            raise UsageError(f"PKCS#11 has no parameter set for {key_type}, which is a draft")
        return _generate_in_token(place, key_type, passphrase, release, state)
    path = Path(key)
    if os.path.lexists(path):
        raise OutputError(f"{path} already exists, and a key is never overwritten")
    check_writable(path, overwrite=False)
    hash_based = None if key_type in CLASSICAL_TYPES else usable_type(key_type)
    for name, is_given in (
        (option("--release"), release),
        (option("--development"), development),
        (option("--compact"), compact),
        (option("--draft"), draft),
        (option("--witness"), witness),
        (option("--state"), state),
        (option("--shares"), shares),
    ):
        if is_given and hash_based is None:
            raise UsageError(f"{name} needs a hash-based key")
    if hash_based and hash_based.draft:
        _check_draft(hash_based, draft, compact)

    if hash_based is None:
        ask = asker(passphrase)
        secret = ask() if ask else None
        if secret == b"":
            raise UsageError("the passphrase is empty")
        content = imgtool.new_key(key_type, secret, path.parent)
        write_atomically(path, content, mode=0o600, overwrite=False)
        return NewKey(key=path, key_type=key_type, protected=bool(secret))
    notes = list(share_notes(path, shares))
    resume = beside(Path(os.path.realpath(path)), ".partial").exists()
    with new_protection(path, passphrase, shares, resume=resume) as secret:
        public = create_key(
            path,
            hash_based,
            passphrase=secret,
            release=release,
            development=development,
            compact=compact,
            witness=witness or "user",
            state=state,
            progress=progress,
            note=notes.append,
        )
    return NewKey(
        key=path,
        key_type=hash_based.name,
        key_hash=public.hash,
        capacity=hash_based.signature_limit,
        signature_size=hash_based.signature_size,
        protected=bool(secret),
        release=release,
        notes=tuple(notes),
        warnings=(unprotected(path),) if release and not secret else (),
    )


def _generate_in_token(
    address: KeyAddress,
    key_type: str,
    pin: Passphrase | None,
    release: bool,
    state: StrPath | None,
) -> NewKey:
    from .tokens import make_token_key

    public, notes = make_token_key(address, usable_type(key_type), asker(pin), release, state)
    return NewKey(
        key=address,
        key_type=public.type.name,
        key_hash=public.hash,
        capacity=public.type.capacity,
        signature_size=public.type.signature_size,
        protected=True,
        release=release,
        notes=tuple(notes),
    )


def _check_draft(key_type: KeyType, accepted: bool, compact: bool) -> None:
    if not accepted:
        raise UsageError(
            f"{key_type} is from a draft of SP 800-230, and the final standard may differ; "
            f"pass {option('--draft')} to use it anyway"
        )
    if compact:
        raise UsageError(f"{key_type} signs with random leaves, so it cannot keep a compact state")


def key_info(key: StrPath, *, scheme: str | None = None) -> KeyInfo:
    """Tell whether a key is private or public, and of which type. Takes no passphrase."""

    def refuse() -> bytes:
        asking = command("keyinfo", "key_info")
        raise UsageError(f"{key} is protected by a passphrase, and {asking} does not ask for one")

    loaded = load_key(key, scheme, None if isinstance(key_place(key), KeyAddress) else refuse)
    kind = "private" if loaded.private else "public"
    if isinstance(loaded, ClassicalKey):
        return KeyInfo(kind=kind, key_type=loaded.type, key_hash=imgtool.public_key_hash(loaded))
    return KeyInfo(kind=kind, key_type=loaded.public.type.name, key_hash=loaded.public.hash)


def export_public_key(
    key: StrPath,
    encoding: str = "pem",
    *,
    scheme: str | None = None,
    name_suffix: str = "",
    passphrase: Passphrase | None = None,
    output: StrPath | None = None,
    protect: Sequence[StrPath] = (),
) -> bytes:
    """The public key as `pem`, `der`, `raw`, `lang-c` or `lang-rust`."""
    _check_form(encoding, pubkey.ENCODINGS, name_suffix)
    loaded = load_key(key, scheme, asker(passphrase))
    if isinstance(loaded, HashBasedKey):
        data = pubkey.encode_public(loaded.public, encoding, name_suffix)
    else:
        data = imgtool.public_key(loaded, encoding, name_suffix)
    return _deliver(data, output, key, protect)


def export_key_hash(
    key: StrPath,
    encoding: str = "raw",
    *,
    scheme: str | None = None,
    name_suffix: str = "",
    passphrase: Passphrase | None = None,
    output: StrPath | None = None,
    protect: Sequence[StrPath] = (),
) -> bytes:
    """The SHA-256 of the public key, by which an image names it, as `raw` or `lang-c`."""
    _check_form(encoding, ("lang-c", "raw"), name_suffix)
    loaded = load_key(key, scheme, asker(passphrase))
    if isinstance(loaded, HashBasedKey):
        data = pubkey.encode_public_hash(loaded.public, encoding, name_suffix)
    else:
        data = imgtool.public_key_hash(loaded, encoding, name_suffix)
    return _deliver(data, output, key, protect)


def export_private_key(
    key: StrPath,
    *,
    minimal: bool = False,
    format: str | None = None,
    passphrase: Passphrase | None = None,
) -> bytes:
    """A classical private key as C, for a bootloader that decrypts."""
    loaded = load_key(key, passphrase=asker(passphrase))
    if isinstance(loaded, HashBasedKey):
        raise UsageError(
            f"{command('getpriv', 'export_private_key')} does not export a hash-based key, because "
            f"a copy could use a leaf twice; use {command('split', 'split_key')} or "
            f"{command('move', 'move_key')}"
        )
    return imgtool.private_key(loaded, minimal, format)


def write_key_table(keys: Sequence[StrPath], out_dir: StrPath) -> KeyTable:
    """Write a bootloader's trusted keys as hbs_keys.c and hbs_user_config.h."""
    table, folder = [load_public(key) for key in keys], Path(out_dir)
    if len({key.hash for key in table}) < len(table):
        raise UsageError("the same key is named twice")
    for path, key in zip(keys, table, strict=True):
        if not key.type.complete:
            raise KeyFileError(
                f"{path} does not give the types of its lower levels; use the PEM that "
                f"{command('getpub -e pem', 'export_public_key')} writes, with its Type: line"
            )
    files = {"hbs_keys.c": render_table(table), "hbs_user_config.h": render_config(table)}
    update_files(folder, {name: text.encode() for name, text in files.items()})
    return KeyTable(
        types=tuple(key.type.name for key in table),
        tlv_size=TLV_OVERHEAD + max(key.type.signature_size for key in table),
    )


def _check_form(encoding: str, known: Sequence[str], name_suffix: str) -> None:
    if encoding not in known:
        raise UsageError(f"unknown encoding {encoding!r}; choose from {', '.join(known)}")
    suffix = option("--name-suffix")
    if name_suffix and not encoding.startswith("lang-"):
        raise UsageError(f"{suffix} does not apply to {option('--encoding')} {encoding}")
    if not re.fullmatch(r"\w*", name_suffix, re.ASCII):
        raise UsageError(f"{suffix} takes only letters, digits and underscores")


def _deliver(
    data: bytes, output: StrPath | None, key: StrPath, protect: Sequence[StrPath]
) -> bytes:
    if output is not None:
        check_output(Path(output), [*key_paths(Path(key)), *map(Path, protect)])
        write_atomically(output, data)
    return data

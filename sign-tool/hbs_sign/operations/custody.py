"""The operations that change who can open a key, and where its log is kept safe."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..keys.anykey import load_public
from ..keys.keyfile import read_key
from ..keys.shares import new_shares, share_paths
from ..ledger import mirror
from ..support.arguments import Passphrase, StrPath, asker
from ..support.files import beside, check_writable, write_atomically
from ..support.locks import locked
from ..support.wording import option
from .logs import logs_of, main_log, require_local


@dataclass(frozen=True)
class Relocked:
    """A key file that has a new passphrase."""

    key: Path
    #: The files of its shares, if it has those.
    shares: tuple[Path, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Mirrored:
    """Where a key's log is copied to."""

    #: None if there is no mirror.
    folder: Path | None
    #: The records that the folder lacked.
    copied: int
    warnings: tuple[str, ...] = ()


@contextlib.contextmanager
def new_protection(
    file: Path,
    passphrase: Passphrase | None,
    shares: tuple[int, int] | None,
    *,
    resume: bool = False,
) -> Iterator[bytes | None]:
    """The passphrase for a file that the block writes: the given one, or one in new shares."""
    if shares is None:
        ask = asker(passphrase)
        secret = ask() if ask else None
        if secret == b"":
            raise UsageError("the passphrase is empty")
        yield secret
    elif passphrase is not None:
        raise UsageError(f"{option('--shares')} takes the place of a passphrase; give only one")
    else:
        with new_shares(file, shares, resume=resume) as shared:
            yield shared


def share_notes(file: Path, shares: tuple[int, int] | None) -> tuple[str, ...]:
    if shares is None:
        return ()
    first, *_, last = share_paths(file, shares[1])
    return (
        f"give {first} to {last.name} to one person each, and keep none here; "
        f"any {shares[0]} of them open {file}, and nothing else does",
    )


def change_passphrase(
    key: StrPath,
    new_passphrase: Passphrase | None = None,
    *,
    shares: tuple[int, int] | None = None,
    passphrase: Passphrase | None = None,
) -> Relocked:
    """Give a key file a new passphrase, or k of n shares. A crash leaves the old or the new one."""
    if new_passphrase is None and shares is None:
        raise UsageError("give a new passphrase, or shares")
    read_key(key)
    path = Path(os.path.realpath(key))
    check_writable(path)
    with locked(beside(path, ".keygen-lock")):
        stored, ask, before = read_key(path), asker(passphrase), path.stat()
        secret = stored.unlock(ask() if ask and stored.secret.encrypted else None)
        with new_protection(Path(key), new_passphrase, shares) as new:
            write_atomically(path, stored.with_secret(secret, new).encode())
        if hasattr(os, "chown"):  # root may do this for a server's user
            with contextlib.suppress(PermissionError):
                os.chown(path, before.st_uid, before.st_gid)
    old = "the old passphrase" if stored.secret.encrypted else "no passphrase"
    note = f"earlier copies, backups and exports of the key still open with {old}"
    files = tuple(share_paths(Path(key), shares[1])) if shares else ()
    return Relocked(Path(key), files, (note, *share_notes(Path(key), shares)))


def mirror_log(
    key: StrPath, folder: StrPath | None = None, *, stop: bool = False, state: StrPath | None = None
) -> Mirrored:
    """Copy a key's log into a folder, now and after each of this user's signatures.

    Without `folder`, bring the one that was chosen before up to date. The public key is enough.
    """
    require_local(key)
    if folder and stop:
        raise UsageError(f"{option('--stop')} takes no folder")
    public = load_public(key)
    with logs_of(key, public, state) as stores:
        store = main_log(stores, public)
        if store is None:
            raise UsageError(f"{key} has no log yet; name one with {option('--state')}")
        if stop:
            mirror.stop_mirror(store.key_id)
            return Mirrored(None, 0)
        place = Path(folder) if folder else mirror.mirror_of(store.key_id)
        if place is None:
            raise UsageError("the key has no mirror yet; name a folder")
        copied, faults = mirror.start_mirror(store, place, create=bool(folder))
        return Mirrored(place, copied, tuple(f"{store.location}: {fault}" for fault in faults))

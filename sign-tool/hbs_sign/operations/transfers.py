"""The operations that move leaves between ledgers, or give them up."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from ..errors import KeyFileError, OutputError, UsageError
from ..keys.keyfile import read_key
from ..keys.shares import share_paths
from ..ledger import claims, exporting, importing, recovery, retiring
from ..ledger.confirming import Confirm, require
from ..ledger.exports import ExportFile
from ..ledger.openkey import OpenKey
from ..ledger.status import unprotected
from ..ledger.transfer import Transfer
from ..schemes import Progress
from ..support.arguments import Passphrase, StrPath, asker
from ..support.wording import option
from .custody import new_protection, share_notes


def split_key(
    key: StrPath,
    output: StrPath,
    leaves: int = 0,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    export_passphrase: Passphrase | None = None,
    shares: tuple[int, int] | None = None,
) -> Transfer:
    """Give up so many of the highest free leaves, and write them to an export.

    It is locked as the key is, unless it gets a passphrase of its own or k of n `shares`.
    """
    output = Path(output)
    with (
        OpenKey(key, passphrase=passphrase, state=state) as opened,
        _own_lock(output, export_passphrase, shares, resume) as own,
    ):
        done = exporting.split(
            opened, output, leaves, resume=resume, confirm=confirm, passphrase=own
        )
    return _with(done, notes=share_notes(output, shares))


def move_key(
    key: StrPath,
    output: StrPath,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    export_passphrase: Passphrase | None = None,
    shares: tuple[int, int] | None = None,
) -> Transfer:
    """Write an export with all the leaves and the log. The key stops signing here."""
    output = Path(output)
    with (
        OpenKey(key, passphrase=passphrase, state=state) as opened,
        _own_lock(output, export_passphrase, shares, resume) as own,
    ):
        done = exporting.move(opened, output, resume=resume, confirm=confirm, passphrase=own)
    return _with(done, notes=share_notes(output, shares))


def delegate_channel(
    key: StrPath,
    output: StrPath,
    name: str = "",
    *,
    channel_passphrase: bytes | None = None,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    progress: Progress | None = None,
) -> Transfer:
    """Export a lower tree of an HSS key as a channel, which has a seed of its own."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return exporting.delegate(
            opened,
            Path(output),
            name,
            passphrase=channel_passphrase,
            resume=resume,
            confirm=confirm,
            progress=progress,
        )


def import_key(
    key: StrPath,
    export: StrPath,
    *,
    witness: str = "user",
    dry_run: bool = False,
    allow_unmarked: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    export_passphrase: Passphrase | None = None,
) -> Transfer:
    """Make a key file and its ledger from an export, which can be taken only once.

    `passphrase` opens the export. If `export_passphrase` does, `passphrase` is the new key file's.
    """
    source = ExportFile(export)
    stored, ask, warnings = source.export.key, asker(passphrase), []
    secret = _open_export(source, export_passphrase) if export_passphrase is not None else None
    if secret and ask and not dry_run:
        if os.path.lexists(key):
            warnings.append(f"{key} exists already, and keeps the passphrase that it has")
        else:
            stored = stored.with_secret(secret, ask())
    with OpenKey(key, passphrase=passphrase, state=state, key=stored) as opened:
        if secret:
            opened.secret = secret
        if dry_run:
            return importing.rehearse(opened, source)
        done = importing.import_key(opened, source, witness, allow_unmarked=allow_unmarked)
    if stored.release and not read_key(key).secret.encrypted:
        warnings.append(unprotected(Path(key)))
    return _with(done, warnings=warnings)


def cancel_import(
    key: StrPath,
    export: StrPath,
    *,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Free an export from an import that can never finish, so that it can be taken elsewhere."""
    source = ExportFile(export)
    leaves = source.export.leaves
    with OpenKey(key, passphrase=passphrase, state=state, key=source.export.key) as opened:
        source.check_seal(opened.log_key)
        notes = claims.cancel(opened, source, confirm)
    return Transfer.of(source.export.id, leaves, leaves.count, [], notes)


def merge_export(
    key: StrPath,
    export: StrPath,
    *,
    allow_unmarked: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    export_passphrase: Passphrase | None = None,
) -> Transfer:
    """Add an export's leaves, and its log, to the key's ledger."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return importing.merge(
            opened, _unlocked(export, export_passphrase), allow_unmarked=allow_unmarked
        )


def recover_key(
    key: StrPath,
    export: StrPath | None = None,
    *,
    from_witness: bool = False,
    skip: int | None = None,
    witness: str | None = None,
    allow_unmarked: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    export_passphrase: Passphrase | None = None,
) -> Transfer:
    """Let a key sign again after its ledger was lost, damaged, restored or copied."""
    if (export is not None) + from_witness + (skip is not None) != 1:
        ways = f"{option('EXPORT', 'export')}, {option('--from-witness')} and {option('--skip')}"
        raise UsageError(f"give one of {ways}")
    if export is None and export_passphrase is not None:
        raise UsageError("without an export, there is none for that passphrase to open")
    if from_witness and witness:
        raise UsageError(f"{option('--from-witness')} keeps the witness that the ledger had")
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        if export is not None:
            return recovery.recover_from_export(
                opened,
                _unlocked(export, export_passphrase),
                witness,
                even_if_sound=confirm is True,
                allow_unmarked=allow_unmarked,
            )
        if skip is None:
            return recovery.recover_from_witness(opened, confirm)
        return recovery.recover_by_skipping(opened, skip, witness, confirm)


def retire_key(
    key: StrPath,
    reason: str | None = None,
    *,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Give up a key's remaining leaves for good. Devices go on trusting it."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        require(confirm, f"Retire {key}, so that it never signs again?")
        return retiring.retire(opened, reason)


def _own_lock(
    output: Path, passphrase: Passphrase | None, shares: tuple[int, int] | None, resume: bool
) -> AbstractContextManager[bytes | None]:
    if shares and os.path.lexists(output) and not os.path.exists(share_paths(output, 1)[0]):
        raise OutputError(f"{output} already exists, so new shares would not open it")
    return new_protection(output, passphrase, shares, resume=resume)


def _unlocked(export: StrPath, passphrase: Passphrase | None) -> ExportFile:
    """The key file has the export's secret already. Its shares are asked for all the same."""
    source = ExportFile(export)
    if passphrase is not None or source.export.key.secret.sharing:
        _open_export(source, passphrase)
    return source


def _open_export(source: ExportFile, passphrase: Passphrase | None) -> bytes:
    key, ask = source.export.key, asker(passphrase)
    if not key.secret.encrypted:
        raise UsageError(f"{source.path} has no passphrase")
    try:
        return key.unlock(ask() if ask else None)
    except KeyFileError as error:
        raise KeyFileError(f"cannot open {source.path}: {error}") from None


def _with(done: Transfer, warnings: Sequence[str] = (), notes: Sequence[str] = ()) -> Transfer:
    return replace(done, warnings=[*done.warnings, *warnings], notes=[*done.notes, *notes])

"""The operations that move leaves between ledgers, or give them up."""

from __future__ import annotations

from pathlib import Path

from ..errors import UsageError
from ..ledger import claims, exporting, importing, recovery, retiring
from ..ledger.confirming import Confirm, require
from ..ledger.exports import ExportFile
from ..ledger.openkey import OpenKey
from ..ledger.transfer import Transfer
from ..schemes import Progress
from ..support.arguments import Passphrase, StrPath
from ..support.wording import option


def split_key(
    key: StrPath,
    output: StrPath,
    leaves: int = 0,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Give up so many of the highest free leaves, and write them to an export."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return exporting.split(opened, Path(output), leaves, resume=resume, confirm=confirm)


def move_key(
    key: StrPath,
    output: StrPath,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Write an export with all the leaves and the log. The key stops signing here."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return exporting.move(opened, Path(output), resume=resume, confirm=confirm)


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
) -> Transfer:
    """Make a key file and its ledger from an export, which can be taken only once."""
    source = ExportFile(export)
    with OpenKey(key, passphrase=passphrase, state=state, key=source.export.key) as opened:
        if dry_run:
            return importing.rehearse(opened, source)
        return importing.import_key(opened, source, witness, allow_unmarked=allow_unmarked)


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
) -> Transfer:
    """Add an export's leaves, and its log, to the key's ledger."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return importing.merge(opened, ExportFile(export), allow_unmarked=allow_unmarked)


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
) -> Transfer:
    """Let a key sign again after its ledger was lost, damaged, restored or copied."""
    if (export is not None) + from_witness + (skip is not None) != 1:
        ways = f"{option('EXPORT', 'export')}, {option('--from-witness')} and {option('--skip')}"
        raise UsageError(f"give one of {ways}")
    if from_witness and witness:
        raise UsageError(f"{option('--from-witness')} keeps the witness that the ledger had")
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        if export is not None:
            return recovery.recover_from_export(
                opened,
                ExportFile(export),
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

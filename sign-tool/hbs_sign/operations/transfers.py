"""The operations that move leaves between ledgers, or give them up."""

from __future__ import annotations

from pathlib import Path

from ..errors import UsageError
from ..ledger import exporting, importing, recovery, retiring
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
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Give up so many of the highest free leaves, and write them to an export."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return exporting.split(opened, Path(output), leaves, resume=resume)


def move_key(
    key: StrPath,
    output: StrPath,
    *,
    resume: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Write an export with all the leaves and the log. The key stops signing here."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return exporting.move(opened, Path(output), resume=resume)


def delegate_channel(
    key: StrPath,
    output: StrPath,
    name: str = "",
    *,
    channel_passphrase: bytes | None = None,
    resume: bool = False,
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
            progress=progress,
        )


def import_key(
    key: StrPath,
    export: StrPath,
    *,
    witness: str = "user",
    dry_run: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Make a key file and its ledger from an export, which can be taken only once."""
    source = ExportFile(export)
    if dry_run:
        return importing.rehearse(source, passphrase)
    return importing.import_key(
        Path(key), source, passphrase=passphrase, state=state, witness=witness
    )


def merge_export(
    key: StrPath,
    export: StrPath,
    *,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> Transfer:
    """Add an export's leaves, and its log, to the key's ledger."""
    with OpenKey(key, passphrase=passphrase, state=state) as opened:
        return importing.merge(opened, ExportFile(export))


def recover_key(
    key: StrPath,
    export: StrPath | None = None,
    *,
    from_witness: bool = False,
    skip: int | None = None,
    witness: str | None = None,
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
                opened, ExportFile(export), witness, even_if_sound=confirm is True
            )
        if skip is None:
            return recovery.recover_from_witness(opened)
        require(
            confirm,
            f"Is every other copy of this ledger gone for good, having taken at most {skip} "
            "more leaves and exported none?",
        )
        return recovery.recover_by_skipping(opened, skip, witness)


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

"""Taking an export's leaves into a new ledger or an existing one, at most once.

The export file and the witness are told which ledger claims the leaves before that ledger commits.
After a crash, only that ledger can try again.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, KeyFileError, OutputError, PolicyError, RollbackError, UsageError
from ..keys.keyfile import read_key
from ..support.arguments import Passphrase, StrPath
from ..support.document import canonical
from ..support.files import check_writable, write_atomically
from ..support.wording import command
from . import host
from .exports import ExportFile, entry_line
from .openkey import OpenKey
from .records import Entry, Event, Standing
from .stores.table import chain
from .transactions import Change, read_head
from .transfer import Transfer


def import_key(
    path: Path,
    source: ExportFile,
    *,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
    witness: str = "user",
) -> Transfer:
    """Make the key file, unless it is there already, and a ledger of the export's leaves."""
    key = source.export.key
    if os.path.lexists(path):
        _require_same_key(source, path, read_key(path).id)
    else:
        check_writable(path)
    with OpenKey(path, passphrase=passphrase, state=state, key=key) as opened:
        opened.check_witness(witness)
        opened.ledger.check_locking()
        source.check_seal(opened.log_key)
        occupied = UsageError(
            f"the key already has a ledger at {opened.ledger.store.location}; "
            f"use {command('merge', 'merge_export')} to add an export to it"
        )
        refuse_if_taken(source, _claim_of(ledger_id_for(opened, source)))
        if read_head(opened.ledger.store):
            raise occupied
        with taking(source) as warnings, opened.ledger.starting(opened.log_key) as change:
            if change.head:
                raise occupied
            start_from(opened, change, source, witness)
            # The key comes before the commit: a key without a ledger can simply be tried again.
            if not os.path.lexists(path):
                write_atomically(path, key.encode(), mode=0o600, overwrite=False)
    return Transfer.of(source.export.id, source.export.leaves, change.state.free.count, warnings)


def merge(opened: OpenKey, source: ExportFile) -> Transfer:
    """Add an export's leaves, and its log if it has one, to the key's ledger."""
    export = source.export
    check_export(opened, source)
    with taking(source) as warnings, opened.ledger.changing(opened.log_key) as change:
        state = change.state
        if state.standing is Standing.RETIRED:
            raise PolicyError("the key is retired")
        if known := export.leaves & (state.free | state.used):
            raise _taken_twice(source, f"this ledger already has leaves {known}")
        if both := export.used & state.free:
            raise _taken_twice(source, f"its ledger used leaves {both}, which this one holds too")
        claim = _claim_of(state.ledger, state.epoch)
        _refuse_if_seen(change, source, claim)
        _claim(change, source, claim)
        _append_history(change, source)
        merged = replace(
            state,
            free=state.free | export.leaves,
            used=state.used | export.used,
            standing=Standing.ACTIVE,
            unfinished=tuple(other for other in state.unfinished if other != export.id),
        )
        change.append(_imported(source), merged)
    return Transfer.of(export.id, export.leaves, merged.free.count, warnings)


def rehearse(source: ExportFile, passphrase: Passphrase | None) -> Transfer:
    """Check that an export is whole, opens with the passphrase and is not marked as taken."""
    export = source.export
    with OpenKey(source.path, passphrase=passphrase, key=export.key) as opened:
        source.check_seal(opened.log_key)
    refuse_if_taken(source, None)
    return Transfer.of(export.id, export.leaves, export.leaves.count, [])


def check_export(opened: OpenKey, source: ExportFile) -> None:
    _require_same_key(source, opened.path, opened.key.id)
    source.check_seal(opened.log_key)


def ledger_id_for(opened: OpenKey, source: ExportFile) -> str:
    """The same on each try to import one export in one place, and different anywhere else."""
    store = opened.ledger.store
    place = [source.export.id, "" if store.remote else host.machine_id(), store.location]
    return hashlib.sha256(canonical(place).encode()).hexdigest()[:32]


def start_from(opened: OpenKey, change: Change, source: ExportFile, witness: str) -> None:
    """Make the export's leaves the only ones of a ledger with a new identity."""
    export, ledger_id = source.export, ledger_id_for(opened, source)
    seen = change.witness.ledgers.get(ledger_id)
    if seen and seen.began:
        raise _taken_twice(source, f"the witness saw it go to {seen.location}")
    used = export.used | change.head.state.used if change.head else export.used
    if known := export.leaves & used:
        raise _taken_twice(source, f"this ledger has used leaves {known}")
    _refuse_if_seen(change, source, _claim_of(ledger_id))
    state = replace(opened.new_state(ledger_id, export.leaves, witness), used=used)
    _claim(change, source, _claim_of(ledger_id))
    change.start(_imported(source), state)
    _append_history(change, source)


@contextlib.contextmanager
def taking(source: ExportFile) -> Iterator[list[str]]:
    """Around the change that takes an export: mark the file once that change is durable."""
    warnings: list[str] = []
    yield warnings
    try:
        source.mark({"imported": host.timestamp(), "host": host.host_name()})
    except (InputError, OutputError) as error:
        warnings.append(f"{error}; destroy it, and every copy")


def refuse_if_taken(source: ExportFile, claim: str | None) -> None:
    """The first claim in the file wins. A later one only lost a race against it."""
    marks = source.read_marks()
    claimed = marks and marks[0] != canonical({"claim": claim}).encode()
    if claimed or not all(mark.startswith(b'{"claim"') for mark in marks):
        raise _taken_twice(source, "the file is marked as taken")


def _claim(change: Change, source: ExportFile, claim: str) -> None:
    if os.access(source.path, os.W_OK):  # a backup may be on a read-only medium
        source.mark({"claim": claim})
        refuse_if_taken(source, claim)
    change.witness.imports[source.export.id] = claim
    change.witness.save()


def _refuse_if_seen(change: Change, source: ExportFile, claim: str) -> None:
    export = source.export
    refuse_if_taken(source, claim)
    if change.table.about(export.id, Event.IMPORTED):
        raise _taken_twice(source, "this ledger's log shows it")
    if change.witness.imports.get(export.id, claim) != claim:
        raise _taken_twice(source, "the witness saw it go to another ledger")
    if used := export.leaves & change.witness.used:
        raise _taken_twice(source, f"the witness saw leaves {used} used")


def _append_history(change: Change, source: ExportFile) -> None:
    """Copy the export's log entries, but for those that this log already has."""
    if not source.export.entry_count or change.head is None:
        return
    table = change.table
    records = chain(table.page, change.head, table.key_id, table.location)
    known = {_fingerprint(record.portable_entry()) for record in records}
    for entry in source.entries():
        if _fingerprint(entry) not in known:
            change.append(entry)


def _fingerprint(entry: Entry) -> bytes:
    return hashlib.sha256(entry_line(entry)).digest()


def _claim_of(ledger_id: str, epoch: int = 0) -> str:
    return f"{ledger_id}/{epoch}"


def _imported(source: ExportFile) -> Entry:
    export = source.export
    details = {"kind": export.kind, "leaves": export.leaves.to_json()}
    return Entry.now(Event.IMPORTED, details, subject=export.id)


def _require_same_key(source: ExportFile, path: Path, key_id: str) -> None:
    if source.export.key.id != key_id:
        raise KeyFileError(f"{source.path} is an export of another key than {path}")


def _taken_twice(source: ExportFile, evidence: str) -> RollbackError:
    return RollbackError(
        f"the export {source.path} was already imported ({evidence}), and a second import would "
        "reuse its leaves; destroy this copy, and split or move from the ledger that took it"
    )

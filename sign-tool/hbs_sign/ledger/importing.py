"""Taking an export's leaves into a new ledger or an existing one."""

from __future__ import annotations

import os
from dataclasses import replace

from ..errors import KeyFileError, PolicyError, RollbackError, StateError, UsageError
from ..keys.anykey import load_public
from ..keys.keyfile import is_key_file, read_key
from ..support.files import check_writable, write_atomically
from ..support.wording import command, option
from .advice import recover_with
from .claims import Taking, already_imported, refuse_if_taken, taking
from .exports import ExportFile
from .history import append_history
from .openkey import OpenKey
from .policy import Rules, combined
from .records import Entry, Event, Standing, State
from .releasing import releases_in
from .transactions import Change
from .transfer import Transfer


def import_key(
    opened: OpenKey, source: ExportFile, witness: str = "user", *, allow_unmarked: bool = False
) -> Transfer:
    """Make the key file, unless it is there already, and a ledger of the export's leaves."""
    path, export = opened.named, source.export
    if os.path.lexists(path):
        _require_same_key(opened, source, read_key(path).id)
    else:
        check_writable(path)
    opened.check_witness(witness)
    opened.ledger.check_locking()
    source.check_seal(opened.log_key)
    with taking(opened, source, allow_unmarked) as attempt:
        if state := attempt.finish_interrupted():
            return Transfer.of(export.id, export.leaves, state.free.count, attempt.warnings)
        with opened.ledger.starting(opened.log_key) as change:
            if change.head:
                refuse_if_taken(source, change, attempt.place(change.state))
                raise UsageError(
                    f"the key already has a ledger at {change.table.location}; use "
                    f"{command('merge EXPORT', 'merge_export')} to add an export to it"
                )
            start_from(opened, change, attempt, witness)
            notes = change.table.blind_spots()
            # The key comes before the commit: a key without a ledger can simply be tried again.
            if not os.path.lexists(path):
                write_atomically(path, opened.key.encode(), mode=0o600, overwrite=False)
                attempt.new_key_file = path
    return Transfer.of(export.id, export.leaves, change.state.free.count, attempt.warnings, notes)


def merge(opened: OpenKey, source: ExportFile, *, allow_unmarked: bool = False) -> Transfer:
    """Add an export's leaves, and its log if it has one, to the key's ledger."""
    export = source.export
    check_export(opened, source)
    with taking(opened, source, allow_unmarked) as attempt:
        if state := attempt.finish_interrupted():
            return Transfer.of(export.id, export.leaves, state.free.count, attempt.warnings)
        with opened.ledger.changing(opened.log_key) as change:
            state = change.state
            if state.standing is Standing.RETIRED:
                raise PolicyError("the key is retired")
            refuse_if_taken(source, change, attempt.place(state))
            _refuse_overlap(source, change)
            attempt.claim(change, attempt.place(state))
            if export.entry_count:
                append_history(change, source.entries())
            merged = replace(
                state.with_export(export.id, None),
                free=state.free | export.leaves,
                used=state.used | export.used,
                standing=Standing.ACTIVE,
                rules=_merged_rules(state.rules, source),
            )
            change.append(_imported(source), merged)
    return Transfer.of(export.id, export.leaves, merged.free.count, attempt.warnings)


def rehearse(opened: OpenKey, source: ExportFile) -> Transfer:
    """Check an export against its seal, the key, the ledger and the witness, and leave it free."""
    export, path, warnings = source.export, opened.named, []
    if is_key_file(path):
        _require_same_key(opened, source, read_key(path).id)
    elif os.path.lexists(path) and load_public(path).hash != export.key.public.hash:
        raise _another_key(opened, source)
    source.check_seal(opened.log_key)

    def look(view: Change) -> None:
        refuse_if_taken(source, view, None)
        if view.head:
            _refuse_overlap(source, view)

    try:
        opened.ledger.survey(opened.log_key, look, even_if_damaged=False)
    except RollbackError:
        raise
    except StateError as error:
        warnings.append(f"the export was not checked against the ledger: {error}")
        opened.ledger.survey_witness(look)
    if obstacle := source.marking_obstacle():
        warnings.append(
            f"{source.path} cannot be marked ({obstacle}), so it would not show an earlier import, "
            f"and taking it needs {option('--allow-unmarked')}"
        )
    unmatched = f"{path} does not exist, so the export was not checked against a key"
    notes = [] if os.path.lexists(path) else [unmatched]
    return Transfer.of(export.id, export.leaves, export.leaves.count, warnings, notes)


def check_export(opened: OpenKey, source: ExportFile) -> None:
    _require_same_key(opened, source, opened.key.id)
    source.check_seal(opened.log_key)


def check_start(change: Change, attempt: Taking, old: State | None) -> None:
    """Raise whatever stands against starting a ledger from the export, in place of `old`."""
    source = attempt.source
    attempt.check(change, attempt.place())
    if old and (known := source.export.leaves & old.used):
        raise already_imported(source, f"this ledger has used leaves {known}")


def start_from(opened: OpenKey, change: Change, attempt: Taking, witness: str) -> None:
    """Make the export's leaves the only ones of a ledger with a new identity."""
    source, old = attempt.source, change.state if change.head else None
    export = source.export
    check_start(change, attempt, old)
    claim = attempt.claim(change, attempt.place())
    # A reserve knows only the releases before it was split off. The witness may know later ones.
    seen = [each.state.rules for each in reversed(change.witness.ledgers.values())]
    rules = _with_log(combined([*seen, old.rules if old else None, export.rules]), source)
    state = opened.new_state(claim.new_ledger, export.leaves, witness)
    used = export.used | old.used if old else export.used
    change.start(_imported(source), replace(state, used=used, rules=rules))
    if export.entry_count:
        append_history(change, source.entries())


def _merged_rules(own: Rules | None, source: ExportFile) -> Rules | None:
    """A ledger that keeps rules keeps its policy, even if that is none."""
    theirs = source.export.rules
    return _with_log(own.after(theirs.latest if theirs else ()) if own else theirs, source)


def _with_log(rules: Rules | None, source: ExportFile) -> Rules | None:
    """An export without a policy tells of its releases only in its log."""
    if rules is None or source.export.rules:
        return rules
    return rules.after(releases_in(source.entries()))


def _refuse_overlap(source: ExportFile, view: Change) -> None:
    export, state = source.export, view.state
    if used := export.leaves & state.used:
        raise already_imported(source, f"this ledger has used leaves {used}")
    if both := (export.leaves | export.used) & state.free:
        raise RollbackError(
            f"the ledger {view.table.location} offers leaves that {source.path} accounts for too "
            f"({both}), so the ledger is an old copy and must not sign; go on from the export "
            f"with {recover_with('--yes EXPORT', 'export, confirm=True')}"
        )


def _imported(source: ExportFile) -> Entry:
    export = source.export
    details = {"kind": export.kind, "leaves": export.leaves.to_json()}
    return Entry.now(Event.IMPORTED, details, subject=export.id)


def _require_same_key(opened: OpenKey, source: ExportFile, key_id: str) -> None:
    if source.export.key.id != key_id:
        raise _another_key(opened, source)


def _another_key(opened: OpenKey, source: ExportFile) -> KeyFileError:
    return KeyFileError(f"{source.path} is an export of another key than {opened.path}")

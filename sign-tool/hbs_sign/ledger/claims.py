"""Seeing to it that an export is taken at most once.

Before a ledger commits an export's leaves, a claim goes into the witness and then into the export
file, where the first claim wins. Part of a claim is random and is kept by the witness alone, so two
machines that look alike still differ, and after a crash only the claimant can try again.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, OutputError, RollbackError, SignToolError, UsageError
from ..support.document import canonical
from ..support.wording import command, option
from . import host
from .advice import recovery_help
from .confirming import Confirm, require
from .exports import ExportFile, Mark
from .openkey import OpenKey
from .records import Event, State
from .stores.filesystems import untrusted_file_system
from .stores.sqlite import SqliteStore
from .stores.store import Access
from .transactions import Change
from .witnesses.notices import read_notices
from .witnesses.witness import Claim, Witness


class Taking:
    """One attempt to take an export, within `taking()`."""

    def __init__(self, opened: OpenKey, source: ExportFile, allow_unmarked: bool) -> None:
        self._opened, self.source, self._allow_unmarked = opened, source, allow_unmarked
        self.warnings: list[str] = []
        #: A key file that this attempt wrote, and which goes again if the attempt fails.
        self.new_key_file: Path | None = None
        self._claim: Claim | None = None

    def place(self, state: State | None = None) -> str:
        """What names the ledger that takes the export: the one with `state`, or a new one here."""
        if state:
            return f"{state.ledger}/{state.epoch}"
        store = self._opened.ledger.store
        parts = [self.source.export.id, "" if store.remote else host.machine_id(), store.location]
        return f"{hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]}/0"

    def check(self, view: Change, place: str) -> None:
        """Raise whatever stands against taking the export, and change nothing."""
        refuse_if_taken(self.source, view, place)
        obstacle = self.source.marking_obstacle()
        if obstacle and not self._allow_unmarked:
            raise OutputError(
                f"{self.source.path} cannot be marked as imported ({obstacle}), so nothing would "
                "stop a second import from reusing its leaves; make this very file writable, or "
                f"promise with {option('--allow-unmarked')} that it was never imported and never "
                "will be again"
            )

    def claim(self, change: Change, place: str) -> Claim:
        """Check, and then claim. This must be followed by the commit."""
        self.check(change, place)
        source, location = self.source, change.table.location
        earlier = change.witness.imports.get(source.export.id)
        claim = Claim(earlier.name if earlier else f"{place}/{os.urandom(16).hex()}", location)
        self._claim = change.witness.imports[source.export.id] = claim
        change.witness.save()
        if not (self._allow_unmarked and source.marking_obstacle()):
            if not source.read_marks():
                who = f"{host.identity()} at {host.timestamp()}"
                source.mark({"claim": claim.name, "ledger": location, "by": who})
            marks = source.read_marks()
            if not marks or marks[0].claim != claim.name:
                raise _unfinished(source, marks[0] if marks else Mark())
        change.taken_export = source.export.id
        return claim

    def finish_interrupted(self) -> State | None:
        """The ledger's state, if an earlier attempt here got as far as its commit."""
        export, marks = self.source.export, self.source.read_marks()
        if not marks or any(mark.imported for mark in marks):
            return None
        with (
            contextlib.suppress(SignToolError),
            self._opened.ledger.changing(self._opened.log_key) as change,
        ):
            ours = change.witness.imports.get(export.id)
            if ours and ours.name == marks[0].claim and _has_imported(change, export.id):
                change.witness.settle(export.id)
                change.witness.save()
                return change.state
        return None

    def mark_as_imported(self) -> None:
        source, location = self.source, self._opened.ledger.store.location
        try:
            source.mark({"imported": host.timestamp(), "ledger": location, "by": host.identity()})
        except (InputError, OutputError) as error:
            self.warnings.append(
                f"{error}; a second import elsewhere may not be noticed, and would reuse its "
                f"leaves, so back up the key file {self._opened.path} and then destroy the export"
            )
        if kind := untrusted_file_system(Path(os.path.realpath(source.path))):
            self.warnings.append(
                f"{source.path} is on a shared file system ({kind}), where two imports at the same "
                "moment may miss each other's marks; make sure that nobody else imported it"
            )

    def withdraw(self) -> bool:
        """After a failure, take the claim back if it is certain that no ledger has the leaves."""
        ledger, claim = self._opened.ledger, self._claim
        if claim is None:
            return True

        def take_back(view: Change) -> bool:
            if _has_imported(view, self.source.export.id):
                return False
            _forget(view.witness, self.source, claim.name)
            if self.new_key_file and view.head is None:
                self.new_key_file.unlink()
            return True

        # A server may still carry out a commit whose answer was lost.
        if ledger.store.commit_in_doubt:
            return False
        with contextlib.suppress(SignToolError, OSError):
            return ledger.survey(self._opened.log_key, take_back, even_if_damaged=False)
        return False


@contextlib.contextmanager
def taking(opened: OpenKey, source: ExportFile, allow_unmarked: bool) -> Iterator[Taking]:
    """Around the change that takes an export. A failure leaves the export free, if it can."""
    attempt = Taking(opened, source, allow_unmarked)
    try:
        yield attempt
    except BaseException as error:
        if not attempt.withdraw() and isinstance(error, SignToolError):
            error.args = (f"{error}; the import is unfinished, so repeat it here to finish it",)
        raise
    attempt.mark_as_imported()


def refuse_if_taken(source: ExportFile, view: Change, place: str | None) -> None:
    """Raise unless the export is free, or was claimed by this user for `place` and no more."""
    marks, ours = source.read_marks(), view.witness.imports.get(source.export.id)
    # An earlier release kept no note of whether its claim had led to a commit.
    resumable = ours and ours.place == place and (ours.pending or ours.name == place)
    _refuse_if_finished(source, view, marks, trust_witness=not resumable)
    if marks and not (resumable and ours and marks[0].claim == ours.name):
        raise _unfinished(source, marks[0])
    if ours and not resumable:
        raise _unfinished(source, Mark(ledger=ours.pending))


def cancel(opened: OpenKey, source: ExportFile, confirm: Confirm) -> list[str]:
    """Free an export from an import that never finished. Returns notes for the operator."""
    export = source.export

    def unfinished(view: Change) -> Mark:
        marks, ours = source.read_marks(), view.witness.imports.get(export.id)
        _refuse_if_finished(source, view, marks, trust_witness=True)
        if not (marks or ours):
            raise UsageError(f"no import of {source.path} is unfinished")
        mark = marks[0] if marks else Mark(ledger=ours.pending if ours else None)
        if mark.ledger and _file_has_imported(Path(mark.ledger), export.key.id, export.id):
            raise already_imported(source, "that ledger's log shows it", mark.ledger)
        return mark

    mark = opened.ledger.survey(opened.log_key, unfinished)
    require(
        confirm,
        f"Has the import into {mark.ledger or 'the other ledger'} stopped for good, so that no "
        f"ledger there has ever signed with leaves {export.leaves}, or ever will?",
    )

    def take_back(view: Change) -> None:
        if unfinished(view) != mark:
            raise _unfinished(source, mark)
        _forget(view.witness, source, mark.claim)

    opened.ledger.survey(opened.log_key, take_back)
    return ["if that import did finish, taking the export again will reuse its leaves unnoticed"]


def already_imported(source: ExportFile, evidence: str, where: str | None = None) -> RollbackError:
    return RollbackError(
        f"the export {source.path} was already imported ({evidence}), and a second import would "
        f"reuse its leaves; they belong to the ledger {where or 'that took it'} now, so sign, "
        f"split or move there; if that ledger is lost, see {recovery_help()}"
    )


def _refuse_if_finished(
    source: ExportFile, view: Change, marks: list[Mark], *, trust_witness: bool
) -> None:
    export, witness = source.export, view.witness
    ours = witness.imports.get(export.id)
    if done := next((mark for mark in marks if mark.imported), None):
        raise already_imported(source, "the file is marked as taken", done.ledger)
    if _has_imported(view, export.id):
        raise already_imported(source, "this ledger's log shows it", view.table.location)
    seen = witness.ledgers.get(ours.new_ledger) if ours else None
    # A claim of release 0.1.0 to merge names a ledger that had begun anyway.
    merging = ours and view.head and ours.name == f"{view.state.ledger}/{view.state.epoch}"
    if seen and seen.began and not merging:
        raise already_imported(source, "the witness saw it go there", seen.location)
    if (
        ours
        and ours.name != ours.place
        and (later := read_notices(view.notice_places, ours.new_ledger, strict=False))
    ):
        raise already_imported(source, f"{later[0].by} has recovered its ledger", later[0].location)
    if used := export.leaves & witness.used:
        raise already_imported(source, f"the witness saw leaves {used} used")
    if ours and trust_witness and not ours.pending and not (marks and ours.name == ours.place):
        raise already_imported(source, "the witness saw it go to another ledger")


def _unfinished(source: ExportFile, mark: Mark) -> RollbackError:
    where = f" into {mark.ledger}" if mark.ledger else ""
    who = f", begun by {mark.by}," if mark.by else ""
    return RollbackError(
        f"an import of {source.path}{where}{who} is unfinished or still under way, so keep the "
        "export; finish that import by repeating its command there as the same user, or if it can "
        f"never finish, free the export with {command('import --cancel EXPORT', 'cancel_import')}"
    )


def _has_imported(view: Change, export: str) -> bool:
    return bool(view.table.about(export, Event.IMPORTED))


def _file_has_imported(ledger: Path, key_id: str, export: str) -> bool:
    if ledger.is_absolute() and os.path.isfile(ledger):
        store = SqliteStore(ledger, key_id)
        with contextlib.suppress(SignToolError), store.transaction(Access.READ) as table:
            return bool(table.about(export, Event.IMPORTED))
    return False


def _forget(witness: Witness, source: ExportFile, in_file: str | None) -> None:
    """Remove a claim from the file, and this user's from the witness with what it announced."""
    if in_file:
        source.unmark(in_file)
    ours = witness.imports.get(source.export.id)
    if ours:
        del witness.imports[source.export.id]
        seen = witness.ledgers.get(ours.new_ledger)
        if seen and not seen.began:
            del witness.ledgers[ours.new_ledger]
        witness.save()

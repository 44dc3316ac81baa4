"""A ledger and its witnesses, kept in step.

A change is committed to the ledger, then noted by the witness, then counted by the TPM, all under
the witness's lock, and only then does the caller act on it. After a crash a witness can therefore
be behind the ledger, which is harmless, but never ahead: that always means a restore or a copy.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..errors import PolicyError, RollbackError, StateError
from ..support.document import validated
from ..support.files import beside
from ..support.wording import command, option
from . import host
from .advice import last_resorts, recover_with, recovery_help
from .records import Counter, Entry, Event, Keeper, Pending, Record, Standing, State
from .stores.store import Access, Store
from .stores.table import DamagedLedgerError, ForeignLedgerError, MissingLedgerError, Table, chain
from .witnesses.notices import Notice, post_notice, read_notices
from .witnesses.witness import Sighting, Witness, open_witness

if TYPE_CHECKING:
    from ..keys.keyfile import KeyFile

T = TypeVar("T")


class Change:
    """One transaction on a ledger. It is durable and witnessed when the `with` block has ended."""

    def __init__(
        self, table: Table, witness: Witness, log_key: bytes | None, key_path: Path
    ) -> None:
        self.key_path = key_path
        self.table = table
        self.witness = witness
        self.head = table.head()
        self.appended = False
        #: The ID of an export whose leaves this change takes.
        self.taken_export: str | None = None
        self._log_key = log_key
        if self.head and log_key and not self.head.sealed_by(log_key):
            fault = "its newest record was not written with this key"
            raise DamagedLedgerError(table.location, fault)

    @property
    def state(self) -> State:
        if self.head is None:
            raise MissingLedgerError(self.table.location)
        return self.head.state

    def append(self, entry: Entry, state: State | None = None) -> Record:
        """Log `entry`, and with it a new state if one is given."""
        assert self._log_key is not None
        state = self.kept(state or self.state)
        if state.counter and not self.appended:
            state = replace(state, counter=Counter(state.counter.index, state.counter.value + 1))
        # The chain starts from the key, so that a log cannot pass for another key's.
        number, previous = (
            (self.head.number, self.head.hash) if self.head else (0, self.table.key_id)
        )
        self.head = Record.make(number + 1, previous, entry, state, self._log_key)
        self.table.append(self.head)
        self.appended = True
        return self.head

    def kept(self, state: State) -> State:
        """A state, with what vouches for it here and now."""
        path, backup = self.witness.path, self.table.backup()
        keeper = Keeper(str(path), host.identity()) if path and not state.shared else None
        return replace(state, keeper=keeper, backup=state.backup if backup is None else backup)

    def described(self, state: State) -> State:
        """A state in which each unfinished export is pending, if need be from the log."""
        pending = {}
        for export in state.unfinished:
            if export in state.pending:
                pending[export] = state.pending[export]
            elif begun := self.table.about(export, Event.EXPORTED):
                pins = [each.entry.details for each in self.table.about(export, Event.SEALED)]
                pending[export] = validated(begun[0].entry.details | (pins or [{}])[0], Pending)
        return replace(state, pending=pending)

    @property
    def notice_places(self) -> list[Path]:
        return [self.key_path, *([self.witness.path] if self.witness.path else [])]

    def superseding(self, state: State) -> Notice | None:
        """The notice of a later recovery than the one that `state` comes from, if there is one."""
        notices = read_notices(self.notice_places, state.ledger)
        if notices and notices[-1].state.epoch > state.epoch:
            self._remember(notices[-1])
            return notices[-1]
        return None

    def _remember(self, notice: Notice) -> None:
        """Keep word of a recovery beside the witness, where a restored key folder leaves it be."""
        path = self.witness.path
        seen = self.witness.ledgers.get(notice.state.ledger)
        if path and seen:
            kept = read_notices([path], notice.state.ledger)
            if not kept or kept[0].state.epoch <= seen.state.epoch < notice.state.epoch:
                post_notice(path, notice)

    def start(self, entry: Entry, state: State) -> None:
        """Begin a new ledger, or a new epoch of one, in this place."""
        state = replace(self.kept(state), place=self.table.place())
        # The witness hears first, or a crash after the commit would leave what looks like a copy.
        self.witness.note(0, "", state, self.table.location)
        self.append(entry, state)

    def check(self) -> None:
        """Raise RollbackError unless everything that can vouch for the ledger does."""
        if self.table.is_standby():
            return  # nothing can be written here, and a witness may rightly be ahead
        self._check_place()
        self._check_sighting()
        if notice := self.superseding(self.state):
            raise RollbackError(
                f"the ledger {self.table.location} is from before a recovery by {notice.by}; use "
                f"the recovered ledger at {notice.location}, or if that is lost or the recovery "
                f"was interrupted, see {recovery_help()}"
            )
        if reused := self.state.free & self.witness.used:
            raise RollbackError(
                f"the ledger {self.table.location} offers leaves that were already used "
                f"({reused}): it was restored, or an export was imported twice; "
                f"see {recovery_help()}"
            )
        self._check_counter()

    def holds(self, seen: Sighting) -> bool:
        """Whether this ledger has come by way of what the witness saw."""
        if seen.number == 0:
            return seen.state.epoch == self.state.epoch
        record = self.table.record(seen.number)
        return record is not None and record.hash == seen.hash

    def _check_place(self) -> None:
        if self.head and self.table.was_restored(self.head):
            raise RollbackError(
                f"the database {self.table.location} was restored, copied, upgraded or failed "
                "over since the key last signed, so it may have forgotten leaves; "
                f"see {recovery_help()}"
            )

    def _check_sighting(self) -> None:
        state, location = self.state, self.table.location
        seen = self.witness.sighting(state.ledger)
        if seen is None or seen.state.epoch < state.epoch:
            if state.shared:
                return
            if seen:
                self._remember(Notice(state, location, state.keeper.user if state.keeper else "?"))
            raise RollbackError(
                f"the ledger {location} was copied from another machine or user, or its witness "
                f"{self.witness.path} is lost; run {command('move', 'move_key')} where the key "
                f"last signed and {command('import', 'import_key')} here, or if that place is "
                f"gone, see {recovery_help()}"
            )
        if seen.state.epoch > state.epoch:
            raise RollbackError(
                f"the ledger {location} is from before a recovery; use the recovered ledger at "
                f"{seen.location}, or if that is lost or the recovery was interrupted, see "
                f"{recovery_help()}"
            )
        if not self.holds(seen):
            remote = bool(state.place)
            way = recover_with("--from-witness", "from_witness=True")
            raise RollbackError(
                f"the ledger {location} was restored or is an old copy: it lacks record "
                f"{seen.number}, which the witness saw at {seen.location}; use the current "
                f"ledger, or if that is lost, {last_resorts() if remote else f'run {way}'}"
            )

    def _check_counter(self) -> None:
        counter = self.state.counter
        if counter is None:
            return

        from .witnesses import tpm

        actual = tpm.read(counter.index)
        if actual == counter.value - 1:  # a crash came between the commit and the count
            if self._log_key is not None:
                tpm.advance(counter)
        elif actual != counter.value:
            raise RollbackError(
                f"the ledger {self.table.location} expects TPM counter {counter.index:#x} at "
                f"{counter.value}, but it is at {actual}: the disk was restored, or this is "
                f"another TPM; see {recovery_help()}"
            )


@dataclass(frozen=True)
class Ledger:
    store: Store
    key: KeyFile
    key_path: Path
    #: What its witness is called, if not as the key is.
    witness_name: str | None = None

    @contextlib.contextmanager
    def reading(self) -> Iterator[Change]:
        """A checked view, which needs no passphrase."""
        with self._transaction(Access.READ, None) as view:
            self._check(view)
            yield view

    @contextlib.contextmanager
    def changing(self, log_key: bytes) -> Iterator[Change]:
        with self._transaction(Access.WRITE, log_key) as change:
            self._check(change)
            yield change

    def starting(
        self, log_key: bytes, *, recovering: bool = False
    ) -> contextlib.AbstractContextManager[Change]:
        """An unchecked change, for a ledger that does not exist yet or is being recovered."""
        return self._transaction(Access.CREATE, log_key, recovering)

    def unchecked(self, log_key: bytes) -> contextlib.AbstractContextManager[Change]:
        """A view for recovery, which asks no witness."""
        return self._transaction(Access.READ, log_key, recovering=True)

    def survey(
        self, log_key: bytes, look: Callable[[Change], T], *, even_if_damaged: bool = True
    ) -> T:
        """Call `look` with an unchecked view, which is empty if the ledger cannot be had."""
        unreadable = (MissingLedgerError, *([DamagedLedgerError] if even_if_damaged else []))
        with contextlib.suppress(*unreadable), self.unchecked(log_key) as view:
            return look(view)
        return self.survey_witness(look)

    def survey_witness(self, look: Callable[[Change], T]) -> T:
        """Call `look` with a view of the witness and no ledger."""
        empty = Table(lambda *_: [], self.key.id, self.store.location)
        with open_witness(self.witness_name or self.key.id, replace_damaged=True) as witness:
            return look(Change(empty, witness, None, self.key_path))

    def check_locking(self) -> list[str]:
        """Refuse a store whose locks cannot be trusted. A development key gets a warning."""
        hazard = self.store.lock_hazard() if self.key.public.type.stateful else None
        if hazard and not self.key.development:
            raise StateError(hazard)
        return [hazard] if hazard else []

    def _check(self, change: Change) -> None:
        if change.head is None:
            raise MissingLedgerError(self.store.location)
        if self.key.public.type.stateful:
            change.check()

    @contextlib.contextmanager
    def _transaction(
        self, access: Access, log_key: bytes | None, recovering: bool = False
    ) -> Iterator[Change]:
        self.check_locking()
        # A stateless key has nothing to roll back, and must sign wherever it is taken.
        witnessed = (self.witness_name or self.key.id) if self.key.public.type.stateful else None
        with open_witness(witnessed, replace_damaged=recovering) as witness:
            try:
                with self.store.transaction(access) as table:
                    change = Change(table, witness, log_key, self.key_path)
                    yield change
            except MissingLedgerError:
                places = [None, *(seen.location for seen in witness.ledgers.values())]
                raise MissingLedgerError(self.store.location, places[-1]) from None
            except DamagedLedgerError:
                self._require_ours(witness)
                raise
            if change.head and change.appended:
                head = change.head
                if change.taken_export:
                    witness.settle(change.taken_export)
                witness.note(head.number, head.hash, head.state, self.store.location)
                if head.state.counter:
                    from .witnesses import tpm

                    tpm.advance(head.state.counter)

    def _require_ours(self, witness: Witness) -> None:
        """Tell a damaged ledger, which a recovery may set aside, from a file that never was one."""
        location = self.store.location
        expected = [os.path.realpath(beside(self.key_path, ".state"))]
        expected += [seen.location for seen in witness.ledgers.values() if seen.began]
        if location not in expected and not self.store.resembles_a_ledger():
            raise ForeignLedgerError(
                f"{location} is not a ledger, and was left as it is; check {option('--state')}"
            ) from None


def require_active(state: State) -> None:
    if state.standing is Standing.RETIRED:
        raise PolicyError("the key is retired")
    if state.standing is Standing.MOVED:
        interrupted = any(
            name not in state.pending or state.pending[name].kind == "move"
            for name in state.unfinished
        )
        resume = command("move --resume -o EXPORT", "move_key").replace("()", "(resume=True)")
        raise PolicyError(
            "the key was moved away from here; "
            + (f"the move was interrupted, so finish it with {resume}, and " if interrupted else "")
            + "sign where its export is imported, or take the export back with "
            f"{command('merge EXPORT', 'merge_export')}"
        )


def read_head(store: Store) -> Record | None:
    """The newest record, with no word from any witness."""
    try:
        with store.transaction(Access.READ) as table:
            return table.head()
    except MissingLedgerError:
        return None


def read_log(store: Store, last: Record | None = None) -> Iterator[Record]:
    """Every record up to `last` or the newest, checked as a chain. Signers are not held up."""

    def page(after: int) -> list[Record]:
        with store.transaction(Access.READ) as table:
            return table.page(after)

    last = last or read_head(store)
    if last is None:
        raise MissingLedgerError(store.location)
    return chain(page, last, store.key_id, store.location)


def check_log(store: Store) -> None:
    """Read everything, and raise DamagedLedgerError at the first fault."""
    with store.transaction(Access.READ) as table:
        table.check_structure()
    for _ in read_log(store):
        pass

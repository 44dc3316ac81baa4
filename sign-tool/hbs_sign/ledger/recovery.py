"""Ways forward for a key whose ledger is lost, damaged or refused."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..errors import RollbackError, SignToolError, StateError, UsageError
from ..support.ranges import Leaves
from ..support.wording import command, option
from .advice import recover_with
from .exports import ExportFile
from .importing import check_export, start_from, taking
from .openkey import OpenKey
from .records import Counter, Entry, Event, State
from .stores.table import DamagedLedgerError, MissingLedgerError
from .transactions import Change, check_log, require_active
from .transfer import Transfer
from .witnesses import tpm
from .witnesses.witness import Sighting


@dataclass(frozen=True)
class _Recovery:
    change: Change
    # The last state of the old ledger, if that much of it could be read.
    old: State | None
    warnings: list[str]

    @property
    def witness(self) -> str:
        """The kind of witness that the ledger had, so that a recovery does not drop a TPM."""
        sightings, place = self.change.witness.ledgers.values(), self.change.table.location
        known = [seen.state for seen in sightings if seen.location == place and seen.began]
        state = self.old or (known[-1] if known else None)
        return "tpm" if state and state.counter else "user"


def recover_from_export(
    opened: OpenKey,
    source: ExportFile,
    witness: str | None = None,
    *,
    even_if_sound: bool = False,
) -> Transfer:
    """Abandon whatever the ledger held, and go on with a reserve. This relies on no memory.

    A ledger that was restored together with its witness looks sound, so only the operator knows.
    """
    export = source.export
    opened.check_witness(witness or "user")
    check_export(opened, source)
    with taking(source) as warnings, _recovering(opened, even_if_sound=even_if_sound) as recovery:
        start_from(opened, recovery.change, source, witness or recovery.witness)
        _disown_predecessors(recovery)
        abandoned = recovery.old.free - export.leaves if recovery.old else Leaves()
        recovery.change.append(_recovered("export", abandoned))
    return Transfer.of(export.id, export.leaves, export.leaves.count, recovery.warnings + warnings)


def recover_from_witness(opened: OpenKey) -> Transfer:
    """Go on from where this user's witness last saw the ledger."""
    with _recovering(opened, vet=_last_sighting) as recovery:
        state = _last_sighting(recovery).state
        require_active(state)
        if state.counter:
            actual = tpm.read(state.counter.index)
            if actual not in (state.counter.value, state.counter.value - 1):
                raise RollbackError(
                    "the TPM shows that the witness was restored too; recover from an export"
                )
            state = replace(state, counter=Counter(state.counter.index, actual))
        return _new_epoch(recovery, "witness", state, 0)


def recover_by_skipping(opened: OpenKey, count: int, witness: str | None = None) -> Transfer:
    """Trust this copy of the ledger, on the operator's word that it missed at most `count` leaves.

    Whatever the witnesses know is taken into account as well.
    """
    if count < 0:
        raise UsageError("the number of leaves to skip cannot be negative")
    opened.check_witness(witness or "user")
    with _recovering(opened, needs_ledger=True, even_if_sound=True) as recovery:
        change, old = recovery.change, recovery.old
        assert old is not None
        require_active(old)
        free, used, counter = old.free, old.used, None
        seen = change.witness.ledgers.get(old.ledger)
        if seen and not (change.head and change.holds(seen)):
            require_active(seen.state)
            free, used = free & seen.state.free, used | seen.state.used
        if old.counter and witness != "user":
            # Keeping the counter, if it can be read, is what disowns other copies of this disk.
            with contextlib.suppress(StateError):
                counter = Counter(old.counter.index, tpm.read(old.counter.index))
                count = max(count, counter.value - old.counter.value)
        if counter:
            state = State.new(old.ledger, free, counter=counter)
        else:
            state = opened.new_state(old.ledger, free, witness or recovery.witness)
        return _new_epoch(recovery, "skip", replace(state, used=used), count)


@contextlib.contextmanager
def _recovering(
    opened: OpenKey,
    *,
    needs_ledger: bool = False,
    even_if_sound: bool = False,
    vet: Callable[[_Recovery], object] | None = None,
) -> Iterator[_Recovery]:
    """A change to a ledger that must not sign as it is. A damaged one is set aside first.

    `vet` may refuse before that, or a second try would lack the evidence that stopped the first.
    """
    ledger, location = opened.ledger, opened.ledger.store.location
    if not opened.key.public.type.stateful:
        raise UsageError("a stateless key has no state to recover: it signs without a ledger")
    old, damaged = None, False
    try:
        with ledger.unchecked(opened.log_key) as view:
            old = view.state
        check_log(ledger.store)
    except MissingLedgerError:
        pass
    except DamagedLedgerError:
        damaged = True
    if needs_ledger and old is None:
        raise StateError(
            f"{option('--skip')} needs a readable ledger, and there is none at {location}; put "
            "its newest backup there, or recover from an export"
        )
    if damaged and old and vet:
        with ledger.unchecked(opened.log_key) as view:
            vet(_Recovery(view, old, []))
    warnings = [f"the damaged ledger is kept as {ledger.store.set_aside()}"] if damaged else []
    try:
        with ledger.starting(opened.log_key, recovering=True) as change:
            if not even_if_sound and _can_sign(change):
                raise UsageError(
                    f"the ledger {location} looks sound. So does one that was restored with the "
                    "whole disk: in that case run "
                    f"{recover_with('--yes EXPORT', 'export, confirm=True')}, which abandons its "
                    "leaves. Only if nothing was restored, add an export with "
                    f"{command('merge', 'merge_export')}"
                )
            yield _Recovery(change, change.state if change.head else old, warnings)
    except SignToolError as error:
        error.args = ("; ".join([str(error), *warnings]),)
        raise


def _can_sign(change: Change) -> bool:
    try:
        change.check()
    except StateError:
        return False
    return not change.witness.was_damaged


def _last_sighting(recovery: _Recovery) -> Sighting:
    """What the witness knows of this ledger, or if that is lost, of the last one in its place."""
    change, old = recovery.change, recovery.old
    known = [seen for name in change.witness.ledgers if (seen := change.witness.sighting(name))]
    known = [seen for seen in known if seen.began]
    if old:
        known = [s for s in known if s.state.ledger == old.ledger and s.state.epoch >= old.epoch]
    else:
        known = [seen for seen in known if seen.location == change.table.location]
    if not known:
        raise RollbackError(
            f"this user's witness does not know the ledger {change.table.location}; "
            "recover from an export"
        )
    if known[-1].state.shared or change.table.place():
        raise RollbackError(
            "other signers may have used this ledger unseen by this user's witness; recover from "
            f"an export, or with {option('--skip')}"
        )
    return known[-1]


def _next_epoch(recovery: _Recovery) -> int:
    earlier = [seen.state.epoch for seen in recovery.change.witness.ledgers.values()]
    earlier += [recovery.old.epoch] if recovery.old else []
    # The clock keeps apart two recoveries from one backup, which know nothing of each other.
    return max(time.time_ns() // 1_000_000, *(number + 1 for number in earlier))


def _disown_predecessors(recovery: _Recovery) -> None:
    """Have the witness refuse the ledgers that a new one replaces, should a backup bring one back.

    What the witness saw of them may be as stale as they are.
    """
    change, epoch = recovery.change, _next_epoch(recovery)
    place, sightings = change.table.location, change.witness.ledgers.values()
    here = [seen.state for seen in sightings if seen.location == place and seen.began]
    replaced = {state.ledger: state for state in here}
    if recovery.old:
        replaced[recovery.old.ledger] = recovery.old
    replaced.pop(change.state.ledger, None)
    for state in replaced.values():
        change.witness.note(0, "", replace(state, epoch=epoch, free=Leaves()), place)


def _new_epoch(recovery: _Recovery, method: str, state: State, skip: int) -> Transfer:
    change, witness, epoch = recovery.change, recovery.change.witness, _next_epoch(recovery)
    free = state.free - witness.used
    skipped = free.lowest(skip)
    free -= skipped
    # An export that looks unfinished here may have been delivered in the part that was lost.
    change.start(_recovered(method, skipped), replace(state, epoch=epoch, free=free, unfinished=()))
    return Transfer.of(None, free, free.count, recovery.warnings)


def _recovered(method: str, abandoned: Leaves) -> Entry:
    return Entry.now(Event.RECOVERED, {"method": method, "leaves": abandoned.to_json()})

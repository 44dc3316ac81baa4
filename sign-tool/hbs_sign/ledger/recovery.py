"""Ways forward for a key whose ledger is lost, damaged or refused.

Each way is planned twice: first without changing anything, which is where it may be refused, and
again under the lock with which it is carried out.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..errors import PolicyError, RollbackError, SignToolError, StateError, UsageError
from ..support.ranges import Leaves
from ..support.wording import command, option
from . import host
from .advice import last_resorts, recover_with
from .claims import taking
from .confirming import Confirm, require
from .exports import ExportFile
from .history import append_history, carried
from .importing import check_export, check_start, start_from
from .openkey import OpenKey
from .records import Counter, Entry, Event, Record, Standing, State
from .scanning import Scan
from .stores.store import Store
from .stores.table import DamagedLedgerError, MissingLedgerError
from .succession import Predecessors, next_epoch, supersede, trace
from .transactions import Change, check_log, require_active
from .transfer import Transfer
from .witnesses import tpm
from .witnesses.notices import Notice, post_notice
from .witnesses.witness import Sighting


@dataclass(frozen=True)
class _Plan:
    """How a ledger goes on under its own identity."""

    state: State
    predecessors: Predecessors
    skipped: Leaves = field(default_factory=Leaves)


class _Recovery:
    """The ledger that is to be recovered, as it was found."""

    def __init__(self, opened: OpenKey) -> None:
        if not opened.key.public.type.stateful:
            raise UsageError("a stateless key has no state to recover: it signs without a ledger")
        self.opened, self.location = opened, opened.ledger.store.location
        self.warnings: list[str] = []
        #: The last state of the old ledger, if that much of it could be read.
        self.old: State | None = None
        self.fault: str | None = None
        try:
            with opened.ledger.unchecked(opened.log_key) as view:
                self.old = view.state
            check_log(opened.ledger.store)
        except MissingLedgerError:
            pass
        except DamagedLedgerError as error:
            self.fault = error.fault
        # What a damaged ledger still tells: its sound records' hashes, and the newest of them.
        self._hashes: dict[int, str] = {}
        self._last_sound: Record | None = None
        for record in self._sound_records(opened.ledger.store) if self.fault else ():
            self._hashes[record.number], self._last_sound = record.hash, record

    def _sound_records(self, store: Store) -> Iterator[Record]:
        log_key = self.opened.log_key
        with contextlib.suppress(MissingLedgerError):
            yield from (record for record in Scan(store) if record.sealed_by(log_key))

    def latest_state(self, seen: Sighting) -> State:
        """What the witness saw, unless a damaged ledger shows how it went on from there."""
        last = self._last_sound
        if (
            last
            and (last.state.ledger, last.state.epoch) == (seen.state.ledger, seen.state.epoch)
            and last.number > seen.number
            and self._hashes.get(seen.number, seen.hash) == seen.hash
        ):
            return last.state
        return seen.state

    @contextlib.contextmanager
    def changing(self) -> Iterator[Change]:
        """A damaged ledger is set aside first, and its sound records go into the new one."""
        ledger = self.opened.ledger
        with contextlib.ExitStack() as stack:
            kept = None
            if self.fault:
                kept = stack.enter_context(contextlib.closing(ledger.store.set_aside()))
                self.warnings.append(f"the damaged ledger is kept as {kept.location}")
            try:
                with ledger.starting(self.opened.log_key, recovering=True) as change:
                    self.old = change.state if change.head else self.old
                    yield change
                    if kept:
                        append_history(change, carried(self._sound_records(kept)))
            except SignToolError as error:
                error.args = ("; ".join([str(error), *self.warnings[: bool(kept)]]),)
                raise

    def refuse_if_sound(self, view: Change) -> None:
        if self.fault or view.witness.was_damaged:
            return
        try:
            view.check()
        except StateError:
            return
        if view.state.standing is Standing.RETIRED:
            raise UsageError(f"the key is retired, so {self.location} has nothing to recover")
        moved = view.state.standing is Standing.MOVED
        finding = "shows that the key was moved away" if moved else "signs as it is"
        raise UsageError(
            f"the ledger {self.location} looks sound, and {finding}. So does one that was "
            "restored with the whole disk: in that case run "
            f"{recover_with('--yes EXPORT', 'export, confirm=True')}, which abandons its leaves. "
            "Only if nothing was restored, add an export with "
            f"{command('merge', 'merge_export')}"
        )

    def known_states(self, view: Change) -> list[State]:
        """The last state of each ledger that was in this place, ending with the one found here."""
        sightings = view.witness.ledgers.values()
        here = [seen.state for seen in sightings if seen.location == self.location and seen.began]
        if self.old:
            return [*(state for state in here if state.ledger != self.old.ledger), self.old]
        return here

    def kind_of_witness(self, view: Change) -> str:
        """The kind of witness that the ledger had, so that a recovery does not drop a TPM."""
        states = self.known_states(view)
        return "tpm" if states and states[-1].counter else "user"

    def entry(self, method: str, abandoned: Leaves) -> Entry:
        details = {"method": method, "leaves": abandoned.to_json()}
        return Entry.now(Event.RECOVERED, details | ({"reason": self.fault} if self.fault else {}))

    def go_on(self, change: Change, method: str, plan: _Plan, notes: list[str]) -> Transfer:
        """Start a new epoch, which disowns every copy of the ledger that was made before."""
        state = replace(plan.state, epoch=next_epoch(change, plan.predecessors))
        # Each unfinished export is described by now, or can never be written again.
        for export in set(state.unfinished) - set(state.pending):
            self.warnings.append(
                f"the record of the interrupted export {export} is lost; unless its file was "
                "written, its leaves are gone"
            )
            state = state.with_export(export, None)
        if method == "witness":
            # This witness is the current one. A notice that got ahead of it would deny that.
            change.witness.note(0, "", change.kept(state), self.location)
        self.warnings += supersede(change, plan.predecessors, state)
        change.start(self.entry(method, plan.skipped), state)
        self.warnings += state.unfinished_warnings()
        notes = [*notes, *change.table.blind_spots()]
        return Transfer.of(None, state.free, state.free.count, self.warnings, notes)


def recover_from_export(
    opened: OpenKey,
    source: ExportFile,
    witness: str | None = None,
    *,
    even_if_sound: bool = False,
    allow_unmarked: bool = False,
) -> Transfer:
    """Abandon whatever the ledger held, and go on with a reserve. This relies on no memory.

    A ledger that was restored together with its witness looks sound, so only the operator knows.
    """
    export = source.export
    opened.check_witness(witness or "user")
    check_export(opened, source)
    with taking(opened, source, allow_unmarked) as attempt:
        if state := attempt.finish_interrupted():
            return Transfer.of(export.id, export.leaves, state.free.count, attempt.warnings)
        recovery = _Recovery(opened)

        def plan(view: Change) -> None:
            check_start(view, attempt, recovery.old)
            if not even_if_sound:
                recovery.refuse_if_sound(view)
            if (witness or recovery.kind_of_witness(view)) == "tpm":
                tpm.check_present()

        opened.ledger.survey(opened.log_key, plan)
        with recovery.changing() as change:
            plan(change)
            replaced = recovery.known_states(change)
            start_from(opened, change, attempt, witness or recovery.kind_of_witness(change))
            for state in replaced:
                recovery.warnings += _disown(change, state)
            if replaced and replaced[-1].standing is Standing.RETIRED:
                recovery.warnings.append(
                    "the key was retired here, and now signs again; if it leaked or was reused, "
                    f"end that with {command('retire', 'retire_key')}"
                )
            abandoned = recovery.old.free - export.leaves if recovery.old else Leaves()
            change.append(recovery.entry("export", abandoned))
            notes = change.table.blind_spots()
    warnings = recovery.warnings + attempt.warnings
    return Transfer.of(export.id, export.leaves, export.leaves.count, warnings, notes)


def _disown(change: Change, replaced: State) -> list[str]:
    """Have the witnesses refuse a ledger that a new one replaces, should a backup bring it back.

    What they saw of it may be as stale as it is.
    """
    found, here = trace(change, replaced), change.table.location
    ended = replace(replaced, epoch=next_epoch(change, found), free=Leaves(), counter=None)
    ended = replace(ended, unfinished=(), pending={})
    places = {seen.location for seen in found.witnesses.values()}
    if places and here not in places and replaced.ledger not in change.witness.ledgers:
        # This was only a copy. The original is another user's, and shares no leaf with the export.
        post_notice(change.key_path, Notice(ended, here, host.identity()))
        return []
    warnings = supersede(change, found, ended)
    change.witness.note(0, "", ended, here)
    return warnings


def recover_from_witness(opened: OpenKey, confirm: Confirm = False) -> Transfer:
    """Go on from where this user's witness last saw the ledger."""
    recovery = _Recovery(opened)

    def plan(view: Change) -> _Plan:
        recovery.refuse_if_sound(view)
        state = view.described(recovery.latest_state(_last_sighting(recovery, view)))
        _require_way_on(state)
        if state.counter:
            actual = tpm.read(state.counter.index)
            if actual not in (state.counter.value, state.counter.value - 1):
                raise RollbackError(
                    "the TPM shows that the witness was restored too, or that another recovery "
                    f"has superseded it; {last_resorts()}"
                )
            state = replace(state, counter=Counter(state.counter.index, actual))
        found = trace(view, state)
        used = found.used | recovery.old.used if recovery.old else found.used
        return _Plan(replace(state, free=state.free - used), found)

    planned = opened.ledger.survey(opened.log_key, plan)
    if planned.state.shared:
        require(confirm, "Has this development key signed for nobody else since it did for you?")
    notes = [
        "this trusts the witness; if it was restored as well, or the key has since been recovered "
        f"on another machine, do not sign, and run {recover_with('--yes EXPORT', 'export')}"
    ]
    with recovery.changing() as change:
        planned = plan(change)
        return recovery.go_on(change, "witness", planned, [] if planned.state.counter else notes)


def _last_sighting(recovery: _Recovery, view: Change) -> Sighting:
    """What the witness knows of this ledger, or if it is lost or replaced, of the last one here."""
    old, witness = recovery.old, view.witness
    known = [seen for name in witness.ledgers if (seen := witness.sighting(name)) and seen.began]
    own = [s for s in known if old and s.state.ledger == old.ledger and s.state.epoch >= old.epoch]
    here = [seen for seen in known if seen.location == recovery.location]
    known = own if old and not (own and _was_replaced(own[-1])) else here or own
    # The file may be a backup of some earlier ledger, or another user's current one.
    hidden = ""
    if old and here and here[-1].state.ledger != old.ledger and not _was_replaced(here[-1]):
        hidden = (
            "; or, to go on with another ledger that this user had here, rename that file first"
        )
    way = recover_with("--from-witness", "from_witness=True")
    other_ways = "" if recovery.opened.ledger.store.remote else hidden
    if recovery.opened.key.development:
        other_ways += "; a development key can also be put aside and made anew"
    if not known:
        keeper = old.keeper.user if old and old.keeper else "the user who last signed"
        raise RollbackError(
            f"this user's witness does not know the ledger {recovery.location}; run {way} as "
            f"{keeper}, on that machine, or else {last_resorts()}{other_ways}"
        )
    seen = known[-1]
    if recovery.opened.ledger.store.remote or seen.state.place:
        raise RollbackError(
            f"other signers may have used this ledger unseen by this user's witness; "
            f"{last_resorts()}"
        )
    if notice := view.superseding(seen.state):
        raise RollbackError(
            f"this user's witness is out of date: {notice.by} has since recovered the key at "
            f"{notice.location}; run {way} as that user, or else {last_resorts()}{other_ways}"
        )
    if _was_replaced(seen):
        raise RollbackError(
            f"a recovery from an export abandoned the leaves of the ledger {recovery.location}, so "
            "they are gone; if that recovery was interrupted, repeat it with "
            f"{recover_with('--yes EXPORT', 'export, confirm=True')}"
        )
    return seen


def _was_replaced(seen: Sighting) -> bool:
    return seen.number == 0 and not seen.state.free and not seen.state.unfinished


def recover_by_skipping(
    opened: OpenKey, count: int, witness: str | None = None, confirm: Confirm = False
) -> Transfer:
    """Trust this copy of the ledger, on the operator's word that it missed at most `count` leaves.

    Whatever any witness within reach knows is taken into account as well.
    """
    if count < 0:
        raise UsageError("the number of leaves to skip cannot be negative")
    opened.check_witness(witness or "user")
    recovery = _Recovery(opened)

    def plan(view: Change) -> _Plan:
        old = recovery.old
        if old is None:
            raise StateError(
                f"{option('--skip')} needs a readable ledger, and there is none at "
                f"{recovery.location}; {last_resorts()}"
            )
        found = trace(view, old)
        state, at_least = _narrowed(view, old, found), 0
        counter = None
        with contextlib.suppress(StateError):
            counter = old.counter and Counter(old.counter.index, tpm.read(old.counter.index))
        if counter and old.counter:
            at_least = counter.value - old.counter.value
        if counter is None and (witness or recovery.kind_of_witness(view)) == "tpm":
            tpm.check_present()
        skipped = state.free.lowest(max(count, at_least))
        at_stake = state.free or (not state.pending and (old.free or _newest(found).free))
        if at_stake and skipped == state.free:
            raise _nothing_left(recovery, state, count)
        # Keeping the counter, if it can be read, is what disowns other copies of this disk.
        counter = None if witness == "user" else counter
        return _Plan(replace(state, free=state.free - skipped, counter=counter), found, skipped)

    planned = opened.ledger.survey(opened.log_key, plan)
    require(
        confirm,
        f"Is every other copy of this ledger gone for good, having taken or skipped at most "
        f"{count} more leaves and exported none? {planned.state.free.count} leaves would be left.",
    )
    with recovery.changing() as change:
        kind, planned = witness or recovery.kind_of_witness(change), plan(change)
        state = replace(planned.state, shared=False)
        if state.counter is None:
            fresh = opened.new_state(state.ledger, state.free, kind)
            state = replace(state, shared=fresh.shared, counter=fresh.counter)
        note = (
            f"nothing can check that at most {count} leaves were missed, so audit the released "
            "images; if the key has signed on another machine since this copy was made, the "
            "witness there still vouches for the old ledger, and must never be used again"
        )
        return recovery.go_on(change, "skip", replace(planned, state=state), [note])


def _narrowed(view: Change, old: State, found: Predecessors) -> State:
    """The ledger's state, less whatever a witness or a notice saw leave it."""
    unheld = [seen for seen in found.sightings if not (view.head and view.holds(seen))]
    newer = [seen for seen in unheld if seen.state.epoch >= old.epoch]
    state = max(newer, key=lambda seen: (seen.state.epoch, seen.number)).state if newer else old
    _require_way_on(state)
    free, used = old.free - found.used, old.used
    for seen in unheld:
        if seen.state.epoch >= old.epoch or (seen.number and not _was_heeded(seen, old, found)):
            free, used = free & seen.state.free, used | seen.state.used
    # An export that looks unfinished here may have been delivered in the part that was lost.
    state = view.described(state)
    doubted = {name: replace(each, file=None, absent=False) for name, each in state.pending.items()}
    return replace(state, free=free, used=used, pending=doubted)


def _was_heeded(seen: Sighting, old: State, found: Predecessors) -> bool:
    """Whether a recovery since then kept within what was seen. Later leaves came from a merge."""
    since = [each.state for each in found.sightings if each.number == 0]
    return any(
        seen.state.epoch < state.epoch <= old.epoch and not state.free - seen.state.free
        for state in since
    )


def _newest(found: Predecessors) -> State:
    ranked = sorted(found.sightings, key=lambda seen: (seen.state.epoch, seen.number))
    return ranked[-1].state if ranked else found.states[0]


def _require_way_on(state: State) -> None:
    """A ledger that has moved away is recovered only so that its export can still be written."""
    if state.standing is not Standing.MOVED:
        require_active(state)
    elif not state.unfinished:
        raise PolicyError(
            "the key was moved away from here, so this ledger has no leaves to recover; sign where "
            "its export is imported, or go on here from any export that was not imported, with "
            f"{recover_with('--yes EXPORT', 'export, confirm=True')}"
        )


def _nothing_left(recovery: _Recovery, state: State, count: int) -> SignToolError:
    if state.free and count >= state.free.count:
        return UsageError(
            f"skipping {count} leaves would leave none of the {state.free.count} that the ledger "
            f"{recovery.location} has free, and only {command('retire', 'retire_key')} gives up "
            "every leaf; if that many may really have been taken, these leaves are gone, and the "
            f"way on is a reserve, with {recover_with('--yes EXPORT', 'export, confirm=True')}"
        )
    return RollbackError(
        f"the witnesses show that every free leaf in this copy of {recovery.location} may have "
        f"been used, exported or abandoned since, so these leaves are gone; go on with "
        f"{recover_with('--from-witness', 'from_witness=True')} as the user who last signed, or "
        f"from a reserve with {recover_with('--yes EXPORT', 'export, confirm=True')}"
    )

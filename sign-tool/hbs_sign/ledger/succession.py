"""Finding whatever vouched for a ledger before a recovery, and having it vouch no more."""

from __future__ import annotations

import contextlib
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StateError
from ..support.ranges import Leaves
from . import host
from .records import State
from .transactions import Change
from .witnesses import tpm
from .witnesses.notices import Notice, notice_path, post_notice, read_notices
from .witnesses.witness import Sighting, peek_witness


@dataclass
class Predecessors:
    """What can be learned here about one ledger's earlier life, under any user."""

    #: What every witness and notice within reach last said of it.
    sightings: list[Sighting] = field(default_factory=list)
    #: Leaves that those witnesses saw used.
    used: Leaves = field(default_factory=Leaves)
    #: Other users' witnesses of it, with what each saw.
    witnesses: dict[Path, Sighting] = field(default_factory=dict)
    #: Every state that it is known to have had.
    states: list[State] = field(default_factory=list)


def trace(view: Change, state: State) -> Predecessors:
    """Follow a ledger from witness to witness. Each state names the witness that kept it."""
    own, found = view.witness, Predecessors(used=view.witness.used, states=[state])
    assert own.path is not None

    def learn(seen: Sighting | None, *neighbours: Path) -> None:
        notices = read_notices(neighbours, state.ledger, strict=False)
        sightings = [Sighting(0, "", each.state, each.location, "") for each in notices]
        sightings += [seen] if seen else []
        found.sightings += sightings
        found.states += [each.state for each in sightings]

    learn(own.ledgers.get(state.ledger), *view.notice_places)
    visited = {own.path}
    for known in found.states:  # which grows meanwhile
        path = Path(known.keeper.witness) if known.keeper else own.path
        if path in visited or path.name != own.path.name:
            continue
        visited.add(path)
        other = peek_witness(path)
        if other and (seen := other.ledgers.get(state.ledger)):
            found.witnesses[path] = seen
            found.used |= other.used
            learn(seen, path)
    return found


def next_epoch(view: Change, *found: Predecessors) -> int:
    earlier = [seen.state.epoch for seen in view.witness.ledgers.values()]
    earlier += [state.epoch for each in found for state in each.states]
    # The clock keeps apart two recoveries from one backup, which know nothing of each other.
    return max([time.time_ns() // 1_000_000, *(number + 1 for number in earlier)])


def supersede(change: Change, found: Predecessors, successor: State) -> list[str]:
    """Disown the ledger's earlier epochs wherever possible. Returns a warning if some remain."""
    own, key = change.witness.path, change.key_path
    assert own is not None
    notice = Notice(change.kept(successor), change.table.location, host.identity())
    post_notice(key, notice)
    if os.path.lexists(notice_path(own, successor.ledger)):
        post_notice(own, notice)
    told = {path: seen for path, seen in found.witnesses.items() if post_notice(path, notice)}
    if ours := change.witness.ledgers.get(successor.ledger):
        told[own] = ours

    last = max(found.states, key=lambda state: state.epoch)
    counted = _outdate_counters(found, successor)
    if last.shared or (last.counter and last.counter.index in counted):
        return []
    if any(seen.state.epoch >= last.epoch for seen in told.values()):
        return []
    keeper = last.keeper
    whose = f"{keeper.witness} of {keeper.user}" if keeper else "of whoever last used this ledger"
    return [
        f"the witness {whose} is out of reach and could not be told of this recovery; if it still "
        "exists, it vouches for the old ledger, so never sign or recover with it again, or leaves "
        "may be reused unnoticed"
    ]


def _outdate_counters(found: Predecessors, successor: State) -> set[int]:
    """Raise the TPM counters that the successor leaves behind. Returns those that now differ."""
    counted = {successor.counter.index} if successor.counter else set()
    for index in {state.counter.index for state in found.states if state.counter} - counted:
        with contextlib.suppress(StateError):
            tpm.outdate(index)
            counted.add(index)
    return counted

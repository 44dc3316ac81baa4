"""Giving leaves up: split, move and delegate.

An export takes three records. EXPORTED gives the leaves up. SEALED is a second witnessed step
before the file exists: one step could be matched by a rival copy of the ledger that crashed just
before its TPM count. DELIVERED says that the file was written, and need not be again.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ..errors import ExhaustedError, OutputError, SignToolError, StateError, UsageError
from ..keys.keyfile import Channel, KeyFile, log_key_of
from ..schemes import Progress, PublicKey, verifier
from ..support.document import Fields
from ..support.files import beside, check_writable, discard, write_atomically
from ..support.locks import locked
from ..support.message import Message
from ..support.ranges import Leaves
from ..support.wording import option
from .confirming import Confirm, require
from .exports import Export, ExportFile, entry_line, summarize
from .history import carried
from .openkey import OpenKey
from .records import Entry, Event, Pending, Record, Standing, State
from .releasing import rules_of
from .transactions import check_log, read_log, require_active
from .transfer import Transfer
from .witnesses.witness import witness_path


@dataclass(frozen=True)
class _Order:
    kind: str
    output: Path
    resume: bool
    choose: Callable[[State], Leaves]
    name: str | None = None
    passphrase: bytes | None = None
    progress: Progress | None = None
    confirm: Confirm = False


def split(
    opened: OpenKey,
    output: Path,
    count: int,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: bytes | None = None,
) -> Transfer:
    """Give up the `count` highest free leaves, and write them to an export."""

    def choose(state: State) -> Leaves:
        if count < 1:
            raise UsageError(f"say how many leaves to split off, with {option('--leaves')}")
        if count > state.free.count:
            raise ExhaustedError(f"cannot split off {count} leaves: {state.free.count} are left")
        return state.free.highest(count)

    return _export(opened, _Order("split", output, resume, choose, None, passphrase, None, confirm))


def move(
    opened: OpenKey,
    output: Path,
    *,
    resume: bool = False,
    confirm: Confirm = False,
    passphrase: bytes | None = None,
) -> Transfer:
    """Give up every leaf and close the ledger, writing both to an export."""
    return _export(
        opened,
        _Order("move", output, resume, lambda state: state.free, None, passphrase, None, confirm),
    )


def delegate(
    opened: OpenKey,
    output: Path,
    name: str,
    *,
    passphrase: bytes | None = None,
    resume: bool = False,
    progress: Progress | None = None,
    confirm: Confirm = False,
) -> Transfer:
    """Give up a whole leaf of an HSS key's top tree, and export the tree below as a channel."""
    key_type = opened.key.public.type
    if key_type.family != "hss" or key_type.depth < 2 or opened.key.channel:
        raise UsageError("only the root of an HSS key with two or more levels can delegate")
    if passphrase is not None and not passphrase:
        raise UsageError("the channel's passphrase is empty")
    size = 1 << (key_type.height - key_type.levels[0].height)

    def choose(state: State) -> Leaves:
        if not (name.isprintable() and 0 < len(name) <= 200):
            raise UsageError(f"give the channel a short name, with {option('--name')}")
        if block := state.free.highest_block(size):
            return block
        raise ExhaustedError("the key has no unused leaf of its top tree left for a channel")

    return _export(
        opened, _Order("channel", output, resume, choose, name, passphrase, progress, confirm)
    )


def _export(opened: OpenKey, order: _Order) -> Transfer:
    if not opened.key.public.type.stateful:
        raise UsageError("a stateless key has no leaves to hand over; copy its key file")
    if Path(os.path.realpath(order.output)) in opened.owned_paths:
        raise OutputError(f"{order.output} belongs to the key")
    # A resumed run must not take up an export that is still under way.
    with locked(beside(witness_path(opened.key.id), ".export.lock")):
        there = order.resume and os.path.exists(order.output)
        record, certain = _take_up(opened, order) if order.resume else _give_up(opened, order)
        export = str(record.entry.subject)
        try:
            key, remaining = _deliver(opened, order, record, certain)
        except SignToolError as error:
            advice = f"the leaves are already given up, so repeat this with {option('--resume')}"
            error.args = (f"{error}; {advice}",)
            raise
    key = ExportFile(order.output).export.key if there else key
    warnings = [] if key.secret.encrypted else [f"{order.output} holds an unencrypted private key"]
    if there and order.passphrase:
        warnings.append(f"{order.output} was written already, and keeps the passphrase it had then")
    if not certain:
        warnings.append(
            "if the interrupted run left a file too, it is this same export, and importing both "
            "in different places would reuse its leaves unnoticed; keep only one of them"
        )
    note = (
        f"keep {order.output} in one place only: a copy that is imported elsewhere reuses its "
        "leaves, and nothing can notice; give each place an export of its own"
    )
    return Transfer.of(export, record.state.pending[export].leaves, remaining, warnings, [note])


def _give_up(opened: OpenKey, order: _Order) -> tuple[Record, bool]:
    """Returns the record, and that no earlier file of this export can exist."""
    check_writable(order.output, overwrite=False)
    if order.kind == "move":
        check_log(opened.ledger.store)
    with opened.ledger.changing(opened.log_key) as change:
        state, export = change.state, os.urandom(16).hex()
        require_active(state)
        leaves, file = order.choose(state), os.path.abspath(order.output)
        details = {"kind": order.kind, "leaves": leaves.to_json(), "name": order.name, "file": file}
        after = replace(
            state.with_export(export, Pending(order.kind, leaves, order.name, file)),
            free=state.free - leaves,
            standing=Standing.MOVED if order.kind == "move" else state.standing,
        )
        return change.append(Entry.now(Event.EXPORTED, details, subject=export), after), True


def _take_up(opened: OpenKey, order: _Order) -> tuple[Record, bool]:
    """Returns the record, and whether it is certain that no other file of this export exists."""
    file = os.path.abspath(order.output)
    with opened.ledger.reading() as view:
        export, found = _unfinished(view.described(view.state), order)
    there = _holds(order.output, export)
    if not there:
        check_writable(order.output, overwrite=False)
    if not (found.absent or there or found.file == file):
        channel = f" for {found.name}" if found.name else ""
        require(
            order.confirm,
            f"The interrupted {order.kind} may have written {found.file or 'its export'}{channel}, "
            "and importing that as well would reuse its leaves. Is it certain that no such file "
            "was or will be imported?",
        )
    with opened.ledger.changing(opened.log_key) as change:
        state = change.described(change.state)
        if state.pending.get(export) != found:
            raise StateError("another signer has taken up the interrupted export meanwhile")
        state = state.with_export(export, replace(found, file=file, absent=False))
        return change.append(Entry.now(Event.RESUMED, subject=export), state), found.absent


def _unfinished(state: State, order: _Order) -> tuple[str, Pending]:
    """The export that was meant: the one that has this output, or else the newest."""
    alike = [(name, state.pending[name]) for name in state.unfinished if name in state.pending]
    alike = [(name, each) for name, each in reversed(alike) if each.kind == order.kind]
    named = [(name, each) for name, each in alike if order.name in (None, "", each.name)]
    for export, each in named:
        if each.file == os.path.abspath(order.output) or _holds(order.output, export):
            return export, each
    if named:
        return named[0]
    raise UsageError(
        f"the ledger has no such interrupted {order.kind} to resume for {order.output}"
        + "".join(f"; one was to write {each.file} for {each.name}" for _, each in alike)
    )


def _deliver(opened: OpenKey, order: _Order, record: Record, certain: bool) -> tuple[KeyFile, int]:
    export_id = str(record.entry.subject)
    pending = record.state.pending[export_id]
    key, log_key = opened.key, opened.log_key
    if order.kind == "channel":
        key, log_key = _make_channel(opened, order, pending)
        pending = _pinned(opened, pending, key)
    elif order.passphrase is not None:
        key = key.with_secret(opened.secret, order.passphrase)
    moving = order.kind == "move"

    def lines() -> Iterator[bytes]:
        return map(entry_line, carried(read_log(opened.ledger.store, record)) if moving else ())

    def note(event: Event, details: Fields, now: Pending | None) -> State:
        with opened.ledger.changing(opened.log_key) as change:
            entry = Entry.now(event, details, subject=export_id)
            return change.append(entry, change.state.with_export(export_id, now)).state

    used = record.state.used if moving else Leaves()
    export = Export(export_id, order.kind, key, pending.leaves, used, *summarize(lines()))
    with opened.ledger.reading() as view:
        rules = rules_of(view, wanted=False)
    # A channel is another product's or team's, with releases of its own.
    if rules and rules.policy and order.kind != "channel":
        export = replace(export, rules=rules)
    pin = {"prefix": pending.prefix} if pending.prefix else {}
    note(Event.SEALED, pin, pending)
    if not _holds(order.output, export_id):
        content = chain([export.sealed(log_key).header()], lines())
        try:
            write_atomically(order.output, content, mode=0o600, overwrite=False)
        except OutputError:
            # Knowing that nothing was written is what lets the export go to another place.
            if certain and _is_absent(order.output):
                with contextlib.suppress(SignToolError):
                    note(Event.SEALED, pin, replace(pending, absent=True))
            raise
    return key, note(Event.DELIVERED, {"file": str(order.output)}, None).free.count


def _is_absent(path: Path) -> bool:
    """Whether the folder can be read and lacks the file. A medium that is gone proves nothing."""
    with contextlib.suppress(OSError):
        return path.name not in os.listdir(path.parent)
    return False


def _make_channel(opened: OpenKey, order: _Order, pending: Pending) -> tuple[KeyFile, bytes]:
    top_leaf = pending.leaves.first // pending.leaves.count
    secret, prefix = opened.private_key().delegate(top_leaf, order.progress)
    channel = Channel(str(pending.name), top_leaf, prefix)
    _check_prefix(opened, prefix)
    key = replace(opened.key, channel=channel).with_secret(secret, order.passphrase)
    return key, log_key_of(secret)


def _check_prefix(opened: OpenKey, prefix: bytes) -> None:
    """Have the bootloader's code check the top tree's signature (RFC 8554, 6.2)."""
    top = PublicKey.from_raw(opened.key.public.raw[4:], "lms")
    signature, lower_key = prefix[: -len(top.raw)], prefix[-len(top.raw) :]
    verifier.verify(top, Message(lower_key), signature)


def _pinned(opened: OpenKey, pending: Pending, key: KeyFile) -> Pending:
    """Tie a channel's top leaf to one lower root, however often its export is resumed."""
    assert key.channel is not None
    prefix = hashlib.sha256(key.channel.prefix).hexdigest()
    if pending.prefix not in (None, prefix):
        discard(opened.cache)
        raise StateError("the channel's tree came out differently than before, so it was withheld")
    return replace(pending, prefix=prefix)


def _holds(path: Path, export_id: str) -> bool:
    with contextlib.suppress(SignToolError):
        return ExportFile(path).export.id == export_id
    return False

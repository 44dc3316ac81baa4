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
from .exports import Export, ExportFile, entry_line, summarize
from .openkey import OpenKey
from .records import Entry, Event, Record, Standing, State
from .transactions import Change, check_log, read_log, require_active
from .transfer import Transfer
from .witnesses.witness import witness_path

# What a move takes along. The other events describe only the ledger that they are in.
_HISTORY = {Event.RESERVED, Event.SIGNED, Event.FAILED, Event.EXPORTED, Event.IMPORTED}


@dataclass(frozen=True)
class _Order:
    kind: str
    output: Path
    resume: bool
    choose: Callable[[State], Leaves]
    name: str | None = None
    passphrase: bytes | None = None
    progress: Progress | None = None


def split(opened: OpenKey, output: Path, count: int, *, resume: bool = False) -> Transfer:
    """Give up the `count` highest free leaves, and write them to an export."""

    def choose(state: State) -> Leaves:
        if count < 1:
            raise UsageError(f"say how many leaves to split off, with {option('--leaves')}")
        if count > state.free.count:
            raise ExhaustedError(f"cannot split off {count} leaves: {state.free.count} are left")
        return state.free.highest(count)

    return _export(opened, _Order("split", output, resume, choose))


def move(opened: OpenKey, output: Path, *, resume: bool = False) -> Transfer:
    """Give up every leaf and close the ledger, writing both to an export."""
    return _export(opened, _Order("move", output, resume, lambda state: state.free))


def delegate(
    opened: OpenKey,
    output: Path,
    name: str,
    *,
    passphrase: bytes | None = None,
    resume: bool = False,
    progress: Progress | None = None,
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

    return _export(opened, _Order("channel", output, resume, choose, name, passphrase, progress))


def _export(opened: OpenKey, order: _Order) -> Transfer:
    if not opened.key.public.type.stateful:
        raise UsageError("a stateless key has no leaves to hand over; copy its key file")
    if Path(os.path.realpath(order.output)) in opened.owned_paths:
        raise OutputError(f"{order.output} belongs to the key")
    # A resumed run must not take up an export that is still under way.
    with locked(beside(witness_path(opened.key.id), ".export.lock")):
        record = _take_up(opened, order) if order.resume else _give_up(opened, order)
        try:
            key, remaining = _deliver(opened, order, record)
        except SignToolError as error:
            advice = f"the leaves are already given up, so repeat this with {option('--resume')}"
            error.args = (f"{error}; {advice}",)
            raise
    warnings = [] if key.secret.encrypted else [f"{order.output} holds an unencrypted private key"]
    if order.resume:
        warnings.append("if the interrupted run left a file too, destroy it: it is the same export")
    return Transfer.of(record.entry.subject, _leaves_of(record), remaining, warnings)


def _give_up(opened: OpenKey, order: _Order) -> Record:
    check_writable(order.output, overwrite=False)
    if order.kind == "move":
        check_log(opened.ledger.store)
    with opened.ledger.changing(opened.log_key) as change:
        state, export = change.state, os.urandom(16).hex()
        require_active(state)
        leaves = order.choose(state)
        details = {
            "kind": order.kind,
            "leaves": leaves.to_json(),
            "name": order.name,
            "file": os.path.abspath(order.output),
        }
        after = replace(
            state,
            free=state.free - leaves,
            standing=Standing.MOVED if order.kind == "move" else state.standing,
            unfinished=(*state.unfinished, export),
        )
        return change.append(Entry.now(Event.EXPORTED, details, subject=export), after)


def _take_up(opened: OpenKey, order: _Order) -> Record:
    """Find this very export. Another unfinished one may have been written and imported."""
    with opened.ledger.changing(opened.log_key) as change:
        others = []
        for export in reversed(change.state.unfinished):
            record = change.table.about(export, Event.EXPORTED)[0]
            kind, name, file = (record.entry.details[field] for field in ("kind", "name", "file"))
            if kind != order.kind:
                continue
            if file == os.path.abspath(order.output) and (not order.name or order.name == name):
                if not _holds(order.output, export):
                    check_writable(order.output, overwrite=False)
                change.append(Entry.now(Event.RESUMED, subject=export))
                return record
            others.append(f"; one was to write {file}" + (f" for {name}" if name else ""))
    raise UsageError(
        f"the ledger has no such interrupted {order.kind} to resume for {order.output}"
        + "".join(others)
    )


def _deliver(opened: OpenKey, order: _Order, record: Record) -> tuple[KeyFile, int]:
    export_id, leaves = str(record.entry.subject), _leaves_of(record)
    key, log_key = opened.key, opened.log_key
    if order.kind == "channel":
        key, log_key = _make_channel(opened, order, record)
    moving = order.kind == "move"

    def lines() -> Iterator[bytes]:
        return map(entry_line, _history(opened, record) if moving else ())

    used = record.state.used if moving else Leaves()
    export = Export(export_id, order.kind, key, leaves, used, *summarize(lines())).sealed(log_key)
    with opened.ledger.changing(opened.log_key) as change:
        change.append(Entry.now(Event.SEALED, _pin(opened, change, export), subject=export_id))
    if not _holds(order.output, export_id):
        content = chain([export.header()], lines())
        write_atomically(order.output, content, mode=0o600, overwrite=False)
    with opened.ledger.changing(opened.log_key) as change:
        unfinished = tuple(other for other in change.state.unfinished if other != export_id)
        entry = Entry.now(Event.DELIVERED, {"file": str(order.output)}, subject=export_id)
        change.append(entry, replace(change.state, unfinished=unfinished))
    return key, change.state.free.count


def _make_channel(opened: OpenKey, order: _Order, record: Record) -> tuple[KeyFile, bytes]:
    leaves = _leaves_of(record)
    top_leaf = leaves.first // leaves.count
    secret, prefix = opened.private_key().delegate(top_leaf, order.progress)
    channel = Channel(record.entry.details["name"], top_leaf, prefix)
    _check_prefix(opened, prefix)
    key = replace(opened.key, channel=channel).with_secret(secret, order.passphrase)
    return key, log_key_of(secret)


def _check_prefix(opened: OpenKey, prefix: bytes) -> None:
    """Have the bootloader's code check the top tree's signature (RFC 8554, 6.2)."""
    top = PublicKey.from_raw(opened.key.public.raw[4:], "lms")
    signature, lower_key = prefix[: -len(top.raw)], prefix[-len(top.raw) :]
    verifier.verify(top, Message(lower_key), signature)


def _pin(opened: OpenKey, change: Change, export: Export) -> Fields:
    """Tie a channel's top leaf to one lower root, however often its export is resumed."""
    if export.kind != "channel" or export.key.channel is None:
        return {}
    pin = {"prefix": hashlib.sha256(export.key.channel.prefix).hexdigest()}
    if any(record.entry.details != pin for record in change.table.about(export.id, Event.SEALED)):
        discard(opened.cache)
        raise StateError("the channel's tree came out differently than before, so it was withheld")
    return pin


def _history(opened: OpenKey, last: Record) -> Iterator[Entry]:
    for record in read_log(opened.ledger.store, last):
        if record.entry.event in _HISTORY:
            yield record.portable_entry()


def _leaves_of(record: Record) -> Leaves:
    return Leaves.from_json(record.entry.details["leaves"])


def _holds(path: Path, export_id: str) -> bool:
    with contextlib.suppress(SignToolError):
        return ExportFile(path).export.id == export_id
    return False

"""Making a key, in a way that can be interrupted and taken up again.

KEY.partial holds the seed while the tree is built. A second key from one seed would reuse every
leaf, so the file counts only while a ticket for it lies beside the witnesses, or its own ledger
beside it. A copy on another machine has no ticket, and it is removed before the key appears.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import KeyFileError, OutputError, StateError, UsageError
from ..keys.cachefile import CacheFile
from ..keys.keyfile import KeyFile
from ..keys.secret import Secret
from ..schemes import KeyType, Progress, PublicKey, generate, parse_type
from ..support.arguments import StrPath
from ..support.document import Format, kind_of
from ..support.files import beside, check_writable, discard, sync_directory, write_atomically
from ..support.locks import locked
from ..support.outputs import check_output
from ..support.wording import option
from . import host
from .openkey import OpenKey, cache_of
from .records import Entry, Event
from .stores.table import DamagedLedgerError, ForeignLedgerError
from .transactions import Change, read_head

_PARTIAL = Format("partial key", 1, KeyFileError, lambda: "delete it to start again")


def create_key(
    path: StrPath,
    type: KeyType | str,
    *,
    passphrase: bytes | None = None,
    release: bool = False,
    development: bool = False,
    compact: bool = False,
    state: StrPath | None = None,
    witness: str = "user",
    progress: Progress | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> PublicKey:
    """Make a key and its ledger, replacing neither. After an interruption, call it again.

    `note` is told of each risk that comes with the ledger's place.
    """
    key_type = parse_type(type) if isinstance(type, str) else type
    if release and development:
        raise UsageError("a key is for releases or for development, not both")
    draft = KeyFile(PublicKey.blank(key_type), release, development, compact)
    target = Path(os.path.realpath(path))
    with contextlib.ExitStack() as stack:
        if not os.path.lexists(path):
            check_writable(path)
            stack.enter_context(locked(beside(target, ".keygen-lock")))
        check_writable(path, overwrite=False)
        seed = _Seed(beside(target, ".partial"), key_type, passphrase)
        with OpenKey(target, state=state, key=draft) as place:
            _check_place(place, witness)
            occupied = next((p for p in place.ledger.store.paths[:1] if _has_content(p)), None)
        # With its own ledger in place a seed needs no ticket: only the key file is left to write.
        secret = seed.resume() if occupied or seed.has_ticket() else None
        if secret is None and occupied:
            raise _ledger_in_the_way(occupied)
        may_start = secret is None or seed.has_ticket()
        secret = secret or seed.draw()

        public = generate(key_type, secret, CacheFile(cache_of(target)), progress, compact=compact)
        key = replace(draft, public=public).with_secret(secret, passphrase)
        with OpenKey(target, state=state, key=key) as opened:
            opened.secret = secret
            for text in _start_ledger(opened, witness, may_start):
                note(text)
        seed.withdraw_ticket()
        write_atomically(target, key.encode(), mode=0o600, overwrite=False)
        discard(seed.path)
    return public


def _check_place(place: OpenKey, witness: str) -> None:
    """Find out what would stop the ledger being made, before hours go into the tree."""
    place.check_witness(witness)
    place.ledger.check_locking()
    if witness == "tpm":
        from .witnesses import tpm

        tpm.check_present()
    store = place.ledger.store
    if store.remote:
        read_head(store)
    else:
        check_writable(store.location)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _ledger_in_the_way(location: object) -> OutputError:
    return OutputError(
        f"{location} already exists, and may be the ledger of a key that is in use; "
        "choose another name"
    )


def _refuse_second_ledger(opened: OpenKey, change: Change) -> None:
    for seen in change.witness.ledgers.values():
        if seen.location != opened.ledger.store.location:
            raise StateError(
                f"an interrupted keygen began this key's ledger at {seen.location}; give that as "
                f"{option('--state')} to go on, or delete {beside(opened.path, '.partial')} to "
                "start again"
            )


def _start_ledger(opened: OpenKey, witness: str, may_start: bool) -> list[str]:
    key = opened.key
    try:
        with opened.ledger.starting(opened.log_key) as change:
            if change.head is None:  # else an interrupted run came this far
                if not may_start:
                    raise _ledger_in_the_way(opened.ledger.store.location)
                _refuse_second_ledger(opened, change)
                state = opened.new_state(os.urandom(16).hex(), key.leaves, witness)
                change.start(Entry.now(Event.CREATED, {"type": key.public.type.name}), state)
            return change.table.blind_spots() if key.public.type.stateful else []
    except (DamagedLedgerError, ForeignLedgerError):
        raise _ledger_in_the_way(opened.ledger.store.location) from None


@dataclass(frozen=True)
class _Seed:
    """The seed of a key that is being made."""

    path: Path
    type: KeyType
    passphrase: bytes | None

    def has_ticket(self) -> bool:
        return self.path.is_file() and os.path.exists(self._ticket())

    def resume(self) -> bytes | None:
        """The seed of an interrupted run for the same type, if there is one."""
        if not self.path.is_file():
            return None
        fields = _PARTIAL.decode(self._read(), self.path)
        with _PARTIAL.reading(self.path):
            if fields["type"] != self.type.name:
                return None
            secret = Secret.from_json(fields["secret"])
        try:
            if secret.encrypted == (self.passphrase is not None):
                return secret.reveal(self.passphrase, self.type.name.encode())
        except KeyFileError:
            pass
        raise KeyFileError(
            f"an interrupted keygen left {self.path} with another passphrase; give the same one "
            "to go on, or delete that file to start again"
        )

    def draw(self) -> bytes:
        if kind_of(self.path) != _PARTIAL.kind:
            check_output(self.path)
        secret = os.urandom(self.type.secret_size)
        stored = Secret.protect(secret, self.passphrase, self.type.name.encode())
        fields = {"type": self.type.name, "secret": stored.to_json()}
        write_atomically(self.path, _PARTIAL.encode(fields), mode=0o600)
        ticket = self._ticket()
        # Taking the lock makes the folder, and shows early whether a witness can be kept there.
        with locked(ticket.with_suffix(".lock")):
            write_atomically(ticket, b"", mode=0o600)
        return secret

    def withdraw_ticket(self) -> None:
        ticket = self._ticket()
        try:
            if ticket.exists():
                ticket.unlink()
                sync_directory(ticket.parent)
        except OSError as error:
            raise StateError(f"cannot remove {ticket}: {error.strerror}") from None

    def _ticket(self) -> Path:
        name = hashlib.sha256(host.machine_id().encode() + os.fsencode(self.path) + self._read())
        return host.state_folder() / f"{name.hexdigest()}.keygen"

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise KeyFileError(f"cannot read {self.path}: {error.strerror}") from None

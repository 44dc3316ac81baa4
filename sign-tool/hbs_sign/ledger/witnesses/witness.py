"""What this user last saw of a key's ledgers, kept where a copy of the key's folder misses it."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import OutputError, StateError
from ...support.document import Format, validated
from ...support.files import write_atomically
from ...support.locks import locked
from ...support.ranges import Leaves
from .. import host
from ..advice import recovery_help
from ..records import State

_FORMAT = Format("witness", 1, StateError, lambda: f"see {recovery_help()}")


@dataclass(frozen=True)
class Sighting:
    """A ledger's newest record. Number 0 announces a ledger or an epoch that is to start."""

    number: int
    hash: str
    state: State
    location: str
    machine: str

    @property
    def began(self) -> bool:
        """A ledger that was only announced never held its leaves."""
        return bool(self.number or self.state.epoch)


@dataclass(frozen=True)
class Claim:
    """This user's claim to an export."""

    #: "LEDGER/EPOCH/RANDOM". Release 0.1.0 wrote no random part.
    name: str
    #: The location of the ledger that is to take the export, until it has been seen to.
    pending: str | None = None

    @property
    def place(self) -> str:
        return "/".join(self.name.split("/")[:2])

    @property
    def new_ledger(self) -> str:
        """The ID of the ledger that the claim starts, if it starts one."""
        if self.name == self.place:
            return self.name.partition("/")[0]
        return hashlib.sha256(self.name.encode()).hexdigest()[:32]

    def __str__(self) -> str:
        return f"{self.name} {self.pending}" if self.pending else self.name


@dataclass(frozen=True)
class _StoredWitness:
    used: Leaves
    ledgers: list[Sighting]
    imports: dict[str, str]


@dataclass
class Witness:
    # None for a stateless key, whose witness remembers nothing.
    path: Path | None
    # Every leaf that any ledger of the key was seen to use.
    used: Leaves = field(default_factory=Leaves)
    ledgers: dict[str, Sighting] = field(default_factory=dict)
    # For each export, the one ledger that may take it.
    imports: dict[str, Claim] = field(default_factory=dict)
    was_damaged: bool = False

    def sighting(self, ledger: str) -> Sighting | None:
        """What was last seen of a ledger on this machine."""
        seen = self.ledgers.get(ledger)
        return seen if seen and (seen.state.shared or seen.machine == host.machine_id()) else None

    def note(self, number: int, digest: str, state: State, location: str) -> None:
        """Remember a record durably."""
        self.ledgers.pop(state.ledger, None)  # the latest sighting comes last
        self.ledgers[state.ledger] = Sighting(number, digest, state, location, host.machine_id())
        self.used |= state.used
        self.save()

    def settle(self, export: str) -> None:
        """Note that the claiming ledger has committed an export. The next save keeps that."""
        self.imports[export] = Claim(self.imports[export].name)

    def save(self) -> None:
        if self.path is None:
            return
        ledgers = [{**vars(seen), "state": seen.state.to_json()} for seen in self.ledgers.values()]
        imports = {export: str(claim) for export, claim in self.imports.items()}
        fields = {"used": self.used.to_json(), "ledgers": ledgers, "imports": imports}
        try:
            write_atomically(self.path, _FORMAT.encode(fields), mode=0o600)
        except OutputError as error:
            raise StateError(f"cannot update the witness: {error}") from None


def witness_path(key_id: str) -> Path:
    return host.state_folder() / f"{key_id}.witness"


@contextlib.contextmanager
def open_witness(key_id: str | None, *, replace_damaged: bool = False) -> Iterator[Witness]:
    """Lock and read a key's witness. The lock covers every copy of the key that this user has."""
    if key_id is None:
        yield Witness(None)
        return
    path = witness_path(key_id)
    with locked(path.with_suffix(".lock")):
        yield _read(path, replace_damaged)


def peek_witness(path: Path) -> Witness | None:
    """Another user's witness, if it can be read from here. It is not locked, so never save it."""
    with contextlib.suppress(StateError):
        return _read(path, replace_damaged=False) if os.path.isfile(path) else None
    return None


def _read(path: Path, replace_damaged: bool) -> Witness:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return Witness(path)
    except OSError as error:
        raise StateError(f"cannot read the witness {path}: {error.strerror}") from None
    if replace_damaged and _FORMAT.is_damaged(data):
        return Witness(path, was_damaged=True)
    fields = _FORMAT.decode(data, path)
    with _FORMAT.reading(path):
        stored = validated(fields, _StoredWitness)
    ledgers = {seen.state.ledger: seen for seen in stored.ledgers}
    imports = {export: Claim(*text.split(" ", 1)) for export, text in stored.imports.items()}
    return Witness(path, stored.used, ledgers, imports)

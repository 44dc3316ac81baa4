"""A key file together with its ledger, its cache and the way to its passphrase."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ..errors import UsageError
from ..keys.cachefile import CacheFile
from ..keys.keyfile import KeyFile, log_key_of, read_key
from ..schemes import PrivateKey
from ..support.arguments import Passphrase, StrPath, asker
from ..support.files import beside
from ..support.outputs import same_file
from ..support.ranges import Leaves
from ..support.wording import option
from .records import State
from .stores.store import open_store
from .transactions import Ledger
from .witnesses.witness import witness_path

_Self = TypeVar("_Self", bound="OpenKey")

WITNESSES = ("user", "tpm")


class OpenKey:
    """Use it as a context manager. `key` stands in for a file that is yet to be written."""

    def __init__(
        self,
        path: StrPath,
        *,
        passphrase: Passphrase | None = None,
        state: StrPath | None = None,
        key: KeyFile | None = None,
    ) -> None:
        self.key = key or read_key(path)
        self.named = Path(path)
        self.path = Path(os.path.realpath(path))
        self.cache = cache_of(self.path)
        self.ledger = Ledger(open_store(self.path, self.key.id, state), self.key, self.path)
        self._check_apart()
        self._passphrase = asker(passphrase)

    def _check_apart(self) -> None:
        """Refuse a ledger in the place of another of the key's files, even one yet to be made."""
        store = self.ledger.store
        others = [beside(self.path, end) for end in ("", ".cache", ".partial", ".keygen-lock")]
        if self.key.public.type.stateful:
            witness = witness_path(self.key.id)
            others += [witness, witness.with_suffix(".lock")]
        for other in others:
            if any(same_file(path, other) for path in store.paths):
                raise UsageError(
                    f"{option('--state')} takes a ledger, which needs a file of its own, and "
                    f"{other} belongs to the key"
                )

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.store.close()

    @property
    def owned_paths(self) -> tuple[Path, ...]:
        """The files of the key and its state, which no output may replace."""
        paths = (self.path, self.cache, beside(self.path, ".state"), *self.ledger.store.paths)
        return (*paths, witness_path(self.key.id)) if self.key.public.type.stateful else paths

    @cached_property
    def secret(self) -> bytes:
        """The seed. The passphrase is asked for here, at most once."""
        ask = self._passphrase if self.key.secret.encrypted else None
        return self.key.unlock(ask() if ask else None)

    @property
    def log_key(self) -> bytes:
        return log_key_of(self.secret)

    def private_key(self) -> PrivateKey:
        """A new one each time, since one is not for several threads."""
        key = self.key
        prefix = key.channel.prefix if key.channel else None
        return PrivateKey(
            key.public, self.secret, CacheFile(self.cache), key.compact, prefix=prefix
        )

    def new_state(self, ledger_id: str, free: Leaves, witness: str) -> State:
        """The state with which a ledger starts here. For a TPM witness, this makes its counter."""
        self.check_witness(witness)
        counter = None
        if witness == "tpm":
            from .witnesses import tpm

            counter = tpm.define()
        shared = self.ledger.store.remote or (self.key.development and counter is None)
        return State.new(ledger_id, free, shared=shared, counter=counter)

    def check_witness(self, witness: str) -> None:
        if witness not in WITNESSES:
            raise UsageError(f"the witness is one of {', '.join(WITNESSES)}, not {witness}")
        if witness == "tpm" and not self.key.public.type.stateful:
            raise UsageError("a stateless key needs no TPM witness")
        if witness == "tpm" and self.ledger.store.remote:
            raise UsageError("a TPM belongs to one machine, so it cannot witness a database")


def cache_of(key_path: Path) -> Path:
    return beside(key_path, ".cache")

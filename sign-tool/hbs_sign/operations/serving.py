"""A key that a signing server keeps open, and what it does with it for a caller."""

from __future__ import annotations

import base64
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import PolicyError
from ..keys.anykey import load_hash_based
from ..keys.keyfile import read_key
from ..keys.protocol import Answer, Kind
from ..ledger.external import ExternalLog
from ..ledger.finding import public_status
from ..ledger.log import read_lines
from ..ledger.policy import read_policy
from ..ledger.requests import Note, RequestBook
from ..ledger.status import KeyStatus
from ..ledger.stores.store import open_store
from ..schemes import Tuning
from ..signers.key_file import KeyFileSigner, KeyUse, signer_of
from ..support.address import KeyPlace
from ..support.arguments import Passphrase, asker_for
from ..support.document import canonical
from ..support.message import Message
from .approving import Approvals, Caller
from .reporting import KeyLog, key_status
from .submissions import read_submission

_DAY_SECONDS = 24 * 3600
# Unless it is given a quota, a caller needs this many days to use the leaves of a large ledger.
_DAYS_TO_EXHAUST, _LEAST_QUOTA = 20, 32
_STATELESS_QUOTA = 10_000


class QuotaError(PolicyError):
    """The caller has asked for all the signatures that it may have in a day."""


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Where a served key is, and what it asks of a request."""

    key: KeyPlace
    scheme: str | None
    state: str | None = field(repr=False)
    passphrase: Passphrase | None = field(repr=False)
    policy: Path | None
    approvals: int
    approvers: Collection[str]
    approval_hours: float
    signatures_per_day: int | None


class ServedKey:
    """Threads may share it. Making one checks all that signing needs, and spends nothing."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        key = load_hash_based(terms.key, terms.scheme, asker_for(terms.key, terms.passphrase))
        policy = read_policy(terms.policy) if terms.policy else None
        use = KeyUse(Tuning(), terms.passphrase, state=terms.state, keep_open=True, policy=policy)
        self._signer = signer_of(key, use)
        self.public = key.public
        if isinstance(terms.key, Path):
            self._store = open_store(terms.key, read_key(terms.key).id, terms.state)
        else:
            with ExternalLog(key.public, terms.state) as log, log.changing():  # which begins it
                self._store = log.store
        #: A token draws the randomiser itself, so it cannot search for a counter.
        self.tunable = isinstance(terms.key, Path) and key.public.type.tunable
        status = self.status()
        self._book = RequestBook(self._store)
        self.approvals = Approvals(
            self._book, terms.approvals, terms.approvers, terms.approval_hours * 3600
        )
        self._quota = terms.signatures_per_day or _usual_quota(status)

    def status(self) -> KeyStatus:
        if isinstance(self._terms.key, Path):
            return key_status(self._terms.key, state=self._terms.state)
        return public_status(self.public, self._store)  # without waiting for the token

    def log(self, last: int) -> KeyLog:
        return KeyLog(*read_lines(self._store, last))

    def watch(self) -> None:
        """Raise unless the ledger is fit for use, and let this server's witness catch up."""
        if isinstance(self._signer, KeyFileSigner):
            self._signer.witness()
        else:
            self.status()

    def next_leaf(self, message: bytes, tuning: Tuning) -> int | None:
        if isinstance(self._signer, KeyFileSigner):
            return self._signer.next_leaf(Message(message), tuning)
        return self._signer.next_leaf(Message(message))

    def sign(
        self,
        caller: Caller,
        account: str,
        kind: Kind,
        body: bytes,
        tuning: Tuning,
        *,
        release: bool,
        image_name: str | None,
        dry_run: bool,
    ) -> Answer:
        """`account` is the entry that gave the caller its right, and bears the quota."""
        tuning = tuning if self.tunable else Tuning()
        sent = read_submission(kind, body, tuning, image_name)
        request = replace(sent.request, caller=caller.name, release=release)
        if dry_run:
            warnings = self._signer.rehearse(request)
            given = self.approvals.given(caller, kind, sent.digest)
            if len(given) < self.approvals.needed:
                warnings += (self.approvals.shortfall(given, kind, sent.digest),)
            return Answer(warnings=warnings)
        if self.approvals.needed:
            self._signer.rehearse(request)  # nobody is asked to approve what would be refused
        approvers = self.approvals.require(caller, account, kind, sent.digest, sent.facts)
        # A repeated request has the same subject, so it counts once.
        subject = f"{kind} {sent.digest} {canonical(tuning.limits)}"
        if not self._book.add(Note("charged", subject, account, {}), _DAY_SECONDS, self._quota):
            raise QuotaError(
                f"{account} has asked this key for {self._quota} signatures within a day, which "
                "is its limit (signatures_per_day)"
            )
        result = self._signer.serve(replace(request, approvers=approvers))
        return Answer(
            base64.b64encode(result.detached).decode(),
            result.remaining,
            result.reused,
            result.untuned_steps,
            result.warnings,
        )


def _usual_quota(status: KeyStatus) -> int:
    """A share of this ledger's leaves, which leaves out reserves and other sites."""
    if not status.capacity:
        return _STATELESS_QUOTA
    leaves = status.capacity - (status.elsewhere or 0)
    return max(leaves // _DAYS_TO_EXHAUST, min(leaves // 2, _LEAST_QUOTA), 1)

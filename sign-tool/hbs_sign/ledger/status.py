"""How much of a key is left, and what its holder should know."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import StateError, UsageError
from ..keys.keyfile import KeyFile
from ..schemes import PublicKey
from ..support.ranges import Leaves
from ..support.wording import command
from .mirror import mirror_warnings
from .openkey import OpenKey
from .policy import Policy
from .records import Standing, State
from .transactions import read_head
from .witnesses.witness import witness_path

THRESHOLD_VARIABLE = "HBS_WARN_BELOW"


@dataclass(frozen=True)
class KeyStatus:
    """Capacity = used + remaining + elsewhere; all four are None for a key that has no limit.

    A stateless key that has one counts only the signatures in this log.
    """

    type: str
    key_hash: str
    #: "active", "exhausted", "moved" or "retired".
    standing: str
    capacity: int | None
    used: int | None
    #: The signatures that this ledger can still make.
    remaining: int | None
    #: Leaves that were exported, or given up in a recovery or by retiring.
    elsewhere: int | None
    #: The first and the last leaf of each range that remains.
    free: list[list[int]]
    release: bool
    development: bool
    encrypted: bool
    compact: bool
    channel: str | None
    ledger: str
    witness: str | None
    #: The hash of the newest record, which vouches for the whole log.
    log_head: str | None
    warnings: list[str]
    policy: Policy | None = None


def read_status(opened: OpenKey) -> KeyStatus:
    key, ledger = opened.key, opened.ledger
    stateful = key.public.type.stateful
    warnings, signed = ledger.check_locking(), 0
    if stateful:
        with ledger.reading() as view:
            head = view.head
            warnings += view.table.warnings()
    else:
        try:
            if head := read_head(ledger.store):
                with ledger.reading() as view:
                    signed = view.table.count_signed()
        except StateError as error:
            head = None
            warnings.append(str(error))
    state = head.state if head else State.new("", key.leaves)
    warnings += mirror_warnings(ledger.store)
    if key.release and not key.secret.encrypted:
        warnings.append(unprotected(opened.named))
    return status_of(
        key,
        state,
        head.hash if head else None,
        ledger.store.location,
        witness_path(key.id),
        warnings,
        signed,
    )


def status_of(
    key: KeyFile,
    state: State,
    head: str | None,
    location: str,
    witness_file: Path | None,
    warnings: list[str],
    signed: int = 0,
) -> KeyStatus:
    """`signed` counts the signatures in the log, which matters only for a stateless key."""
    stateful = key.public.type.stateful
    standing = state.standing.value
    if stateful and state.standing is Standing.ACTIVE:
        warnings += low_warnings(state)
        standing = standing if state.free else "exhausted"
    warnings += state.unfinished_warnings()
    # An HSS public key may not tell how many leaves its key has.
    known = key.leaves if key.public.type.complete else state.used | state.free
    capacity, used, remaining = known.count, state.used.count, state.free.count
    if not stateful and (capacity := key.public.type.signature_limit or 0):
        used, remaining = signed, max(capacity - signed, 0)
        if state.standing is Standing.ACTIVE and not remaining:
            standing = "exhausted"
    limited = stateful or capacity > 0
    witness = f"TPM counter {state.counter.index:#x}" if state.counter else witness_file
    return KeyStatus(
        type=key.public.type.name,
        key_hash=key.public.hash.hex(),
        standing=standing,
        capacity=capacity if limited else None,
        used=used if limited else None,
        remaining=remaining if limited else None,
        elsewhere=max(capacity - used - remaining, 0) if limited else None,
        free=state.free.to_json(),
        release=key.release,
        development=key.development,
        encrypted=key.secret.encrypted,
        compact=key.compact,
        channel=key.channel.name if key.channel else None,
        ledger=location,
        witness=str(witness) if stateful and witness else None,
        log_head=head,
        warnings=warnings,
        policy=state.rules.policy if state.rules else None,
    )


def with_leaves_ahead(public: PublicKey, leaf: int) -> State:
    """The most that can be left to a signer that has counted up to `leaf`."""
    capacity = (public.type.capacity if public.type.complete else None) or 0
    used = Leaves.span(0, leaf + 1)
    return replace(State.new("", Leaves.span(0, capacity) - used), used=used)


def unprotected(path: Path) -> str:
    passwd = command("passwd", "change_passphrase")
    return f"{path} is a release key with no passphrase; add one with {passwd}"


def low_warnings(state: State) -> list[str]:
    """Warn when a tenth is left of what this ledger has had, or fewer than the user's number."""
    remaining = state.free.count
    setting = os.environ.get(THRESHOLD_VARIABLE, "").strip()
    if setting and not (setting.isdecimal() and len(setting) < 100):
        raise UsageError(f"{THRESHOLD_VARIABLE} must be a number of signatures")
    low = remaining < int(setting) if setting else remaining <= (remaining + state.used.count) // 10
    if not low:
        return []
    left = {0: "no signature", 1: "only 1 signature"}.get(remaining, f"only {remaining} signatures")
    return [f"the key has {left} left; merge a reserve, or move the fleet to its next key"]

"""The operations that show and set a key's release policy."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..keys.anykey import load_public
from ..keys.release import Release
from ..ledger.external import ExternalLog
from ..ledger.mirror import update_mirror
from ..ledger.openkey import OpenKey
from ..ledger.policy import Policy, Rules, read_policy
from ..ledger.releasing import change_policy, rules_of
from ..ledger.stores.store import Access
from ..ledger.transactions import Change
from ..ledger.witnesses.witness import Witness
from ..support.address import KeyAddress, key_place
from ..support.arguments import Passphrase, StrPath
from ..support.wording import option
from .logs import has_own_ledger, logs_of, main_log, require_local


@dataclass(frozen=True)
class PolicyReport:
    """What a key's next release is held to."""

    policy: Policy | None
    #: The latest release of each image.
    latest: tuple[Release, ...]
    warnings: tuple[str, ...] = ()


def key_policy(key: StrPath, *, state: StrPath | None = None) -> PolicyReport:
    """A key's policy, and the releases that the next one is compared with."""
    require_local(key)
    public, rules = load_public(key), None
    with logs_of(key, public, state) as stores:
        if store := main_log(stores, public):
            with store.transaction(Access.READ) as table:
                rules = rules_of(Change(table, Witness(None), None, Path(key)), wanted=True)
    return PolicyReport(**vars(rules or Rules()))


def set_policy(
    key: StrPath,
    policy: StrPath | None,
    *,
    restart: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> PolicyReport:
    """Put the policy in a TOML file into the key's ledger. None removes the one that is there.

    With `restart`, the next release is not compared with the earlier ones. For a token or a public
    key, the ledger is the external signer's log.
    """
    require_local(key)
    wanted = None if policy is None else read_policy(policy)
    if has_own_ledger(key):
        with OpenKey(key, passphrase=passphrase, state=state) as opened:
            with opened.ledger.changing(opened.log_key) as change:
                rules = change_policy(change, wanted, restart=restart)
            return PolicyReport(**vars(rules), warnings=tuple(update_mirror(opened.ledger.store)))
    with ExternalLog(load_public(key), state) as log:
        with log.changing() as change:
            rules = change_policy(change, wanted, restart=restart)
        warnings = log.warnings + update_mirror(log.store)
    if not isinstance(key_place(key), KeyAddress):
        warnings.append(
            f"this holds only for {option('--signer-command')}; for a key file, name that file"
        )
    return PolicyReport(**vars(rules), warnings=tuple(warnings))

"""The operations that show and set a key's release policy."""

from __future__ import annotations

from dataclasses import dataclass

from ..keys.release import Release
from ..ledger.openkey import OpenKey
from ..ledger.policy import Policy, Rules, read_policy
from ..ledger.releasing import change_policy, rules_of
from ..support.arguments import Passphrase, StrPath


@dataclass(frozen=True)
class PolicyReport:
    """What a key's next release is held to."""

    policy: Policy | None
    #: The latest release of each image.
    latest: tuple[Release, ...]


def key_policy(key: StrPath, *, state: StrPath | None = None) -> PolicyReport:
    """A key's policy, and the releases that the next one is compared with."""
    with OpenKey(key, state=state) as opened, opened.ledger.reading() as view:
        return PolicyReport(**vars(rules_of(view, wanted=True) or Rules()))


def set_policy(
    key: StrPath,
    policy: StrPath | None,
    *,
    restart: bool = False,
    passphrase: Passphrase | None = None,
    state: StrPath | None = None,
) -> PolicyReport:
    """Put the policy in a TOML file into the key's ledger. None removes the one that is there.

    With `restart`, the next release is not compared with the earlier ones.
    """
    wanted = None if policy is None else read_policy(policy)
    with (
        OpenKey(key, passphrase=passphrase, state=state) as opened,
        opened.ledger.changing(opened.log_key) as change,
    ):
        return PolicyReport(**vars(change_policy(change, wanted, restart=restart)))

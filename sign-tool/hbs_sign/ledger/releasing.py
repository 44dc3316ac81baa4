"""Holding a request to the key's release policy, within the transaction that takes its leaf."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..errors import PolicyError
from ..keys.release import Release
from ..support.document import validated
from ..support.message import Message
from ..support.wording import command
from .policy import Policy, Rules
from .records import POLICY_SUBJECT, Entry, Event, State
from .stores.table import PAGE_SIZE
from .transactions import Change

# An image's hash, alone or with a tuning counter. Its signature would make any image boot.
_DIGEST_SIZES = (32, 40)


@dataclass(frozen=True)
class Gate:
    """What one request brings before a ledger's rules."""

    message: Message
    #: None unless the message is the hash of an image that is at hand.
    release: Release | None = None
    #: A signing server's own policy, which holds besides the ledger's.
    policy: Policy | None = None
    #: Whether to warn of what a policy would refuse, if there is none.
    warns: bool = False

    def admit(
        self, view: Change, digest: bytes, state: State | None = None
    ) -> tuple[State, list[str]]:
        """The state to commit with the request, and warnings. Raises PolicyError.

        `state` stands in for the ledger's, as when there is none yet.
        """
        state = state or view.state
        rules = state.rules or rules_of(view, wanted=self.warns or bool(self.policy))
        release = self.release
        if rules is None:
            return state, []
        policies = [policy for policy in (rules.policy, self.policy) if policy]
        warnings = []
        # One more signature of what has one already, as for more tuning, releases nothing new.
        if not view.table.about(digest.hex(), Event.SIGNED):
            for policy in policies:
                self._enforce(replace(rules, policy=policy))
            if release and self.warns and not policies:
                advice = f"{command('policy', 'set_policy')} can refuse such images"
                warnings = [f"{breach}; {advice}" for breach in rules.breaches(release)]
        if release:
            judge = replace(rules, policy=next(iter(policies), None))
            rules = replace(rules, latest=judge.after([release]).latest)
        return replace(state, rules=rules), warnings

    def _enforce(self, rules: Rules) -> None:
        assert rules.policy
        if self.release:
            if breaches := rules.breaches(self.release):
                raise PolicyError(f"the key's policy refuses this image: {'; '.join(breaches)}")
            return
        with self.message.open() as stream:
            size = len(stream.read(max(_DIGEST_SIZES) + 1))
        if size in _DIGEST_SIZES and not rules.policy.allow_digests:
            raise PolicyError(
                f"the key's policy refuses a message of {size} bytes, which could be the hash of "
                "an image that it has not seen; sign the image itself, or set allow_digests"
            )


def rules_of(view: Change, *, wanted: bool) -> Rules | None:
    """The ledger's rules. If it keeps none, and they are `wanted`, its log gives them.

    Release 0.1.0 keeps none, and drops them from a state that it writes.
    """
    if view.head and view.state.rules:
        return view.state.rules
    if not (wanted or view.table.about(POLICY_SUBJECT, Event.SEALED)):
        return None
    rules = Rules()
    for entry in _entries(view):
        if entry.event is Event.SEALED and entry.subject == POLICY_SUBJECT:
            rules = _changed(rules, entry)
        else:
            rules = rules.after(releases_in([entry]))
    return rules


def releases_in(entries: Iterable[Entry]) -> Iterator[Release]:
    for entry in entries:
        details = entry.details
        if entry.event in (Event.RESERVED, Event.SIGNED) and details.get("message"):
            # A release script may log any text as a version.
            try:
                release = validated({**details, "digest": details["message"]}, Release)
                yield from [release] * bool(release.rank)
            except ValueError:
                continue


def change_policy(change: Change, policy: Policy | None, *, restart: bool) -> Rules:
    """Log a new policy, or None for none. `restart` forgets the releases so far."""
    details = {"policy": policy and policy.to_json(), "restart": restart}
    entry = Entry.now(Event.SEALED, details, subject=POLICY_SUBJECT)
    rules = _changed(rules_of(change, wanted=True) or Rules(), entry)
    change.append(entry, replace(change.state, rules=rules))
    return rules


def _changed(rules: Rules, entry: Entry) -> Rules:
    policy = entry.details["policy"]
    return Rules(
        validated(policy, Policy) if policy else None,
        () if entry.details["restart"] else rules.latest,
    )


def _entries(view: Change) -> Iterator[Entry]:
    """Those of the sound records. Damage to an old one does not keep a key from signing."""
    last = view.head.number if view.head else 0
    for after in range(0, last, PAGE_SIZE):
        rows = view.table.rows(after, min(after + PAGE_SIZE, last))
        yield from (record.entry for _, record in rows if record)

"""The operation that checks logs and released images against each other."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import AuditError, InputError, StateError, UsageError, VerificationError
from ..image.firmware import read_image
from ..image.layout import parse_signed
from ..keys.anykey import HashBasedKey
from ..keys.keyfile import log_key_of, read_key
from ..ledger.auditing import Finding, KeyAudit, LoggedSignature, LogSummary
from ..ledger.finding import last_known_log
from ..ledger.log import open_logs
from ..ledger.stores.store import STATE_VARIABLE, Store
from ..ledger.stores.table import ForeignLedgerError, MissingLedgerError
from ..ledger.witnesses.witness import Witness, open_witness, witness_path
from ..support.address import KeyAddress
from ..support.arguments import Passphrases, StrPath, asker_for
from ..support.trust_label import is_list_message
from ..support.wording import option, without_passwords
from ..trust import encoding, reading
from ..trust.model import TrustList
from .logs import has_own_ledger
from .revoking import Revocation
from .verifying import Keys, judge, load_keys


@dataclass(frozen=True)
class KeySummary:
    """The part that one key had in an audit."""

    key: str
    #: The images whose signature by this key is valid.
    images: int
    #: The logs that these were compared with; None for a classical key, which has none.
    logs: int | None


@dataclass(frozen=True)
class AuditReport:
    """What an audit checked, and what it found."""

    logs: list[LogSummary]
    images: int
    findings: list[Finding]
    keys: list[KeySummary]
    #: If images were given: the logged signatures that are in none of them. These are no findings.
    unaccounted: list[LoggedSignature]
    #: For each key with a leaf that was reused or signed unknown to the logs: how to revoke it.
    revocations: list[Revocation] = field(default_factory=list)


class AuditFailedError(AuditError):
    """An audit has findings. The whole report comes with them."""

    def __init__(self, report: AuditReport) -> None:
        counts = Counter(finding.kind for finding in report.findings)
        found = ", ".join(f"{count} {kind}" for kind, count in sorted(counts.items()))
        super().__init__(f"the audit failed, with these findings: {found}")
        self.report = report


def audit_releases(
    keys: StrPath | Sequence[StrPath],
    images: Sequence[StrPath] = (),
    *,
    states: Sequence[StrPath] = (),
    heads: Sequence[str] = (),
    scheme: str | None = None,
    passphrase: Passphrases | None = None,
) -> AuditReport:
    """Check the keys' logs and released images, and raise AuditFailedError at any finding.

    Public keys are enough. A private key adds the seals and this user's witness.
    """
    paths = [keys] if isinstance(keys, str | os.PathLike) else list(dict.fromkeys(keys))
    loaded = load_keys(paths, scheme, passphrase)
    if not states and os.environ.get(STATE_VARIABLE):
        states = [os.environ[STATE_VARIABLE]]
    if not loaded.files:
        raise UsageError("an audit needs a hash-based key")
    # Another tool's private key has no ledger, so it counts as its public key.
    ours = [key for key in loaded.files if has_own_ledger(key.path)]
    tokens = [key for key in loaded.files if _is_in_token(key)]
    if not (states or images or len(ours + tokens) == len(loaded.files)):
        flag = option("--state", "states")
        raise UsageError(f"with a public key, name a ledger with {flag}, or some images")

    findings: list[Finding] = []
    audits = {key.public.hash: KeyAudit(key.public, findings) for key in loaded.files}
    # The witnesses are read before the logs, so that a signer at work cannot put them ahead.
    vouchers = dict(_vouchers(key, passphrase) for key in ours)
    signed: Counter[object] = Counter()
    with contextlib.ExitStack() as stack:
        for key, store in _ledgers(stack, loaded.files, states, bool(images)):
            audits[key.public.hash].add_log(store, *vouchers.get(store.key_id, (None, None)))
        for audit in audits.values():
            audit.check_rollback()
        for image in map(Path, images):
            signed.update(_check_image(image, loaded, audits, findings))
        for head in heads:
            if not any(audit.holds(head.strip().lower()) for audit in audits.values()):
                findings.append(Finding("tampering", f"no log holds the record {head}"))
    unaccounted = [signature for audit in audits.values() for signature in audit.finish()]

    summaries = [
        KeySummary(str(key.path), signed[key.public.hash], len(audits[key.public.hash].logs))
        for key in loaded.files
    ]
    summaries += [KeySummary(str(key.path), signed[key.path], None) for key in loaded.classical]
    logs = [log for audit in audits.values() for log in audit.logs]
    revocations = [
        Revocation.of(key.path, key.public, exposed)
        for key in {key.public.hash: key for key in loaded.files}.values()
        if (exposed := audits[key.public.hash].exposed)
    ]
    report = AuditReport(
        logs, len(images), findings, summaries, unaccounted if images else [], revocations
    )
    if findings:
        raise AuditFailedError(report)
    return report


def _is_in_token(key: HashBasedKey) -> bool:
    return isinstance(key.path, KeyAddress) and not key.path.is_remote


def _vouchers(
    key: HashBasedKey, passphrase: Passphrases | None
) -> tuple[str, tuple[bytes | None, Witness | None]]:
    """A private key's ID, with its log key and this user's witness as far as they can be had."""
    private, ask, log_key, witness = read_key(key.path), asker_for(key.path, passphrase), None, None
    if not private.secret.encrypted:
        log_key = log_key_of(private.unlock(None))
    elif ask:
        log_key = log_key_of(private.unlock(ask()))
    if witness_path(private.id).exists():
        with open_witness(private.id) as witness:
            pass
    return private.id, (log_key, witness)


def _ledgers(
    stack: contextlib.ExitStack,
    keys: Sequence[HashBasedKey],
    states: Sequence[StrPath],
    has_images: bool,
) -> list[tuple[HashBasedKey, Store]]:
    """Each ledger once, with a key that it belongs to. A named one must belong to some key."""
    found: dict[tuple[str, str], tuple[HashBasedKey, Store]] = {}

    def add(key: HashBasedKey, named: list[StrPath]) -> None:
        for store in stack.enter_context(open_logs(Path(key.path), key.public, named)):
            found.setdefault((store.location, store.key_id), (key, store))

    for state in states:
        refusals: list[StateError] = []
        for key in keys:
            try:
                add(key, [state])
            except (ForeignLedgerError, MissingLedgerError) as error:
                refusals.append(error)
        if len(refusals) == len(keys):
            raise refusals[0]
    for key in () if states else keys:
        # A stateless key may have been taken here without its log.
        optional = has_images and not key.public.type.stateful
        with contextlib.suppress(*([MissingLedgerError] if optional else [])):
            log = last_known_log(key.public) if _is_in_token(key) else None
            add(key, [log] if log else [])
    return list(found.values())


def _check_lists(lists: Sequence[TrustList], audits: dict[bytes, KeyAudit]) -> list[object]:
    """A list takes a leaf as an image does. Returns the hashes of the keys that signed any."""
    signers = []
    for listed in lists:
        if (signature := listed.signature) and signature.key_hash in audits:
            audits[signature.key_hash].add_release(listed.name, listed.body, signature.data, None)
            signers.append(signature.key_hash)
    return list(dict.fromkeys(signers))


def _check_image(
    path: Path, keys: Keys, audits: dict[bytes, KeyAudit], findings: list[Finding]
) -> list[object]:
    """Returns the hash of the hash-based key that signed, and the path of each classical one."""
    signers: list[object] = []
    kind = "invalid"
    try:
        data = read_image(path)  # only once, since it may be a pipe
        if is_list_message(data):
            if not (signers := _check_lists(encoding.decode_signed(data, path), audits)):
                raise VerificationError("it is a trust list that none of the keys signed")
            return signers
        image = parse_signed(data, path)
        if image.key_hash not in audits:
            which = "this key" if len(audits) == 1 else "any of these keys"
            raise VerificationError(f"it is not signed with {which}")
        # A valid signature shows reuse even if the image around it does not pass.
        audits[image.key_hash].add_release(str(path), image.digest, image.signature, image.counter)
        signers.append(image.key_hash)
        carried = []
        with contextlib.suppress(InputError):  # the tag may hold a user's own data
            carried = reading.carried_by(image, path)
        _check_lists(carried, audits)
        if image.encrypted and not image.matches_digest:
            kind = "unchecked"
        verdict = judge(keys if image.classical else Keys(keys.files, []), data, path, partial=True)
    except (InputError, VerificationError) as error:
        text = str(error) if str(path) in str(error) else f"{path}: {error}"
        findings.append(Finding(kind, without_passwords(text)))
        return signers
    if verdict.unchecked:
        advice = f"give its classical key too, with {option('-k', 'keys')}"
        findings.append(Finding("unchecked", f"{path} is a hybrid image; {advice}"))
    return [*signers, *verdict.signed_by]

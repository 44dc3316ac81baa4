"""The commands that report on a key's state."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import StateError
from .common import (
    INPUT,
    KEY,
    examples,
    json_option,
    key_option,
    pairs,
    passphrase_option,
    passphrase_source,
    print_fields,
    print_json,
    scheme_option,
    state_option,
    warn,
)
from .passphrase import PASSPHRASE_VARIABLE

if TYPE_CHECKING:
    from ..ledger.log import LogLine
    from ..operations.audit import AuditReport


@click.command(epilog=examples("status -k product.key", "status -k product.key --json"))
@key_option
@scheme_option
@state_option
@json_option
def status(key: Path, scheme: str | None, state: str | None, as_json: bool) -> None:
    """Show how many signatures a key has left."""
    from ..operations.reporting import key_status
    from ..support.ranges import Leaves

    found = key_status(key, state=state, scheme=scheme)
    warn(*found.warnings)
    if as_json:
        print_json(asdict(found))
        return
    marks = [m for m in ("release", "development", "encrypted", "compact") if getattr(found, m)]
    print_fields(
        {
            "Type": found.type,
            "Key hash": found.key_hash,
            "Channel": found.channel,
            "Standing": ", ".join([found.standing, *marks]),
            "Capacity": found.capacity or "unlimited (stateless)",
            "Used": found.used,
            "Remaining": found.remaining,
            "Elsewhere": found.elsewhere or None,
            "Free leaves": Leaves.from_json(found.free) or None,
            "Policy": found.policy and pairs(found.policy.to_json()),
            "Ledger": found.ledger,
            "Witness": found.witness,
            "Log head": found.log_head,
        }
    )


@click.command(
    epilog=examples("log -k product.key", "log -k product.pem --state copy.state --json")
)
@key_option
@scheme_option
@state_option
@click.option("-n", "--last", type=click.IntRange(min=1), help="Show only the last so many lines.")
@json_option
def log(key: Path, scheme: str | None, state: str | None, last: int | None, as_json: bool) -> None:
    """Show what became of each leaf: when, who, where, what, and with which outcome."""
    from ..operations.reporting import read_log

    found = read_log(key, state=state, last=last, scheme=scheme)
    message = (
        f"the log is damaged ({'; '.join(found.damaged)}), and only its sound records are shown; "
        "see `sign-tool recover --help`"
    )
    if as_json:
        error = {
            "error": "DamagedLedgerError",
            "message": message,
            "exit_code": StateError.exit_code,
        }
        print_json(asdict(found) | (error if found.damaged else {}))
    else:
        for line in found.log:
            click.echo(_describe(line))
    if found.damaged:
        raise StateError(message)


def _describe(line: LogLine) -> str:
    from ..support.ranges import Leaves

    details = line.details
    tuning = details.get("tuning") or {}
    fields = {
        "leaf": line.leaf,
        "leaves": Leaves.from_json(details.get("leaves", [])) or None,
        "digest": line.digest,
        "version": details.get("version"),
        "security-counter": details.get("security_counter"),
        "role": details.get("role"),
        "image": details.get("image_name"),
        "caller": details.get("caller"),
        "approvers": ",".join(details.get("approvers", [])) or None,
        "tune": tuning.get("bits"),
        "tune-time": tuning.get("seconds"),
        "tune-steps": tuning.get("target_steps"),
    }
    for name in (
        "steps",
        "type",
        "kind",
        "product",
        "serial",
        "name",
        "export",
        "method",
        "reason",
    ):
        fields[name] = details.get(name)
    if line.outcome == "policy":
        fields |= details["policy"] or {"policy": "none"}
        fields["restart"] = details["restart"] or None
    return _line(f"{line.time}  {line.user}@{line.host}  {line.outcome:<9}", fields)


def _line(start: str, fields: Mapping[str, object]) -> str:
    shown = pairs(fields)
    return "".join(
        character if character.isprintable() else "?" for character in f"{start} {shown}"
    )


@click.command(
    epilog=examples(
        "audit -k product.key releases/*.bin",
        "audit -k product.pem --state site-a.state --state site-b.state releases/*.bin",
        "audit -k product.key -k recovery.pem -k ecdsa.pem releases/*.bin",
    )
)
@click.option(
    "-k",
    "--key",
    "keys",
    type=KEY,
    multiple=True,
    required=True,
    help="A private or public key. Repeat it for each key that signed, classical ones too.",
)
@scheme_option
@click.option(
    "--state",
    "states",
    metavar="URL",
    multiple=True,
    help="A ledger to check, as a file, a postgresql:// URL or the folder of a mirror; repeat "
    "it for each site. "
    "The default is HBS_STATE, or else a private key's own.",
)
@click.option(
    "--head",
    "heads",
    metavar="HASH",
    multiple=True,
    help="A log head that `status` gave earlier, which the log must still hold.",
)
@passphrase_option
@json_option
@click.argument("images", nargs=-1, type=INPUT)
def audit(
    keys: tuple[Path, ...],
    scheme: str | None,
    states: tuple[str, ...],
    heads: tuple[str, ...],
    passphrase_file: Path | None,
    as_json: bool,
    images: tuple[Path, ...],
) -> None:
    """Check the log and any released IMAGES for tampering, reuse and unknown signatures.

    The public key is enough. With the private key, and its passphrase in a file or the
    environment, the audit also proves that only the key's holders wrote the log.

    A signed trust list counts as an image.

    An image that cannot be checked in full is a finding. Logged signatures that are in none of
    the IMAGES are listed, but are not findings.
    """
    from ..operations.audit import AuditFailedError, audit_releases

    has_passphrase = passphrase_file or os.environ.get(PASSPHRASE_VARIABLE)
    passphrase = passphrase_source(passphrase_file) if has_passphrase else None
    try:
        report = audit_releases(
            keys, images, states=states, heads=heads, scheme=scheme, passphrase=passphrase
        )
    except AuditFailedError as error:
        _show_audit(error.report, as_json)
        raise
    _show_audit(report, as_json)


def _show_audit(report: AuditReport, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
        return
    for checked in report.logs:
        proof = "hash chain and seals" if checked.sealed else "hash chain only"
        summary = f"{checked.records} records ({proof}), head {checked.head}"
        unverified = f"; not verified: {checked.unverified} of its signatures, which are of files"
        summary += unverified if checked.unverified else ""
        broken = f"broken, with {checked.records} sound records"
        click.echo(f"Log {checked.ledger}: {summary if checked.head else broken}")
    against = "" if report.logs else ", against each other only"
    click.echo(f"Images checked: {report.images}{against}")
    for key in report.keys if len(report.keys) > 1 else ():
        without = ", and no log of it was checked" if key.logs == 0 else ""
        click.echo(f"Key {key.key} signed {key.images} of them{without}")
    for each in report.unaccounted:
        fields = {"leaf": each.leaf, "digest": each.digest, "version": each.version}
        where = f"{each.time}  {each.user}@{each.host} "
        click.echo(_line(f"In none of the images: {where}", fields))
    for finding in report.findings:
        click.echo(f"{finding.kind.upper()}: {finding.text}")
    for revocation in report.revocations:
        click.echo(f"To revoke these leaves, add them to {revocation.key} in the next trust list:")
        click.echo(revocation.line)
    if not report.findings:
        click.echo("No problem found.")

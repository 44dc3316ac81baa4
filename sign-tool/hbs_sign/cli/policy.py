"""The `policy` command."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..errors import UsageError
from ..operations.policy import PolicyReport, key_policy, set_policy
from . import common


@click.command(
    epilog=common.examples(
        "policy -k product.key policy.toml",
        "policy -k product.key",
        "policy -k product.key --restart policy.toml",
    )
)
@common.key_option
@click.option("--remove", is_flag=True, help="Go on without a policy.")
@click.option(
    "--restart",
    is_flag=True,
    help="Forget the releases so far, as after a wrong version that never shipped. It goes with "
    "FILE or --remove.",
)
@common.state_option
@common.passphrase_option
@common.share_option
@common.json_option
@click.argument("file", type=common.INPUT, required=False)
def policy(
    key: Path,
    file: Path | None,
    remove: bool,
    restart: bool,
    state: str | None,
    passphrase_file: Path | None,
    as_json: bool,
) -> None:
    """Show a key's release policy, or set it from a TOML FILE.

    Under any policy, a version is signed once, and neither versions nor security counters fall.
    FILE may set vendor, classes, images, counter_step, min_version, min_counter and allow_digests.
    """
    if (file and remove) or (restart and not (file or remove)):
        raise UsageError("give one of FILE and --remove")
    if file or remove:
        passphrase = common.passphrase_source(passphrase_file, opens=key)
        report = set_policy(key, file, restart=restart, passphrase=passphrase, state=state)
    else:
        report = key_policy(key, state=state)
    common.warn(*report.warnings)
    if as_json:
        common.print_json(asdict(report))
    else:
        _print(report)


def _print(report: PolicyReport) -> None:
    click.echo(f"Policy: {common.pairs(report.policy.to_json()) if report.policy else 'none'}")
    for release in report.latest:
        click.echo(f"Latest: {common.pairs({**release.to_json(), 'firmware': None})}")

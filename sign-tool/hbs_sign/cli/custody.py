"""The commands for a key's custody: `ceremony`, `passwd` and `mirror`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..operations import custody
from ..operations.ceremony import Ceremony, check_ceremony_folder, hold_ceremony
from . import common
from .common import Function
from .passphrase import other_passphrase
from .protection import share_option, shares_option


@click.command(
    epilog=common.examples(
        "passwd -k product.key --new-passphrase-file new.txt", "passwd -k recovery.key --shares 2/3"
    )
)
@common.one_key_option("The key file.")
@click.option(
    "--new-passphrase-file", type=common.FILE, help="Read the new one from here, not from a prompt."
)
@shares_option("KEY")
@common.passphrase_option
@share_option
@common.json_option
def passwd(
    key: Path,
    new_passphrase_file: Path | None,
    shares: tuple[int, int] | None,
    passphrase_file: Path | None,
    as_json: bool,
) -> None:
    """Change or add a key file's passphrase, or replace it with shares."""
    new = None
    if new_passphrase_file or not shares:
        new = partial(other_passphrase, new_passphrase_file, "new", "--new-passphrase-file")
    old = common.passphrase_source(passphrase_file, opens=key)
    done = custody.change_passphrase(key, new, shares=shares, passphrase=old)
    common.note(*done.notes)
    if as_json:
        common.print_json(asdict(done))
    else:
        click.echo(f"{key} now opens with its {'shares' if shares else 'new passphrase'}")


@click.command(
    epilog=common.examples("mirror -k product.key /mnt/team/logs", "mirror -k product.key --stop")
)
@common.key_option
@click.option("--stop", is_flag=True, help="Copy no more. The folder stays as it is.")
@common.state_option
@common.json_option
@click.argument("folder", type=common.FILE, required=False)
def mirror(key: Path, folder: Path | None, stop: bool, state: str | None, as_json: bool) -> None:
    """Copy a key's log to a FOLDER off this machine, now and after each signature.

    `audit`, `log` and `status` take that folder as --state. It holds no secret and cannot sign.
    """
    done = custody.mirror_log(key, folder, stop=stop, state=state)
    common.warn(*done.warnings)
    if as_json:
        common.print_json(asdict(done))
    else:
        common.print_fields({"Mirror": done.folder or "none", "Records copied": done.copied})


def _type_option(flag: str, name: str, key: str) -> Callable[[Function], Function]:
    default, help = getattr(Ceremony, name), f"The type of the {key}."
    return click.option(flag, name, metavar="TYPE", default=default, show_default=True, help=help)


@click.command(
    epilog=common.examples(
        "ceremony keys",
        "ceremony --product sensor --shares 3/5 --safes 3 --policy policy.toml keys",
    )
)
@click.option("--product", metavar="NAME", help="The product's name in its trust lists.")
@_type_option("--type", "key_type", "product key, which signs the images")
@_type_option("--owner-type", "owner_type", "owner key, which signs trust lists and bootloaders")
@_type_option("--recovery-type", "recovery_type", "recovery key, which signs in an emergency")
@click.option(
    "--safes", type=int, default=Ceremony.safes, show_default=True, help="The number of backups."
)
@click.option("--reserve-leaves", type=int, help="The leaves of a reserve; a sixteenth by default.")
@shares_option(None)
@click.option(
    "--safe-passphrase-file",
    type=common.FILE,
    help="Lock the safes' files with this passphrase, and make no shares.",
)
@click.option("--policy", type=common.FILE, help="A release policy for the product key.")
@click.option(
    "--participant", "participants", metavar="NAME", multiple=True, help="For the record; repeat."
)
@common.passphrase_option
@click.option("--yes", is_flag=True, help="Ask no questions.")
@common.json_option
@click.argument("folder", type=common.FILE)
def ceremony(
    folder: Path,
    safe_passphrase_file: Path | None,
    passphrase_file: Path | None,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Make a product's keys, reserves, factory trust list and a record to sign, in a new FOLDER.

    On a terminal it asks for what is missing. The passphrase is the product key's.
    """
    check_ceremony_folder(folder)
    guided = not yes and bool(sys.stdin and sys.stdin.isatty())
    if safe_passphrase_file and given["shares"]:
        raise UsageError("give only one of --shares and --safe-passphrase-file")
    if guided:
        _ask_for_the_rest(given)
    elif given["product"] is None:
        raise UsageError("name the product with --product")
    given["shares"] = None if safe_passphrase_file else given["shares"] or Ceremony.shares
    plan, say = Ceremony(**given), partial(click.echo, err=True)
    say("\n".join(plan.describe()))
    if guided:
        click.confirm(
            "Are you the user, and is this the machine, that will sign?", abort=True, err=True
        )
    safe = common.new_passphrase(safe_passphrase_file) if safe_passphrase_file else None
    passphrase = common.new_passphrase(passphrase_file)
    with common.progress_bar() as progress:
        report = hold_ceremony(
            folder, plan, passphrase, safe_passphrase=safe, progress=progress, announce=say
        )
    if as_json:
        common.print_json(asdict(report))
        return
    common.print_fields({f"{key.name.title()} key": key.key_hash for key in report.keys})
    for number, step in enumerate(report.steps, 1):
        click.echo(f"{number}. {step}")


def _ask_for_the_rest(given: dict[str, Any]) -> None:
    if given["product"] is None:
        given["product"] = click.prompt("The product's name", err=True)
    if not given["participants"]:
        question = "Who takes part? Give one name at a time, and end with none"
        ask = partial(click.prompt, question, default="", show_default=False, err=True)
        given["participants"] = tuple(iter(ask, ""))

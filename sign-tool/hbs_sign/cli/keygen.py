"""The `keygen` command."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from ..errors import UsageError
from ..keys.classical import CLASSICAL_TYPES
from ..operations.keys import generate_key
from ..schemes import DEFAULT_TYPE, parse_type, standard_types
from ..support.address import KeyAddress, KeyPlace
from . import common
from .passphrase import PASSPHRASE_VARIABLE
from .protection import shares_option


def _complete_type(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in (*standard_types(), *CLASSICAL_TYPES) if name.startswith(start)]


@click.command(
    context_settings={"allow_extra_args": True},
    epilog=common.examples(
        "keygen -k product.key",
        "keygen -t xmss-sha2-16-256 -k release.key --release -p",
        "keygen -t slh-dsa-sha2-128s -k recovery.key -p",
        "keygen -t ecdsa-p256 -k classical.pem",
    ),
)
@common.one_key_option("The key to make: a file, or pkcs11:... for one in a token.")
@click.option(
    "-t",
    "--type",
    "type_name",
    metavar="TYPE",
    default=DEFAULT_TYPE.name,
    show_default=True,
    shell_complete=_complete_type,
    help="A hash-based type such as lms-sha256-192-h15-w4, hss-sha256-h10-w4+h10-w4, "
    "xmss-sha2-10-256, xmssmt-sha2-20-2-256 or slh-dsa-sha2-128s; "
    f"or one of {', '.join(CLASSICAL_TYPES)}.",
)
@click.option("-p", "--password", is_flag=True, help="Protect the key with a passphrase.")
@common.passphrase_option
@shares_option("KEY")
@click.option("--release", is_flag=True, help="Make a key that only `sign --release` may spend.")
@click.option(
    "--development",
    is_flag=True,
    help="Make a throw-away key, which may be copied between machines. Never ship with it.",
)
@click.option("--compact", is_flag=True, help="Keep a few KiB of state in place of a tree cache.")
@click.option(
    "--draft", is_flag=True, help="Allow a type from a draft standard, such as slh-dsa-sha2-128-24."
)
@click.option(
    "--witness",
    type=click.Choice(["user", "tpm"]),
    help="What detects restored state: a file of this user's (the default), or a TPM 2.0 counter.",
)
@common.state_option
@common.json_option
@click.pass_context
def keygen(
    context: click.Context,
    key: KeyPlace,
    type_name: str,
    password: bool,
    passphrase_file: Path | None,
    shares: tuple[int, int] | None,
    release: bool,
    development: bool,
    compact: bool,
    draft: bool,
    witness: str | None,
    state: str | None,
    as_json: bool,
) -> None:
    """Make a private key.

    An existing file is never replaced. If a tall tree is interrupted, the same command resumes it.
    """
    if context.args:  # not quoted, as it may be a passphrase
        raise UsageError("keygen takes no arguments; -p asks for the passphrase")
    classical = type_name in CLASSICAL_TYPES
    passphrase: Callable[[], bytes] | None = None
    # A build makes its development key in whatever environment it happens to have.
    if password or (
        passphrase_file and (common.typed("passphrase_file") or not (development or shares))
    ):
        passphrase = partial(common.new_passphrase, passphrase_file, piped=classical)
    in_token = isinstance(key, KeyAddress)
    if in_token:
        passphrase = common.passphrase_source(passphrase_file, key)
    with common.progress_bar() as progress:
        made = generate_key(
            key,
            type_name,
            passphrase=passphrase,
            shares=shares,
            release=release,
            development=development,
            compact=compact,
            draft=draft,
            witness=witness,
            state=state if common.typed("state") or not classical else None,
            progress=progress,
        )
    if os.environ.get(PASSPHRASE_VARIABLE) and not (made.protected or development):
        common.warn(f"{PASSPHRASE_VARIABLE} is set, but without -p the key is not protected")
    common.warn(*made.warnings)
    common.note(*made.notes)
    if as_json:
        common.print_json(vars(made))
    elif not classical:
        protection = "shares for a" if shares else "with a" if made.protected else "no"
        common.print_fields(
            {
                "Key": key if in_token else f"{key} ({protection} passphrase)",
                "Type": made.key_type,
                "Key hash": made.key_hash,
                "Signatures": made.capacity or "unlimited",
                "Signature size": f"{made.signature_size} bytes",
            }
        )
        if parse_type(made.key_type).stateful and not (development or in_token):
            click.echo(
                "Never copy or restore this key's state. To back it up, use `sign-tool split`."
            )

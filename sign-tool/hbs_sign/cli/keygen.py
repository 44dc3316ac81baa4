"""The `keygen` command."""

from __future__ import annotations

import os
from pathlib import Path

import click
from click.core import ParameterSource
from imgtool import main as imgtool

from ..errors import OutputError, UsageError
from ..image.layout import usable_type
from ..schemes import DEFAULT_TYPE, standard_types
from ..support.files import check_writable, write_atomically
from . import common, stock
from .passphrase import PASSPHRASE_VARIABLE


def _complete_type(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    return [name for name in (*standard_types(), *imgtool.keygens) if name.startswith(start)]


@click.command(
    context_settings={"allow_extra_args": True},
    epilog=common.examples(
        "keygen -k product.key",
        "keygen -t xmss-sha2-16-256 -k release.key --release -p",
        "keygen -t slh-dsa-sha2-128s -k recovery.key -p",
        "keygen -t ecdsa-p256 -k classical.pem",
    ),
)
@click.option("-k", "--key", type=common.FILE, required=True, help="The key file to make.")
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
    f"or one of {', '.join(imgtool.keygens)}.",
)
@click.option("-p", "--password", is_flag=True, help="Protect the key with a passphrase.")
@common.passphrase_option
@click.option("--release", is_flag=True, help="Make a key that only `sign --release` may spend.")
@click.option(
    "--development",
    is_flag=True,
    help="Make a throw-away key, which may be copied between machines. Never ship with it.",
)
@click.option("--compact", is_flag=True, help="Keep a few KiB of state in place of a tree cache.")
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
    key: Path,
    type_name: str,
    password: bool,
    passphrase_file: Path | None,
    release: bool,
    development: bool,
    compact: bool,
    witness: str | None,
    state: str | None,
    as_json: bool,
) -> None:
    """Make a private key.

    An existing file is never replaced. If a tall tree is interrupted, the same command resumes it.
    """
    if context.args:  # not quoted, as it may be a passphrase
        raise UsageError("keygen takes no arguments; -p asks for the passphrase")
    if os.path.lexists(key):
        raise OutputError(f"{key} already exists, and keygen never overwrites a key")
    check_writable(key, overwrite=False)
    classical = type_name in imgtool.keygens
    if classical:
        common.refuse_options(("release", "development", "compact", "witness", "state"))
    key_type = None if classical else usable_type(type_name)
    passphrase = None
    # A build makes its development key in whatever environment it happens to have.
    inherited = context.get_parameter_source("passphrase_file") is ParameterSource.ENVIRONMENT
    if password or (passphrase_file and not (development and inherited)):
        passphrase = common.new_passphrase(passphrase_file, piped=classical)
    elif os.environ.get(PASSPHRASE_VARIABLE) and not development:
        common.warn(f"{PASSPHRASE_VARIABLE} is set, but without -p the key is not protected")

    if key_type is None:
        with stock.scratch(key.parent) as folder:
            imgtool.keygens[type_name](folder / "key", passphrase)
            write_atomically(key, (folder / "key").read_bytes(), mode=0o600, overwrite=False)
        if as_json:
            common.print_json({"key": key, "key_type": type_name, "protected": bool(passphrase)})
        return

    from ..ledger.creation import create_key

    with common.progress_bar() as progress:
        public = create_key(
            key,
            key_type,
            passphrase=passphrase,
            release=release,
            development=development,
            compact=compact,
            witness=witness or "user",
            state=state,
            progress=progress,
        )
    if as_json:
        common.print_json(
            {
                "key": key,
                "key_type": key_type.name,
                "key_hash": public.hash,
                "capacity": key_type.capacity,
                "signature_size": key_type.signature_size,
                "protected": bool(passphrase),
                "release": release,
            }
        )
        return
    common.print_fields(
        {
            "Key": f"{key} ({'with a' if passphrase else 'no'} passphrase)",
            "Type": key_type.name,
            "Key hash": public.hash,
            "Signatures": key_type.capacity or "unlimited",
            "Signature size": f"{key_type.signature_size} bytes",
        }
    )
    if key_type.stateful and not development:
        click.echo("Never copy or restore this key's state. To back it up, use `sign-tool split`.")

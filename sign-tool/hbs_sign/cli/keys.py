"""The commands that read a key: `getpub`, `getpubhash`, `getpriv` and `keyinfo`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..keys import pubkey
from ..operations import keys as operations
from . import common, stock

_SUFFIX_HELP = "Append this to the names in C or Rust, to tell several keys apart."
_output_option = click.option(
    "-o", "--output", type=common.OUTPUT, help="Write to this file, not to standard output."
)


@stock.options_of(
    "getpub", {"name_suffix": _SUFFIX_HELP, "lang": "The older form of --encoding lang-*."}
)
@click.command(
    epilog=common.examples(
        "getpub -k product.key -e pem -o product.pub.pem",
        "getpub -k token.raw --scheme xmss -e der -o token.der",
    )
)
@common.key_option
@click.option(
    "-e", "--encoding", type=click.Choice(pubkey.ENCODINGS), help="The form; lang-c by default."
)
@_output_option
@common.scheme_option
@common.passphrase_option
@common.json_option
def getpub(encoding: str | None, lang: str | None, **shared: Any) -> None:
    """Write the public key, or convert one.

    A hash-based key needs neither its passphrase nor its ledger for this.
    """
    if encoding and lang:
        raise UsageError("give only one of --encoding and --lang")
    _export(operations.export_public_key, encoding or f"lang-{lang or 'c'}", **shared)


@stock.options_of(
    "getpubhash", {"encoding": "The form; lang-c by default.", "name_suffix": _SUFFIX_HELP}
)
@click.command(epilog=common.examples("getpubhash -k product.key -e raw -o product.hash"))
@common.key_option
@_output_option
@common.scheme_option
@common.passphrase_option
@common.json_option
def getpubhash(encoding: str | None, **shared: Any) -> None:
    """Write the SHA-256 of the public key, by which an image names it."""
    _export(operations.export_key_hash, encoding or "lang-c", **shared)


def _export(
    operation: Callable[..., bytes],
    encoding: str,
    key: Path,
    output: Path | None,
    passphrase_file: Path | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    passphrase = common.passphrase_source(passphrase_file, piped=True)
    protect = common.present(passphrase_file)
    data = operation(
        key, encoding, output=output, passphrase=passphrase, protect=protect, **arguments
    )
    _print(data, encoding, output, as_json)


def _print(data: bytes, encoding: str, output: Path | None, as_json: bool) -> None:
    if as_json:
        content = data if encoding in ("raw", "der") else data.decode()
        document = {"output": output, "encoding": encoding, "data": content}
        common.print_json(document, common.is_standard_output(output))
    elif output is None:
        click.echo(data, nl=False)


@stock.options_of(
    "getpriv",
    {"minimal": "Leave out what decryption does not need.", "format": "The private key's syntax."},
)
@click.command(epilog=common.examples("getpriv -k encryption.pem --minimal"))
@common.key_option
@common.passphrase_option
@common.json_option
def getpriv(key: Path, passphrase_file: Path | None, as_json: bool, **arguments: Any) -> None:
    """Print a classical private key as C, for a bootloader that decrypts.

    A hash-based key is refused: a copy of it would not know which leaves are spent.
    """
    passphrase = common.passphrase_source(passphrase_file, piped=True)
    data = operations.export_private_key(key, passphrase=passphrase, **arguments)
    _print(data, "lang-c", None, as_json)


@stock.options_of("keyinfo", {"require": "Fail unless the key is of this kind."})
@click.command(epilog=common.examples("keyinfo -k product.key --require private"))
@common.key_option
@common.scheme_option
@common.json_option
def keyinfo(key: Path, scheme: str | None, as_json: bool, require: str | None) -> None:
    """Print whether a key is private or public. Never asks for a passphrase."""
    info = operations.key_info(key, scheme=scheme)
    if not as_json:
        click.echo(info.kind)
    if require not in (None, info.kind):
        raise UsageError(f"{key} is {info.kind}, but a {require} key is required")
    if as_json:
        common.print_json(asdict(info))

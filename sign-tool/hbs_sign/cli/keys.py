"""The commands that read a key: `getpub`, `getpubhash`, `getpriv` and `keyinfo`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click
from imgtool import main as imgtool

from ..errors import UsageError
from ..keys import pubkey
from ..keys.anykey import ClassicalKey, HashBasedKey, load_key
from ..support.inputs import decode_base64, pem_blocks
from ..support.outputs import check_output, key_paths
from . import common, stock

_SUFFIX_HELP = "Append this to the names in C or Rust, to tell several keys apart."
_output_option = click.option(
    "-o", "--output", type=common.FILE, help="Write to this file, not to standard output."
)


@stock.options_of(
    imgtool.getpub, {"name_suffix": _SUFFIX_HELP, "lang": "The older form of --encoding lang-*."}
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
def getpub(encoding: str | None, lang: str | None, name_suffix: str, **shared: Any) -> None:
    """Export the public key, or convert one.

    A hash-based key needs neither its passphrase nor its ledger for this.
    """
    if encoding and lang:
        raise UsageError("give only one of --encoding and --lang")
    encoding = encoding or f"lang-{lang or 'c'}"
    key = _load(encoding, name_suffix, **shared)
    if isinstance(key, HashBasedKey):
        data = pubkey.encode_public(key.public, encoding, name_suffix)
    elif encoding == "der":
        data = decode_base64(pem_blocks(key.imgtool.get_public_pem().decode())[0][1])
    else:
        data = _emitted(imgtool.getpub, key, encoding=encoding, lang=None, name_suffix=name_suffix)
    stock.deliver(data, shared["output"])


@stock.options_of(
    imgtool.getpubhash, {"encoding": "The form; lang-c by default.", "name_suffix": _SUFFIX_HELP}
)
@click.command(epilog=common.examples("getpubhash -k product.key -e raw -o product.hash"))
@common.key_option
@_output_option
@common.scheme_option
@common.passphrase_option
def getpubhash(encoding: str | None, name_suffix: str, **shared: Any) -> None:
    """Export the SHA-256 of the public key, by which an image names it."""
    encoding = encoding or "lang-c"
    key = _load(encoding, name_suffix, **shared)
    if isinstance(key, HashBasedKey):
        data = pubkey.encode_public_hash(key.public, encoding, name_suffix)
    else:
        data = _emitted(imgtool.getpubhash, key, encoding=encoding, name_suffix=name_suffix)
    stock.deliver(data, shared["output"])


def _load(
    encoding: str,
    name_suffix: str,
    key: Path,
    output: Path | None,
    scheme: str | None,
    passphrase_file: Path | None,
) -> HashBasedKey | ClassicalKey:
    if name_suffix and not encoding.startswith("lang-"):
        raise UsageError(f"--name-suffix does not apply to --encoding {encoding}")
    loaded = load_key(key, scheme, common.passphrase_source(passphrase_file, piped=True))
    if output:
        check_output(output, [*key_paths(key), passphrase_file])
    return loaded


def _emitted(command: click.Command, key: ClassicalKey, **arguments: Any) -> bytes:
    with stock.scratch() as folder:
        stock.run(command, [key], key=key.path, output=folder / "out", **arguments)
        return (folder / "out").read_bytes()


@stock.options_of(
    imgtool.getpriv,
    {"minimal": "Leave out what decryption does not need.", "format": "The private key's syntax."},
)
@click.command(epilog=common.examples("getpriv -k encryption.pem --minimal"))
@common.key_option
@common.passphrase_option
def getpriv(key: Path, passphrase_file: Path | None, **arguments: Any) -> None:
    """Print a classical private key as C, for a bootloader that decrypts.

    A hash-based key is refused: a copy of it would not know which leaves are spent.
    """
    loaded = load_key(key, passphrase=common.passphrase_source(passphrase_file, piped=True))
    if isinstance(loaded, HashBasedKey):
        raise UsageError(
            "getpriv does not export a hash-based key, because a copy could use a leaf twice; "
            "use `sign-tool split` or `sign-tool move`"
        )
    stock.run(imgtool.getpriv, [loaded], key=key, **arguments)


@stock.options_of(imgtool.keyinfo, {"require": "Fail unless the key is of this kind."})
@click.command(epilog=common.examples("keyinfo -k product.key --require private"))
@common.key_option
@common.scheme_option
def keyinfo(key: Path, scheme: str | None, require: str | None) -> None:
    """Print whether a key is private or public. Never asks for a passphrase."""

    def refuse() -> bytes:
        raise UsageError(f"{key} is protected by a passphrase, and keyinfo does not ask for one")

    kind = "private" if load_key(key, scheme, refuse).private else "public"
    click.echo(kind)
    if require not in (None, kind):
        raise UsageError(f"{key} is {kind}, but a {require} key is required")

"""The commands for detached signatures: `sign-file` and `verify-file`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..keys import detached
from ..keys.anykey import load_signing_key
from ..keys.pubkey import load_public
from ..schemes import Tuning
from ..support.inputs import read_limited
from ..support.message import Message
from . import common, signing


@click.command(
    "sign-file",
    epilog=common.examples(
        "sign-file -k product.key notes.txt notes.sig",
        "sign-file -k release.key --release --tune 28 app.digest app.sig",
    ),
)
@common.key_option
@signing.key_signer_options(default_bits=0)
@click.argument("file", type=common.FILE)
@click.argument("sig", type=common.FILE)
def sign_file(key: Path, file: Path, sig: Path, **given: Any) -> None:
    """Sign a file of any size, or an exported digest, with a hash-based key.

    SIG gets the raw signature, followed by the 8-byte counter if it is tuned.
    """
    with common.progress_bar() as progress:
        signer = signing.key_signer(load_signing_key(key), given, Tuning(), progress)
        result = signer.sign_file(file, sig, given["passphrase_file"])
    signing.report(result, sig, given["as_json"])


@click.command(
    "verify-file",
    epilog=common.examples(
        "verify-file -k product.pub.pem notes.txt notes.sig",
        "verify-file -k vendor.raw --scheme xmss blob.bin blob.sig",
    ),
)
@common.key_option
@common.scheme_option
@common.json_option
@click.argument("file", type=common.FILE)
@click.argument("sig", type=common.FILE)
def verify_file(key: Path, scheme: str | None, as_json: bool, file: Path, sig: Path) -> None:
    """Check a detached hash-based signature.

    SIG may be raw, DER, PEM, base64 or hexadecimal.
    """
    public = load_public(key, scheme)
    signature = detached.verified(public, Message(file), read_limited(sig), sig)
    key_type = public.completed(signature.data).type.name
    if as_json:
        facts = {"key_hash": public.hash, "leaf": signature.leaf, "counter": signature.counter}
        common.print_json({"valid": True, "key_type": key_type, **facts})
    else:
        leaf = "" if signature.leaf is None else f", leaf {signature.leaf}"
        click.echo(f"The signature is valid ({key_type}{leaf})")

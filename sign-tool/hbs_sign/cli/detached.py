"""The commands for detached signatures: `sign-file`, `verify-file` and `extract`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..keys.detached import FRAMINGS
from ..operations import signing as operations
from ..operations import verifying
from . import common, signing

_framing_option = click.option(
    "--framing",
    type=click.Choice(FRAMINGS),
    help="Write an LMS signature as one-level HSS, which matches the key that `getpub` writes as "
    "PEM or DER. Other libraries need this.",
)


@click.command(
    "sign-file",
    epilog=common.examples(
        "sign-file -k product.key notes.txt notes.sig",
        "sign-file -k product.key --framing hss notes.txt notes.sig",
        "sign-file -k release.key --release --tune 28 app.digest app.sig",
    ),
)
@common.key_option
@_framing_option
@signing.key_signer_options(default_bits=0)
@click.argument("file", type=common.INPUT)
@click.argument("sig", type=common.OUTPUT)
def sign_file(key: Path, file: Path, sig: Path, framing: str | None, **given: Any) -> None:
    """Sign a file of any size, or an image hash, with a hash-based key.

    SIG gets the raw signature, followed by the 8-byte counter if it is tuned.
    """
    with common.progress_bar() as progress:
        result = operations.sign_file(
            key, file, sig, framing=framing, **signing.key_use(given, [key], progress)
        )
    common.warn(*result.warnings)
    signing.report(result, sig, given["as_json"], common.is_standard_output(sig))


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
@click.argument("file", type=common.INPUT)
@click.argument("sig", type=common.INPUT)
def verify_file(key: Path, scheme: str | None, as_json: bool, file: Path, sig: Path) -> None:
    """Check a detached hash-based signature.

    SIG may be raw, DER, PEM, base64 or hexadecimal.
    """
    found = verifying.verify_file(key, file, sig, scheme=scheme)
    if as_json:
        common.print_json({"valid": True, **asdict(found)})
    else:
        leaf = "" if found.leaf is None else f", leaf {found.leaf}"
        click.echo(f"The signature is valid ({found.key_type}{leaf})")


@click.command(
    epilog=common.examples(
        "extract signed.bin --message message.bin --signature signature.bin --framing hss"
    )
)
@click.option(
    "--message",
    type=common.OUTPUT,
    required=True,
    help="The file for the signed bytes: the image hash, then the counter if it is tuned.",
)
@click.option("--signature", type=common.OUTPUT, required=True, help="The file for the signature.")
@_framing_option
@common.json_option
@click.argument("image", type=common.INPUT)
def extract(
    image: Path, message: Path, signature: Path, framing: str | None, as_json: bool
) -> None:
    """Write an image's signed message and signature, for another verifier.

    It checks that the image matches its hash, and leaves the signature to that verifier.
    """
    from ..operations.inspecting import extract_signature

    found = extract_signature(image, message, signature, framing=framing)
    to_stderr = common.is_standard_output(message, signature)
    if as_json:
        common.print_json(asdict(found), to_stderr)
    else:
        about = f"the {found.scheme} signature of the key {found.key_hash.hex()}"
        click.echo(f"Wrote {message} and {signature}: {about}", err=to_stderr)

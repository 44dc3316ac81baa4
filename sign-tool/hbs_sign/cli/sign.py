"""The `sign` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..image import imgtool
from ..operations import signing as operations
from ..operations.image_job import ImageReport
from . import common, sign_options, signing, stock
from .role_options import image_number_option, role_option

_IMAGE = "-v 1.2.0 -H 0x200 -S 0x60000 --align 8"


@stock.options_of("sign", sign_options.HELPS)
@click.command(
    epilog=common.examples(
        f"sign -k product.key {_IMAGE} zephyr.bin signed.bin",
        f"sign -k product.key -k ecdsa.pem --tune-time 60 {_IMAGE} zephyr.hex signed.hex",
        f"sign -k product.pub.pem --vector-to-sign digest {_IMAGE} zephyr.bin app.digest",
        f"sign -k product.pub.pem --fix-sig app.sig {_IMAGE} zephyr.bin signed.bin",
    )
)
@click.option(
    "-k",
    "--key",
    "keys",
    type=common.KEY,
    multiple=True,
    help="The key. For a hybrid image give it twice: a hash-based key and a classical one.",
)
@signing.key_signer_options(default_bits=operations.DEFAULT_TUNING.bits)
@click.option(
    "--max-size",
    type=imgtool.integer_type(),
    help="The largest signed image, where a swap leaves less room than the slot less its trailer.",
)
@click.option(
    "--no-vector-check",
    is_flag=True,
    help="Sign Cortex-M firmware even if its vector table does not follow the header.",
)
@click.option("--no-size-check", is_flag=True, help="Take a --slot-size of 0 to mean no limit.")
@click.option(
    "--fix-sig",
    type=common.INPUT,
    multiple=True,
    help="Attach a signature made elsewhere. Twice for the two of a hybrid image.",
)
@click.option(
    "--fix-sig-pubkey",
    type=common.FILE,
    multiple=True,
    help="The public key of each --fix-sig, in order. A hash-based one may be given as --key.",
)
@click.option(
    "--sig-out", type=common.OUTPUT, help="Also write the signature to this file, in base64."
)
@click.option(
    "--signer-command",
    metavar="COMMAND",
    help="Have this command sign for a hash-based public key. It reads the 32-byte digest on "
    "standard input and prints the signature.",
)
@click.option(
    "--signer-cache",
    type=common.FILE,
    help="Keep the command's signatures in this folder, so that one digest costs one leaf.",
)
@click.option(
    "--trust",
    type=common.INPUT,
    multiple=True,
    help="Carry this signed trust list. Repeat it for a chain, oldest first.",
)
@role_option
@image_number_option
@click.option("--product", metavar="NAME", help="Only devices of this product accept the image.")
@click.option(
    "--image-name",
    metavar="NAME",
    help="Tells a release's several images apart, in the log and for the key's policy.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Make every check, the policy's too, but take no leaf and write nothing.",
)
@common.scheme_option
@click.argument("infile", type=common.INPUT)
@click.argument("outfile", type=common.OUTPUT)
def sign(infile: Path, outfile: Path, **given: Any) -> None:
    """Make a signed image from firmware.

    A file whose name ends in .hex is Intel HEX; any other is binary. Every check comes before a
    leaf is spent, and a digest that was signed before costs none, unless more tuning is asked for.
    """
    encrypt, sig_out = Path(given["encrypt"]) if given["encrypt"] else None, given["sig_out"]
    keys = common.present(*given["keys"], *given["fix_sig_pubkey"], encrypt)
    with common.progress_bar() as progress:
        report = operations.sign(
            given["keys"],
            infile,
            outfile,
            sign_options.image_options(given),
            encryption_key=encrypt,
            signatures=given["fix_sig"],
            signature_keys=given["fix_sig_pubkey"],
            signer_command=given["signer_command"],
            signer_cache=given["signer_cache"],
            vector_to_sign=given["vector_to_sign"],
            sig_out=sig_out,
            scheme=given["scheme"],
            dry_run=given["dry_run"],
            **signing.key_use(given, keys, progress),
        )
    _print(report, given["as_json"], common.is_standard_output(outfile, sig_out))


def _print(report: ImageReport, as_json: bool, to_stderr: bool) -> None:
    common.warn(*report.warnings)
    click.echo(report.remarks, nl=False, err=as_json or to_stderr)
    if report.result:
        signing.report(report.result, report.output, as_json, to_stderr)
    elif release := report.rehearsed:
        facts = {**vars(release), "key_hash": report.key_hash, "warnings": report.warnings}
        if as_json:
            common.print_json({"output": report.output, "dry_run": True, **facts}, to_stderr)
        else:
            shown = common.pairs({**release.to_json(), "firmware": None})
            click.echo(f"Would sign {report.output}: {shown}", err=to_stderr)
            click.echo("No leaf was taken, and nothing was written.", err=to_stderr)
    elif as_json:
        exported = {"key_hash": report.key_hash, "digest": report.digest} if report.digest else {}
        common.print_json({"output": report.output, **exported}, to_stderr)
    elif report.digest:
        click.echo(f"Digest to sign: {report.digest.hex()}", err=to_stderr)

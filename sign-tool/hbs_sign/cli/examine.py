"""The commands that read an image: `verify` and `dumpinfo`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..errors import UsageError, VerificationError
from ..operations import verifying
from ..operations.inspecting import dump_image
from . import common, stock


@click.command(
    epilog=common.examples(
        "verify -k product.pub.pem signed.bin",
        "verify -k product.pub.pem -k ecdsa.pub.pem hybrid.hex",
    )
)
@click.option(
    "-k",
    "--key",
    "keys",
    type=common.FILE,
    multiple=True,
    help="A private or public key. Repeat it for each trusted hash-based key, one of which must "
    "have signed, and for the classical key of a hybrid image, which must have too.",
)
@common.scheme_option
@common.passphrase_option
@common.json_option
@click.argument("imgfile", type=common.FILE)
def verify(
    keys: tuple[Path, ...],
    scheme: str | None,
    passphrase_file: Path | None,
    as_json: bool,
    imgfile: Path,
) -> None:
    """Check an image as the bootloader does. With no key, check only its hash."""
    passphrase = common.passphrases(passphrase_file, keys)
    try:
        verdict = verifying.verify(keys, imgfile, scheme=scheme, passphrase=passphrase)
    except verifying.ImgtoolRefusal as refusal:
        click.echo("" if as_json else refusal.remarks, nl=False)
        raise VerificationError(str(refusal)) from None
    common.warn(*verdict.warnings)
    image = verdict.image
    if as_json:
        facts = asdict(image) if image else {}
        common.print_json({"valid": True, "signature_checked": verdict.signature_checked, **facts})
    elif image is None:
        click.echo(verdict.remarks, nl=False)
    else:
        leaf = "" if image.leaf is None else f", leaf {image.leaf}"
        click.echo("Image was correctly validated")
        click.echo(f"Image version: {image.version}")
        click.echo(f"Image digest: {image.digest.hex()}")
        click.echo(f"Image signature: {image.key_type}{leaf}")


@stock.options_of(
    "dumpinfo",
    {
        "output_format": "The form: human on standard output and yaml in a file, by default.",
        "silent": "Accepted and ignored, as in imgtool.",
    },
)
@click.command(epilog=common.examples("dumpinfo signed.bin", "dumpinfo -f json signed.hex"))
@click.option("-o", "--outfile", type=common.FILE, help="Write to this file.")
@common.json_option
@click.argument("imgfile", type=common.FILE)
def dumpinfo(
    imgfile: Path, outfile: Path | None, output_format: str | None, silent: bool, as_json: bool
) -> None:
    """List an image's header, TLVs and trailer."""
    if as_json and output_format not in (None, "json"):
        raise UsageError(f"give only one of --json and --format {output_format}")
    form = "json" if as_json else output_format or ("yaml" if outfile else "human")
    listing = dump_image(imgfile, form, output=outfile)
    click.echo(listing.remarks, nl=False, err=as_json)
    if outfile is None:
        click.echo(listing.text, nl=form == "json")
    elif as_json:
        common.print_json({"output": outfile})

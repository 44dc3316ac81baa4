"""The commands that read an image: `verify` and `dumpinfo`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..errors import UsageError, VerificationError
from ..operations import verifying
from ..operations.inspecting import dump_image
from ..operations.verifying_trust import TrustVerdict, verify_trusted
from . import common, stock
from .role_options import image_number_option, role_option


@click.command(
    epilog=common.examples(
        "verify -k product.pub.pem signed.bin",
        "verify -k product.pub.pem -k ecdsa.pub.pem hybrid.hex",
        "verify --trust factory.toml --trust trust-2.bin signed.bin",
    )
)
@click.option(
    "-k",
    "--key",
    "keys",
    type=common.KEY,
    multiple=True,
    help="A private or public key; repeat it for each one that is trusted. One of the hash-based "
    "keys must have signed, and one of the classical keys.",
)
@click.option(
    "--partial", is_flag=True, help="Accept a hybrid image on one of its two signatures alone."
)
@click.option(
    "--trust",
    "lists",
    type=common.INPUT,
    multiple=True,
    help="Answer as a device with this trust list would: give the factory list, then each list "
    "that it has stored since.",
)
@role_option
@image_number_option
@common.scheme_option
@common.passphrase_option
@common.json_option
@click.argument("imgfile", type=common.INPUT)
def verify(
    keys: tuple[Path, ...],
    partial: bool,
    lists: tuple[Path, ...],
    role: str | None,
    image_number: int | None,
    scheme: str | None,
    passphrase_file: Path | None,
    as_json: bool,
    imgfile: Path,
) -> None:
    """Check an image as the bootloader does. A hybrid image needs both of its keys.

    With no key and no trust list, only the hash is checked.
    """
    passphrase = common.passphrases(passphrase_file, keys)
    if not lists and (role or image_number is not None):
        raise UsageError(f"{'--role' if role else '--image-number'} needs --trust")
    verdict: verifying.Verdict
    try:
        if lists:
            verdict = verify_trusted(
                lists,
                imgfile,
                role=role,
                image_number=image_number,
                keys=keys,
                partial=partial,
                passphrase=passphrase,
            )
        else:
            verdict = verifying.verify(
                keys, imgfile, partial=partial, scheme=scheme, passphrase=passphrase
            )
    except verifying.ImgtoolRefusal as refusal:
        click.echo("" if as_json else refusal.remarks, nl=False)
        raise VerificationError(str(refusal)) from None
    common.warn(*verdict.warnings)
    if as_json:
        checked = verdict.signature_checked
        common.print_json(
            {
                "valid": None if checked and verdict.unchecked else True,
                "signature_checked": checked,
                "signed_by": verdict.signed_by,
                "unchecked": verdict.unchecked,
                **(asdict(verdict.image) if verdict.image else {}),
                **_trust_fields(verdict),
            }
        )
    else:
        click.echo("\n".join(_describe(verdict)))


def _trust_fields(verdict: verifying.Verdict) -> dict[str, object]:
    if not isinstance(verdict, TrustVerdict):
        return {}
    names = ("product", "serial", "carried", "role")
    return {"trust": {name: getattr(verdict, name) for name in names}}


def _describe(verdict: verifying.Verdict) -> list[str]:
    image = verdict.image
    if image is None:
        lines = verdict.remarks.splitlines()
    else:
        leaf = "" if image.leaf is None else f", leaf {image.leaf}"
        lines = [
            "Image was correctly validated",
            f"Image version: {image.version}",
            f"Image digest: {image.digest.hex()}",
            f"Image signature: {image.key_type}{leaf}",
        ]
    if isinstance(verdict, TrustVerdict):
        origin = "carried by the image" if verdict.carried else "stored"
        lines.append(f"Image role: {verdict.role}")
        lines.append(f"Trust list: {verdict.serial} of {verdict.product}, {origin}")
    if verdict.unchecked and verdict.signed_by:
        lines[0] = f"Image was checked in part: its {verdict.unchecked[0]} signature was not"
    elif "hash-based" in verdict.unchecked:  # a classical image keeps imgtool's words
        lines[0] = "Image matches its hash, but no signature was checked"
    return lines


@stock.options_of(
    "dumpinfo",
    {
        "output_format": "The form: human on standard output and yaml in a file, by default.",
        "silent": "Accepted and ignored, as in imgtool.",
    },
)
@click.command(epilog=common.examples("dumpinfo signed.bin", "dumpinfo -f json signed.hex"))
@click.option("-o", "--outfile", type=common.OUTPUT, help="Write to this file.")
@common.json_option
@click.argument("imgfile", type=common.INPUT)
def dumpinfo(
    imgfile: Path, outfile: Path | None, output_format: str | None, silent: bool, as_json: bool
) -> None:
    """List an image's header, TLVs and trailer."""
    if as_json and output_format not in (None, "json"):
        raise UsageError(f"give only one of --json and --format {output_format}")
    form = "json" if as_json else output_format or ("yaml" if outfile else "human")
    listing = dump_image(imgfile, form, output=outfile)
    click.echo(listing.remarks, nl=False, err=as_json or common.is_standard_output(outfile))
    if outfile is None:
        click.echo(listing.text, nl=form == "json")
    elif as_json:
        common.print_json({"output": outfile}, common.is_standard_output(outfile))

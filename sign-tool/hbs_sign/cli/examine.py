"""The commands that read an image: `verify` and `dumpinfo`."""

from __future__ import annotations

import contextlib
import io
import struct
from pathlib import Path
from typing import Any

import click
from imgtool import dumpinfo as imgtool_dumpinfo
from imgtool import main as imgtool

from ..errors import InputError, VerificationError
from ..image import checking, layout
from ..image.firmware import is_hex, read_file
from ..image.ihex import encode_hex
from ..keys.anykey import ClassicalKey, by_kind, load_key, refuse_encryption_key
from ..schemes import PublicKey
from ..support.outputs import check_output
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
    passphrase = common.passphrase_source(passphrase_file, piped=True)
    hash_based, classical = by_kind([load_key(path, scheme, passphrase) for path in keys])
    classical_key = classical[-1] if classical else None
    if classical_key:
        refuse_encryption_key(classical_key)
    data = read_file(imgfile).data
    if hash_based:
        _verify([key.public for key in hash_based], classical_key, data, imgfile, as_json)
        return
    remarks = _verify_stock(classical_key, data, imgfile, echo_failure=not as_json)
    with contextlib.suppress(InputError):
        if layout.parse_image(data).has_hash_based_signature:
            common.warn("the hash-based signature was not checked; give its key with -k")
    if as_json:
        common.print_json({"valid": True, "signature_checked": bool(classical)})
    else:
        click.echo(remarks, nl=False)


def _verify(
    keys: list[PublicKey], classical: ClassicalKey | None, data: bytes, path: Path, as_json: bool
) -> None:
    verified = checking.verify(keys, data, path)
    if classical:
        _verify_stock(classical, data, path, echo_failure=False)
    elif layout.parse_image(data).classical:
        common.warn("the classical signature was not checked; give its key with a second -k")
    if as_json:
        common.print_json({"valid": True, "signature_checked": True, **vars(verified)})
        return
    leaf = "" if verified.leaf is None else f", leaf {verified.leaf}"
    click.echo("Image was correctly validated")
    click.echo(f"Image version: {verified.version}")
    click.echo(f"Image digest: {verified.digest.hex()}")
    click.echo(f"Image signature: {verified.key_type}{leaf}")


def _verify_stock(key: ClassicalKey | None, data: bytes, path: Path, echo_failure: bool) -> str:
    """What imgtool prints about a valid image. It prints its verdict on a bad one too."""
    remarks = io.StringIO()
    try:
        with stock.scratch() as folder, contextlib.redirect_stdout(remarks):
            staged = stock.stage(folder / "image", data)
            stock.run(imgtool.verify, [key], key=key and key.path, imgfile=staged)
    except (struct.error, IndexError, ValueError):
        raise VerificationError(f"{path} is truncated or is not an MCUboot image") from None
    except SystemExit:
        if echo_failure:
            click.echo(remarks.getvalue(), nl=False)
        tried = f" for {key.path}" if key else ""
        raise VerificationError(f"{path} is not valid{tried}: {remarks.getvalue()}") from None
    return remarks.getvalue()


@stock.options_of(
    imgtool.dumpinfo,
    {
        "output_format": "The form: human on standard output and yaml in a file, by default.",
        "silent": "Accepted and ignored, as in imgtool.",
    },
)
@click.command(epilog=common.examples("dumpinfo signed.bin", "dumpinfo -f json signed.hex"))
@click.option("-o", "--outfile", type=common.FILE, help="Write to this file.")
@click.argument("imgfile", type=common.FILE)
def dumpinfo(imgfile: Path, outfile: Path | None, **arguments: Any) -> None:
    """List an image's header, TLVs and trailer."""
    data = read_file(imgfile).data
    layout.parse_image(data, imgfile)
    if outfile:
        check_output(outfile, [imgfile])
    imgtool_dumpinfo.TLV_TYPES.update(layout.TLV_NAMES)
    with stock.scratch() as folder, stock.scratch() as results:
        staged = folder / imgfile.name  # imgtool prints the name, and takes the format from it
        staged.write_bytes(encode_hex([(0, data)]) if is_hex(imgfile) else data)
        listing = results / "listing" if outfile else None
        stock.run(imgtool.dumpinfo, [], imgfile=str(staged), outfile=listing, **arguments)
        if listing:
            stock.deliver(listing.read_bytes(), outfile)

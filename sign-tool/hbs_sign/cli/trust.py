"""The `trust` commands."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..image import imgtool
from ..operations import trust_lists as operations
from ..operations.trust_lists import ListFacts
from ..support.ranges import Leaves
from . import common, signing


@click.group(epilog=common.examples("trust show signed.bin", "trust sign --help"))
def trust() -> None:
    """Sign and read trust lists, which say whose images a device accepts."""


@trust.command(
    epilog=common.examples(
        "trust sign -k owner.key --previous factory.toml trust.toml trust-2.bin",
        "trust sign -k owner.pem --export-message trust.toml trust-2.message",
        "trust sign -k owner.pem --fix-sig trust-2.sig trust.toml trust-2.bin",
    )
)
@common.key_option
@click.option(
    "--previous",
    type=common.INPUT,
    multiple=True,
    help="Check that devices will follow the list: give the factory list's TOML, then each list "
    "that has been signed since.",
)
@click.option(
    "--reinstate", is_flag=True, help="Allow a key or a leaf that a --previous list has revoked."
)
@click.option(
    "--export-message", is_flag=True, help="Sign nothing: write the bytes to sign to OUTFILE."
)
@click.option("--fix-sig", type=common.INPUT, help="Attach a signature made elsewhere.")
@click.option(
    "--signer-command",
    metavar="COMMAND",
    help="Have this command sign for a public key. It reads the list on standard input and prints "
    "the signature.",
)
@click.option(
    "--signer-cache",
    type=common.FILE,
    help="Keep the command's signatures in this folder, so that one list costs one leaf.",
)
@click.option("--release", is_flag=True, help="Allow spending a leaf of a release key.")
@common.scheme_option
@common.state_option
@common.passphrase_option
@common.share_option
@common.json_option
@click.argument("source", type=common.INPUT)
@click.argument("outfile", type=common.OUTPUT)
def sign(
    key: Path,
    source: Path,
    outfile: Path,
    fix_sig: Path | None,
    passphrase_file: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Sign a trust list with the owner's key.

    SOURCE is the list's TOML, or the message that was exported from it. Every check comes before a
    leaf is spent, and a list that was signed before costs none.
    """
    with common.progress_bar() as progress:
        report = operations.sign_trust_list(
            key,
            source,
            outfile,
            signature=fix_sig,
            passphrase=common.passphrases(passphrase_file, [key]),
            progress=progress,
            protect=common.present(passphrase_file),
            **given,
        )
    common.warn(*report.warnings)
    to_stderr = common.is_standard_output(outfile)
    if as_json:
        signed = asdict(report.result) if report.result else {"digest": report.list.digest}
        signed.pop("signature", None)
        fields = {"output": outfile, **signed, "list": asdict(report.list)}
        common.print_json(fields | {"warnings": report.warnings}, to_stderr)
        return
    click.echo(_describe(report.list), err=to_stderr)
    if report.result:
        signing.report(report.result, outfile, False, to_stderr)


@trust.command(epilog=common.examples("trust show trust-2.bin", "trust show --json signed.bin"))
@common.json_option
@click.argument("file", type=common.INPUT)
def show(file: Path, as_json: bool) -> None:
    """Show the lists in a TOML file, a signed list, a factory list or an image.

    It checks no signature: `verify --trust` does.
    """
    facts = operations.show_trust(file)
    if as_json:
        common.print_json(asdict(facts))
    else:
        click.echo("\n\n".join(map(_describe, facts.lists)) or f"{file} carries no trust list")


@trust.command(
    epilog=common.examples(
        "trust leaves -k product.key --version 1.2.0",
        "trust leaves -k product.key --before 2.0.0",
        "trust leaves -k root.key --channel sensors",
        "trust leaves -k product.pem app-1.2.0.bin",
    )
)
@common.key_option
@click.option(
    "-v",
    "--version",
    "versions",
    metavar="VERSION",
    multiple=True,
    help="A release, with all its builds unless one is named. May be repeated.",
)
@click.option("--before", metavar="VERSION", help="Every release with a lower version.")
@click.option(
    "--channel", "channels", metavar="NAME", multiple=True, help="A channel. May be repeated."
)
@click.option(
    "--state",
    "states",
    metavar="URL",
    multiple=True,
    help="A ledger to look in; repeat it for each site. The default is HBS_STATE, or else a "
    "private key's own.",
)
@common.scheme_option
@common.json_option
@click.argument("images", nargs=-1, type=common.INPUT)
def leaves(key: Path, images: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Print the line of a trust list that revokes releases, channels or IMAGES."""
    from ..operations.revoking import find_leaves

    found = find_leaves(key, images, **given)
    common.warn(*found.warnings)
    if as_json:
        common.print_json(asdict(found))
    else:
        click.echo(found.line)


@trust.command(
    epilog=common.examples("trust factory --address 0x1c000 --size 0x4000 factory.toml trust.hex")
)
@click.option(
    "--address", type=imgtool.integer_type(), help="Where the partition starts, for a HEX file."
)
@click.option(
    "--size", type=imgtool.integer_type(), required=True, help="The size of the whole partition."
)
@common.json_option
@click.argument("source", type=common.INPUT)
@click.argument("outfile", type=common.OUTPUT)
def factory(source: Path, outfile: Path, address: int | None, size: int, as_json: bool) -> None:
    """Write a product's factory list, to be programmed into its trust partition.

    A file whose name ends in .hex is Intel HEX; any other is binary.
    """
    report = operations.write_factory_list(source, outfile, address=address, size=size)
    to_stderr = common.is_standard_output(outfile)
    if as_json:
        common.print_json({"output": outfile, "list": asdict(report.list)}, to_stderr)
    else:
        click.echo(f"{_describe(report.list)}\nWrote {outfile}", err=to_stderr)


@trust.command(epilog=common.examples("trust config factory.toml --out-dir generated"))
@click.option("--out-dir", type=common.FILE, required=True, help="The folder for the file.")
@common.json_option
@click.argument("source", type=common.FILE)
def config(source: Path, out_dir: Path, as_json: bool) -> None:
    """Select a bootloader's code for the schemes that its factory list names or reserves.

    It writes hbs_user_config.h. Always prints, as JSON, the types and the most bytes that one of
    them adds to an image.
    """
    common.print_json(asdict(operations.write_trust_config(source, out_dir)))


def _describe(facts: ListFacts) -> str:
    lines = [f"Trust list {facts.serial} of {facts.product}", f"  Digest: {facts.digest.hex()}"]
    if facts.signed_by:
        lines.append(f"  Signer: {facts.signed_by.hex()}")
    if facts.reserve:
        lines.append(f"  Reserved: {', '.join(facts.reserve)}")
    for key in facts.keys:
        file = f"{key.file}, " if key.file else ""
        lines.append(f"  Key {key.key_hash.hex()} ({file}{key.key_type})")
        lines.append(f"    may sign: {', '.join(key.may) or 'nothing'}")
        if key.revoked_leaves:
            lines.append(f"    revoked leaves: {Leaves.from_json(key.revoked_leaves)}")
    return "\n".join(lines)

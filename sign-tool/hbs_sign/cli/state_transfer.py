"""The commands that move leaves between ledgers, or give them up."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import (
    FILE,
    SECRET_OUTPUT,
    examples,
    json_option,
    key_option,
    note,
    passphrase_option,
    passphrase_source,
    print_fields,
    print_json,
    progress_bar,
    share_option,
    state_option,
    warn,
)
from .passphrase import given_passphrase, new_passphrase
from .protection import shares_option

if TYPE_CHECKING:
    from ..ledger.confirming import Confirm
    from ..ledger.transfer import Transfer

_output_option = click.option(
    "-o",
    "--output",
    type=SECRET_OUTPUT,
    required=True,
    help="The export to write. It holds a private key.",
)
_resume_option = click.option(
    "--resume", is_flag=True, help="Write the export of a run that was interrupted."
)
_witness_option = click.option(
    "--witness",
    type=click.Choice(["user", "tpm"]),
    help="What vouches for the new ledger: this user's witness file, or a TPM counter as well. "
    "The default is user, or in a recovery what the ledger had.",
)
_unmarked_option = click.option(
    "--allow-unmarked",
    is_flag=True,
    help="Take an export that cannot be marked as taken, as on a read-only medium. You promise "
    "that it was never imported, and never will be again.",
)
_opener_option = click.option(
    "--export-passphrase-file", type=FILE, help="The export's passphrase, if it has its own."
)
_yes_option = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


def _key_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that every command here has. They arrive as `**options`."""
    return key_option(state_option(passphrase_option(share_option(json_option(command)))))


def _key_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Those options, as the keyword arguments that every operation here has."""
    passphrase = passphrase_source(options["passphrase_file"], opens=options["key"])
    return {"key": options["key"], "state": options["state"], "passphrase": passphrase}


def _lock_options(command: Callable[..., None]) -> Callable[..., None]:
    """For an export that is to be locked otherwise than its key."""
    help = "Give the export this passphrase, and not the key's."
    command = shares_option("OUTPUT")(command)
    return click.option("--export-passphrase-file", type=FILE, help=help)(command)


def _lock_arguments(options: dict[str, Any]) -> dict[str, Any]:
    file = options["export_passphrase_file"]
    return {"export_passphrase": file and new_passphrase(file), "shares": options["shares"]}


def _opener(export: Path | None, options: dict[str, Any]) -> Callable[[], bytes] | None:
    """What opens an export that has a passphrase or shares of its own."""
    from ..keys.keyfile import shares_needed

    file = options["export_passphrase_file"]
    if file or (export and shares_needed(export)):
        return passphrase_source(file, opens=export)
    return None


def _show(verb: str, done: Transfer, options: dict[str, Any]) -> None:
    from ..support.ranges import Leaves

    warn(*done.warnings)
    note(*done.notes)
    if options["as_json"]:
        print_json(asdict(done))
        return
    leaves = f"{done.count} leaves ({Leaves.from_json(done.leaves)})"
    print_fields({verb: leaves, "Export": done.export, "Remaining": done.remaining})


def _confirm(yes: bool) -> Confirm:
    if yes or not (sys.stdin and sys.stdin.isatty()):
        return yes
    return lambda question: click.confirm(question, abort=True, err=True)


@click.command(epilog=examples("split -k product.key --leaves 4096 -o reserve.export"))
@_key_options
@click.option("--leaves", type=int, default=0, help="How many leaves to give up.")
@_output_option
@_lock_options
@_resume_option
@_yes_option
def split(leaves: int, output: Path, resume: bool, yes: bool, **options: Any) -> None:
    """Give up the highest free leaves, for a second site or a cold backup."""
    from ..operations.transfers import split_key

    done = split_key(
        output=output,
        leaves=leaves,
        resume=resume,
        confirm=_confirm(yes),
        **_key_arguments(options),
        **_lock_arguments(options),
    )
    _show("Exported", done, options)


@click.command(epilog=examples("move -k product.key -o product.export"))
@_key_options
@_output_option
@_lock_options
@_resume_option
@_yes_option
def move(output: Path, resume: bool, yes: bool, **options: Any) -> None:
    """Export a key with all its leaves and its log. It stops signing here."""
    from ..operations.transfers import move_key

    arguments = _key_arguments(options) | _lock_arguments(options)
    done = move_key(output=output, resume=resume, confirm=_confirm(yes), **arguments)
    _show("Exported", done, options)


@click.command(epilog=examples("delegate -k root.key --name sensors -o sensors.export"))
@_key_options
@click.option("--name", default="", help="The channel's name, for the log.")
@click.option("-p", "--password", is_flag=True, help="Ask for a passphrase for the channel's key.")
@click.option(
    "--channel-passphrase-file", type=FILE, help="Read the channel's passphrase from this file."
)
@_output_option
@_resume_option
@_yes_option
def delegate(
    name: str,
    password: bool,
    channel_passphrase_file: Path | None,
    output: Path,
    resume: bool,
    yes: bool,
    **options: Any,
) -> None:
    """Export a lower tree of an HSS key as a channel, with a seed of its own.

    Its holder imports it and signs under the root's public key. A device trusts every channel of
    its root.
    """
    from ..operations.transfers import delegate_channel

    passphrase = None
    if channel_passphrase_file:
        passphrase = new_passphrase(channel_passphrase_file)
    elif password:  # never from the environment, which holds the root's
        prompt = "Enter the channel's passphrase"
        typed = click.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True)
        passphrase = typed.encode(errors="surrogateescape")
    with progress_bar() as progress:
        done = delegate_channel(
            output=output,
            name=name,
            channel_passphrase=passphrase,
            resume=resume,
            confirm=_confirm(yes),
            progress=progress,
            **_key_arguments(options),
        )
    _show("Delegated", done, options)


@click.command(
    "import",
    epilog=examples(
        "import -k product.key product.export",
        "import -k product.key --state postgresql://signer@db/keys product.export",
    ),
)
@_key_options
@_opener_option
@_witness_option
@click.option(
    "--dry-run",
    is_flag=True,
    help="Only check the export: that it opens, is this key's, and is not known to be taken.",
)
@_unmarked_option
@click.option(
    "--cancel", is_flag=True, help="Free the export from an import that can never finish."
)
@_yes_option
@click.argument("export", type=FILE)
def import_(
    witness: str | None,
    dry_run: bool,
    allow_unmarked: bool,
    cancel: bool,
    yes: bool,
    export: Path,
    **options: Any,
) -> None:
    """Make a key and its ledger from an EXPORT. An export can be taken only once.

    The key file is locked as the export is. If that has a passphrase or shares of its own, the key
    file gets the passphrase of --passphrase-file.
    """
    from ..operations.transfers import cancel_import, import_key

    if cancel and (dry_run or witness or allow_unmarked):
        raise click.UsageError("--cancel imports nothing, so it takes no option of an import")
    opener, file = _opener(export, options), options["passphrase_file"]
    arguments = _key_arguments(options)
    arguments["passphrase"] = opener or passphrase_source(file)
    if cancel:
        done = cancel_import(export=export, confirm=_confirm(yes), **arguments)
    else:
        if opener:
            new = None if dry_run else given_passphrase(file)
            arguments |= {"export_passphrase": opener, "passphrase": new}
        done = import_key(
            export=export,
            witness=witness or "user",
            dry_run=dry_run,
            allow_unmarked=allow_unmarked,
            **arguments,
        )
    _show("Freed" if cancel else "Holds" if dry_run else "Imported", done, options)


@click.command(epilog=examples("merge -k product.key reserve.export"))
@_key_options
@_opener_option
@_unmarked_option
@click.argument("export", type=FILE)
def merge(allow_unmarked: bool, export: Path, **options: Any) -> None:
    """Add the leaves of an EXPORT, and its log, to the key's ledger."""
    from ..operations.transfers import merge_export

    done = merge_export(
        export=export,
        allow_unmarked=allow_unmarked,
        export_passphrase=_opener(export, options),
        **_key_arguments(options),
    )
    _show("Merged", done, options)


@click.command(
    epilog=examples(
        "recover -k product.key reserve.export",
        "recover -k product.key --from-witness",
        "recover -k product.key --skip 50",
    )
)
@_key_options
@_opener_option
@click.option("--from-witness", is_flag=True, help="Go on from what this user's witness last saw.")
@click.option("--skip", type=int, metavar="N", help="Trust this ledger, less its next N leaves.")
@_witness_option
@_unmarked_option
@_yes_option
@click.argument("export", type=FILE, required=False)
def recover(
    from_witness: bool,
    skip: int | None,
    witness: str | None,
    allow_unmarked: bool,
    yes: bool,
    export: Path | None,
    **options: Any,
) -> None:
    """Sign again after the ledger was lost, damaged, restored or copied.

    Try `recover --from-witness` first, as the user who last signed. It loses no leaf, and it is
    safe if only the key's folder was lost or restored, and not that user's home folder too.

    `recover EXPORT` goes on with a reserve and abandons all other leaves. This is always safe. It
    needs --yes if the ledger looks sound, as it does after the whole disk was restored.

    `recover --skip N` is the last resort. It is safe only if no other copy of the ledger will sign
    again, and if since this copy was made at most N leaves were taken or skipped, and none were
    exported.
    """
    from ..operations.transfers import recover_key

    done = recover_key(
        export=export,
        from_witness=from_witness,
        skip=skip,
        export_passphrase=_opener(export, options),
        witness=witness,
        allow_unmarked=allow_unmarked,
        confirm=_confirm(yes),
        **_key_arguments(options),
    )
    _show("Recovered", done, options)


@click.command(epilog=examples("retire -k product.key --reason 'replaced by the 2031 key'"))
@_key_options
@click.option("--reason", help="Why, for the log.")
@_yes_option
def retire(reason: str | None, yes: bool, **options: Any) -> None:
    """Give up a key's remaining leaves for good. Devices go on trusting it."""
    from ..operations.transfers import retire_key

    done = retire_key(reason=reason, confirm=_confirm(yes), **_key_arguments(options))
    _show("Given up", done, options)

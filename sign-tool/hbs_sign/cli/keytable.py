"""The `keytable` command, which a bootloader's build runs."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from ..operations.keys import write_key_table
from .common import FILE, KEY, examples, json_option, print_json


@click.command(epilog=examples("keytable -k daily.key -k recovery.pem --out-dir generated"))
@click.option(
    "-k", "--key", "keys", type=KEY, multiple=True, required=True, help="A key to trust; repeat."
)
@click.option("--out-dir", type=FILE, required=True, help="The folder for the two files.")
@json_option
def keytable(keys: tuple[Path, ...], out_dir: Path, as_json: bool) -> None:
    """Write a bootloader's trusted keys as C.

    hbs_keys.c gets the public keys, and hbs_user_config.h selects the code that they need.
    Always prints, as JSON, their types and the most bytes that one of them adds to an image.
    """
    print_json(asdict(write_key_table(keys, out_dir)))

"""The `keytable` command, which a bootloader's build runs."""

from __future__ import annotations

from pathlib import Path

import click

from ..errors import KeyFileError, OutputError, UsageError
from ..image.layout import TLV_OVERHEAD
from ..keys.keytable import render_config, render_table
from ..keys.pubkey import load_public
from ..support.files import write_atomically
from .common import FILE, examples, print_json


@click.command(epilog=examples("keytable -k daily.key -k recovery.pem --out-dir generated"))
@click.option(
    "-k", "--key", "keys", type=FILE, multiple=True, required=True, help="A key to trust; repeat."
)
@click.option("--out-dir", type=FILE, required=True, help="The folder for the two files.")
def keytable(keys: tuple[Path, ...], out_dir: Path) -> None:
    """Write a bootloader's trusted keys as C.

    hbs_keys.c gets the public keys, and hbs_user_config.h selects the code that they need.
    Prints, as JSON, their types and the most bytes that one of them adds to an image.
    """
    trusted = {key.hash: key for key in map(load_public, keys)}
    if len(trusted) < len(keys):
        raise UsageError("the same key is named twice")
    table = list(trusted.values())
    for path, key in zip(keys, table, strict=True):
        if not key.type.complete:
            raise KeyFileError(
                f"{path} does not give the types of its lower levels; use the PEM that "
                "`sign-tool getpub -e pem` writes, with its Type: line"
            )
    tlv_size = TLV_OVERHEAD + max(key.type.signature_size for key in table)

    try:
        out_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot create {out_dir}: {error.strerror}") from None
    for name, render in (("hbs_keys.c", render_table), ("hbs_user_config.h", render_config)):
        path, text = out_dir / name, render(table).encode()
        # An untouched file spares the build a recompilation.
        if not path.is_file() or path.read_bytes() != text:
            write_atomically(path, text)

    print_json({"types": [key.type.name for key in table], "tlv_size": tlv_size})

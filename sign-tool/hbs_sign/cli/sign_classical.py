"""`sign` without a hash-based key: imgtool does the work, between our checks of the files."""

from __future__ import annotations

import base64
import contextlib
import struct
import sys
from pathlib import Path
from typing import Any

from imgtool import main as imgtool

from ..errors import UsageError
from ..image.classical import Companions
from ..image.firmware import read_firmware
from ..image.vector_table import misplaced_vector_table
from ..keys.anykey import refuse_encryption_key, require_private
from ..support.files import write_atomically
from ..support.outputs import check_output, key_paths
from . import common, stock
from .sign_options import HELPS


def sign_classical(
    infile: Path, outfile: Path, keys: Companions, used: list[Path | None], given: dict[str, Any]
) -> None:
    signs = keys.signing if given["keys"] else None
    if signs:
        require_private(signs)
        refuse_encryption_key(signs)
    # Compression may bring into the slot what would not fit as it is.
    room = max(0, given["slot_size"]) if given["compression"] == "disabled" else 0
    firmware = read_firmware(infile, room, bootable=not given["non_bootable"])
    sig_out = Path(given["sig_out"]) if given["sig_out"] else None
    if sig_out and (given["vector_to_sign"] or not (signs or keys.signature)):
        raise UsageError("--sig-out has no signature to write")
    for output in filter(None, (outfile, sig_out)):
        check_output(output, key_paths(*used))

    if not (given["non_bootable"] or given["no_vector_check"]) and (
        fault := misplaced_vector_table(firmware.data, given["header_size"], given["pad_header"])
    ):
        common.warn(fault)
    if given["slot_size"] <= 0 and not given["no_size_check"]:
        common.warn("without a --slot-size above 0, nothing checks that the image fits")

    arguments = {name: given[name] for name in HELPS}
    if given["hex_addr"] is None:
        arguments["hex_addr"] = firmware.image_address(given["pad_header"] * given["header_size"])
    with stock.scratch() as folder:
        image, signature, fixed = folder / f"out{outfile.suffix}", folder / "sig", keys.signature
        arguments.update(
            infile=stock.stage(folder / "in", firmware.data),
            outfile=str(image),
            sig_out=signature if sig_out else None,
            key=signs and signs.path,
            encrypt=keys.encryption and keys.encryption.path,
            fix_sig=None if fixed is None else stock.stage(folder / "fix", base64.b64encode(fixed)),
            fix_sig_pubkey=keys.signing and keys.signing.path,
        )
        try:
            with contextlib.redirect_stdout(sys.stderr if given["as_json"] else sys.stdout):
                stock.run(imgtool.sign, [keys.signing, keys.encryption], **arguments)
        except (struct.error, ValueError, OverflowError) as error:
            raise UsageError(f"imgtool cannot use the value of an option: {error}") from None
        if sig_out:
            write_atomically(sig_out, signature.read_bytes())
        write_atomically(outfile, image.read_bytes())
    if given["as_json"]:
        common.print_json({"output": outfile})

"""Telling a trust list from any other message, which signers and ledgers must do too."""

from __future__ import annotations

import struct

from .document import Fields
from .wording import printable

LABEL = b"HBS trust list 1"
#: The label, the product, the serial and the size of the list.
HEADING = struct.Struct("<16s32sII")


def is_list_message(start: bytes) -> bool:
    """Whether a device could take a signature of a message that starts so for that of a list."""
    return start.startswith(LABEL)


def product_name(field: bytes) -> str:
    """A stored product's name, made safe to print."""
    return printable(field.rstrip(b"\0").decode(errors="replace"))


def list_details(start: bytes) -> Fields:
    """What a log says about a message that starts so, beyond what it says about any."""
    if not is_list_message(start) or len(start) < HEADING.size:
        return {}
    _, product, serial, _ = HEADING.unpack_from(start)
    return {"kind": "trust", "product": product_name(product), "serial": serial}

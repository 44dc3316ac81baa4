"""The little of DER (X.690) that public keys and wrapped signatures need.

`cryptography` cannot be used for these: it refuses a key whose algorithm it does not know.
"""

from __future__ import annotations

INTEGER = 0x02
BIT_STRING = 0x03
OCTET_STRING = 0x04
OBJECT_IDENTIFIER = 0x06
SEQUENCE = 0x30

_LONG_FORM = 0x80


def encode(tag: int, content: bytes) -> bytes:
    size = len(content)
    if size < _LONG_FORM:
        return bytes([tag, size]) + content
    width = (size.bit_length() + 7) // 8
    return bytes([tag, _LONG_FORM | width]) + size.to_bytes(width, "big") + content


def split(data: bytes) -> list[tuple[int, bytes]]:
    """The tag and content of each element in `data`, or nothing if it is malformed."""
    elements = []
    position = 0
    while position < len(data):
        if len(data) - position < 2:
            return []
        tag, size = data[position : position + 2]
        position += 2
        if size & _LONG_FORM:
            width = size - _LONG_FORM
            size = int.from_bytes(data[position : position + width], "big")
            position += width
        if size > len(data) - position:
            return []
        elements.append((tag, data[position : position + size]))
        position += size
    return elements


def unwrap(tag: int, data: bytes) -> bytes | None:
    """The content of `data` if it is exactly one element with this tag."""
    elements = split(data)
    return elements[0][1] if [found for found, _ in elements] == [tag] else None

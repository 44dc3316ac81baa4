"""Recognising a private key, ours or another tool's, so that none is published or overwritten."""

from __future__ import annotations

import re

from .inputs import KIB, SMALL_FILE_LIMIT, as_text, unspell

_OUR_DOCUMENT = re.compile(rb'"format": ?"mcuboot-hbs (?:private key|partial key|export)"')
_PEM = re.compile(r"-----BEGIN [A-Z0-9 -]*PRIVATE KEY")
_JSON_WEB_KEY = re.compile(r'\s*\{(?=.*"kty"\s*:)(?=.*"(?:d|priv)"\s*:)', re.DOTALL)
SHARE_HEADING = "# mcuboot-hbs share"
_LARGEST_BARE_KEY = 64 * KIB

# cisco/hash-sigs keeps a byte for each level, padded to 8 with 0xff, after its count. Newer
# versions put a checksum and a limit in between.
_HASH_SIGS_SIZES = (48, 64)
_HASH_SIGS_LEVELS = (slice(8, 16), slice(24, 32))
_LEVEL_BYTES = {tree << 4 | one_time for tree in range(5, 10) for one_time in range(1, 5)}


def is_our_private_key(data: bytes) -> bool:
    """Whether the data are, or anywhere hold, one of sign-tool's own files with a seed."""
    return any(map(_OUR_DOCUMENT.search, (data, data[: 2 * KIB].replace(b"\0", b""))))  # UTF-16 too


def is_hash_sigs_key(data: bytes, *, or_alike: bool = False) -> bool:
    """With `or_alike`, the padding is enough: no random key has it, though other data may."""
    if len(data) not in _HASH_SIGS_SIZES:
        return False
    levels = [data[place].rstrip(b"\xff") for place in _HASH_SIGS_LEVELS]
    return any(
        (each and _LEVEL_BYTES.issuperset(each)) or (or_alike and len(each) <= 4) for each in levels
    )


def holds_private_key(data: bytes) -> bool:
    """Whether a file is a private key in any form that can be recognised.

    Firmware that merely contains another tool's key does not count: a TLS stack may well.
    """
    if is_our_private_key(data) or data.startswith(SHARE_HEADING.encode()):
        return True
    if len(data) > SMALL_FILE_LIMIT:
        return False
    text = as_text(data)
    if "\0" not in text and (_PEM.search(text) or _JSON_WEB_KEY.match(text)):
        return True
    if len(data) > _LARGEST_BARE_KEY:
        return False
    binary = unspell(data)
    if not binary.startswith(b"\x30"):  # no DER, so nothing to import pyasn1 for
        return is_hash_sigs_key(binary)

    from . import asn1

    return asn1.is_private_key(binary)

"""Saying how a wrong passphrase differs from the right one, where the difference is invisible."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable


def near_miss(passphrase: bytes, opens: Callable[[bytes], bool]) -> str:
    """A clause to add to the error, or nothing. The variant is only ever tried, never used."""
    spaced = (
        (passphrase, ""),
        (passphrase.rstrip(), "without the white space at its end"),
        (passphrase.rstrip() + b" ", "with one space at its end"),
    )
    tried = {passphrase, b""}
    for variant, spacing in spaced:
        text = variant.decode(errors="surrogateescape")
        for form in (None, "NFC", "NFD"):
            spelled = unicodedata.normalize(form, text) if form else text
            candidate = spelled.encode(errors="surrogateescape")
            if candidate not in tried and opens(candidate):
                changes = filter(None, (form and f"in Unicode form {form}", spacing))
                return f"; it would be right {' and '.join(changes)}"
            tried.add(candidate)
    return ""

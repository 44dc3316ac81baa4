"""The forms in which operations take paths and passphrases."""

from __future__ import annotations

import os
from collections.abc import Callable

StrPath = str | os.PathLike[str]

#: A function that fetches a passphrase. It is called only if a key turns out to need one.
AskPassphrase = Callable[[], bytes]
Passphrase = bytes | AskPassphrase


def asker(passphrase: Passphrase | None) -> AskPassphrase | None:
    """A passphrase in either form, as a function."""
    if isinstance(passphrase, bytes):
        return lambda: passphrase
    return passphrase

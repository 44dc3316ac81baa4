"""The forms in which operations take paths and passphrases."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]

#: A function that fetches a passphrase. It is called only if a key turns out to need one.
AskPassphrase = Callable[[], bytes]
Passphrase = bytes | AskPassphrase
#: One passphrase for every key, or one for each key's path.
Passphrases = Passphrase | Mapping[Any, Passphrase]


def asker(passphrase: Passphrase | None) -> AskPassphrase | None:
    """A passphrase in either form, as a function."""
    if isinstance(passphrase, bytes):
        return lambda: passphrase
    return passphrase


def asker_for(key: StrPath, passphrases: Passphrases | None) -> AskPassphrase | None:
    """The passphrase of one key, as a function."""
    if isinstance(passphrases, Mapping):
        return asker({Path(path): each for path, each in passphrases.items()}.get(Path(key)))
    return asker(passphrases)


def several_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path may stand for a sequence of one."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)

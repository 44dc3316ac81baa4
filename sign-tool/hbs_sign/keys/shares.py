"""A random passphrase that nobody knows, and that any k of n people can put together (SLIP-39)."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import KeyFileError, SignToolError, UsageError
from ..support.files import beside, check_writable, discard, write_atomically
from ..support.inputs import as_text, read_limited
from ..support.key_material import SHARE_HEADING
from ..support.wording import option

_MOST_SHARES = 16
_SECRET_SIZE = 32
_WORDS_A_LINE = 6


@dataclass(frozen=True)
class Sharing:
    """What a locked file says of its shares. The identifier is SLIP-39's."""

    threshold: int
    count: int
    identifier: int


class SharedPassphrase(bytes):
    """One that has been put together already."""

    sharing: Sharing


def check_counts(threshold: int, count: int) -> None:
    if not 2 <= threshold <= count <= _MOST_SHARES:
        raise UsageError(f"{option('--shares')} takes K of N, with 2 <= K <= N <= {_MOST_SHARES}")
    _library()


def share_paths(locked: Path, count: int) -> list[Path]:
    return [beside(locked, f".share-{number}") for number in range(1, count + 1)]


def write_shares(paths: Sequence[Path], threshold: int) -> SharedPassphrase:
    """Draw a passphrase and write its shares. What comes back was read from those files."""
    check_counts(threshold, len(paths))
    for path in paths:
        check_writable(path, overwrite=False)
    groups = [(threshold, len(paths))]
    (mnemonics,) = _library().generate_mnemonics(1, groups, os.urandom(_SECRET_SIZE))
    for number, (path, mnemonic) in enumerate(zip(paths, mnemonics, strict=True), 1):
        words = mnemonic.split()
        lines = [f"{SHARE_HEADING} {number} of {len(paths)}, of which {threshold} are needed"]
        for start in range(0, len(words), _WORDS_A_LINE):
            lines.append(" ".join(words[start : start + _WORDS_A_LINE]))
        write_atomically(path, "\n".join([*lines, ""]).encode(), mode=0o600, overwrite=False)
    return _read_back(paths, threshold)


@contextlib.contextmanager
def new_shares(
    locked: Path, counts: tuple[int, int], *, resume: bool = False
) -> Iterator[SharedPassphrase]:
    """The passphrase for a file that the block writes. Its shares are durable before that is.

    With `resume`, those of an interrupted run are used again.
    """
    check_counts(*counts)
    paths, files = share_paths(locked, counts[1]), (locked, beside(locked, ".partial"))
    if resume and all(map(os.path.exists, paths)):
        yield _read_back(paths, counts[0])
        return
    before = list(map(_identity, files))
    passphrase = write_shares(paths, counts[0])
    try:
        yield passphrase
    except BaseException:
        if before == list(map(_identity, files)):  # they open nothing
            for path in paths:
                discard(path)
        raise


def combine(text: bytes, sharing: Sharing) -> SharedPassphrase:
    """The passphrase from enough shares, one after the other. Those of other sets are left out."""
    if isinstance(text, SharedPassphrase):
        return text
    library, shares = _library(), _parse(text)
    ours = list(
        {each.index: each for each in shares if each.identifier == sharing.identifier}.values()
    )
    if len(ours) < sharing.threshold:
        others = sum(each.identifier != sharing.identifier for each in shares)
        raise KeyFileError(
            f"the key needs {sharing.threshold} of its {sharing.count} shares, and has {len(ours)}"
            + f" ({others} more belong to another key)" * bool(others)
            + f"; give each with {option('--share', 'passphrase')}"
        )
    try:
        secret = library.combine_mnemonics([each.mnemonic() for each in ours[: sharing.threshold]])
    except library.MnemonicError:
        raise KeyFileError("the shares do not fit together") from None
    passphrase = SharedPassphrase(secret.hex().encode())
    passphrase.sharing = sharing
    return passphrase


def _parse(text: bytes) -> list[Any]:
    """No message quotes a word. Text that is no share at all, such as a passphrase, gives none."""
    library, length = _library(), 33  # the words of a share of 32 bytes
    lines = [line.partition("#")[0] for line in as_text(text).lower().splitlines()]
    words, shares = " ".join(lines).split(), []
    for number, start in enumerate(range(0, len(words) if len(words) > 19 else 0, length), 1):
        try:
            shares.append(library.Share.from_mnemonic(" ".join(words[start : start + length])))
        except library.MnemonicError:
            raise KeyFileError(
                f"share {number} of those given has a wrong or a missing word; each has {length}"
            ) from None
    return shares


def _read_back(paths: Sequence[Path], threshold: int) -> SharedPassphrase:
    text = b"\n".join(read_limited(path, error=KeyFileError) for path in paths)
    shares = _parse(text)
    if len(shares) != len(paths) or shares[0].member_threshold != threshold:
        raise KeyFileError(f"{paths[0]} and the others are not {threshold} of {len(paths)} shares")
    return combine(text, Sharing(threshold, len(paths), shares[0].identifier))


def _identity(path: Path) -> int | None:
    return path.stat().st_ino if path.exists() else None


def _library() -> Any:
    try:
        import shamir_mnemonic
    except ModuleNotFoundError:
        raise SignToolError("shares need a library: pip install 'mcuboot-hbs[shares]'") from None
    return shamir_mnemonic

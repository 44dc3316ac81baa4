"""Where a passphrase comes from: a file, the environment or a prompt, never an argument."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from ..errors import KeyFileError
from ..support.address import KeyAddress, KeyPlace
from ..support.document import kind_of
from ..support.inputs import STANDARD_INPUT, read_limited

PASSPHRASE_VARIABLE = "HBS_PASSPHRASE"
#: Where the running command keeps the files of --share, and those that it has read.
SHARES, _READ = "hbs_sign.shares", "hbs_sign.read"


def passphrase_source(
    file: Path | None,
    key: KeyPlace | None = None,
    *,
    piped: bool = False,
    opens: KeyPlace | None = None,
) -> Callable[[], bytes]:
    """A function that fetches the passphrase when a key turns out to need one.

    With `piped`, standard input stands in for a missing terminal, as it does in imgtool.
    `opens` is the key or the export, which may need shares, if the prompt is not to name it.
    """
    prompt = f"Enter {key or 'key'} {'PIN' if isinstance(key, KeyAddress) else 'passphrase'}: "

    @functools.cache
    def fetch() -> bytes:
        from ..keys.keyfile import shares_needed

        locked = opens or key
        if isinstance(locked, Path) and (needed := shares_needed(locked)):
            return _shares(locked, needed, file)
        return _stored(file) or _ask(prompt, piped)

    return fetch


def given_passphrase(file: Path | None) -> bytes | None:
    """The passphrase in the file or in the environment. This never asks."""
    return _stored(file)


def other_passphrase(file: Path | None, whose: str, flag: str) -> bytes:
    """A new passphrase. It never comes from the environment, which holds the key's."""
    if file:
        return new_passphrase(file)
    if not _has_terminal():
        raise KeyFileError(
            f"the {whose} passphrase is needed: use {flag}, or type it on a terminal"
        )
    prompt = f"Enter the {whose} passphrase"
    return _encode(click.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True))


def was_read(file: Path) -> bool:
    return file in _notes().get(_READ, ())


def _notes() -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    return context.meta if context else {}


def _shares(locked: Path, needed: int, file: Path | None) -> bytes:
    """A passphrase file may hold them too, one after the other."""
    if files := _notes().get(SHARES):
        return b"\n".join(_stored(each) or b"" for each in files)
    stored = _stored(file) or b""
    if b"\n" in stored or not _has_terminal():
        return stored
    prompts = (f"Enter share {n} of {needed} for {locked}: " for n in range(1, needed + 1))
    return b"\n".join(_ask(prompt, False) for prompt in prompts)


def passphrases(file: Path | None, keys: Iterable[Path]) -> dict[Path, Callable[[], bytes]]:
    """A source for each key, so that a prompt names the key that it is for."""
    return {key: passphrase_source(file, key, piped=kind_of(key) is None) for key in keys}


def new_passphrase(file: Path | None, *, piped: bool = False) -> bytes:
    """The passphrase for a new key. A typed one is asked for twice."""
    if stored := _stored(file):
        return stored
    while True:
        passphrase = _ask("Enter key passphrase: ", piped)
        if passphrase == _ask("Reenter passphrase: ", piped):
            return passphrase
        click.echo("The passphrases differ; try again.", err=True)


def _stored(file: Path | None) -> bytes | None:
    if file is None:
        return _encode(os.environ.get(PASSPHRASE_VARIABLE, "")) or None
    _notes().setdefault(_READ, set()).add(file)
    data = read_limited(file, error=KeyFileError)
    encoding = json.detect_encoding(data)
    # Only a byte-order mark may make it UTF-16 or UTF-32: random bytes are a passphrase too.
    encoding = "utf-8" if encoding.endswith(("-le", "-be")) else encoding
    try:
        data = _encode(data.decode(encoding, errors="surrogateescape"))
    except UnicodeError:
        raise KeyFileError(f"the passphrase file {file} is not valid text") from None
    if passphrase := data.rstrip(b"\r\n"):
        return passphrase
    raise KeyFileError(f"the passphrase file {file} is empty")


def _ask(prompt: str, piped: bool) -> bytes:
    import getpass

    text = ""
    if _has_terminal():
        text = getpass.getpass(prompt)
    elif piped and sys.stdin and not _input_is_taken():
        text = sys.stdin.readline().rstrip("\r\n")
    if not text:
        raise KeyFileError(
            f"a passphrase is needed: use --passphrase-file or {PASSPHRASE_VARIABLE}, "
            "or type it on a terminal"
        )
    return _encode(text)


def _input_is_taken() -> bool:
    """Whether standard input holds one of the running command's files."""
    context = click.get_current_context(silent=True)
    values = context.params.values() if context else ()
    files = [file for value in values for file in (value if isinstance(value, tuple) else [value])]
    return STANDARD_INPUT in files or Path("/dev/stdin") in files


def _has_terminal() -> bool:
    if sys.stdin and sys.stdin.isatty():
        return True
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))  # a build tool redirects input, but not this
    except OSError:
        return False
    return True


def _encode(text: str) -> bytes:
    return text.encode("utf-8", errors="surrogateescape")

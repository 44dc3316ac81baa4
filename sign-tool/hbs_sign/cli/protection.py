"""The options that open a key or lock a new one. None of them is ever ignored in silence."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import click

from ..errors import SignToolError
from ..support.address import KeyAddress
from ..support.document import kind_of
from .passphrase import PASSPHRASE_VARIABLE, SHARES, passphrase_source, was_read

Function = TypeVar("Function", bound=Callable[..., Any])

_FILE = click.Path(path_type=Path, readable=False)


def passphrase_option(command: Function) -> Function:
    @functools.wraps(command)
    def watched(*arguments: Any, **options: Any) -> Any:
        result = command(*arguments, **options)
        for warning in _idle_options(click.get_current_context()):
            click.echo(f"Warning: {warning}", err=True)
        return result

    return click.option(
        "--passphrase-file",
        type=_FILE,
        envvar="HBS_PASSPHRASE_FILE",
        show_envvar=True,
        help="Read the key's passphrase, or a token's PIN, from this file, not from "
        f"{PASSPHRASE_VARIABLE} or a prompt.",
    )(cast(Function, watched))


share_option = click.option(
    "--share",
    type=_FILE,
    multiple=True,
    expose_value=False,
    callback=lambda context, _, files: context.meta.update({SHARES: files}),
    help="One of the shares that open the key or the export; repeat it. A prompt asks otherwise.",
)


def shares_option(locked: str | None) -> Callable[[Function], Function]:
    """`locked` is what the help calls the file that the shares lie beside."""
    help = f"In place of a passphrase, need K of N shares, which go to {locked}.share-1 and on."
    return click.option(
        "--shares",
        metavar="K/N",
        callback=_counts,
        help=help if locked else "K of N shares open the safes' files; 2/3 by default.",
    )


def _counts(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if match := re.fullmatch(r"(\d{1,3})(?:/|-?of-?)(\d{1,3})", text):
        return int(match[1]), int(match[2])
    raise click.BadParameter("write it as K/N, such as 2/3")


def _idle_options(context: click.Context) -> list[str]:
    given, warnings = context.params, []
    keys = [*given.get("keys", ()), *filter(None, [given.get("key")])]
    typed = (
        context.get_parameter_source("passphrase_file") is click.core.ParameterSource.COMMANDLINE
    )
    for flag, files, shared in (
        ("--passphrase-file", [given["passphrase_file"]] if typed else [], False),
        ("--share", context.meta.get(SHARES, ()), True),
    ):
        if files and not was_read(files[0]):
            reason = _why_idle(keys, given["passphrase_file"], shared)
            warnings += [f"{flag} was not used: {reason}"] * bool(reason)
    return warnings


def _why_idle(keys: list[Any], file: Path | None, shared: bool) -> str | None:
    """A key may need nothing this time, as for a stored signature. What opens it is in order."""
    from ..keys.keyfile import FORMAT, read_key

    for key in keys:
        if isinstance(key, KeyAddress):
            if not (shared or key.is_remote or "pin-source=" in key.text):
                return None  # a try would count against the PIN
        elif kind_of(key) == FORMAT.kind:
            stored = read_key(key)
            if stored.secret.encrypted and shared == bool(stored.secret.sharing):
                with contextlib.suppress(SignToolError):
                    stored.unlock(passphrase_source(file, opens=key)())
                    return None
                return f"it does not open {key}, though nothing had to be opened this time"
    if shared:
        return "nothing here opens with shares"
    return "nothing here opens with a passphrase; `sign-tool passwd` gives a key one"

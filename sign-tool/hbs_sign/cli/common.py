"""Options and output that the commands share."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import click

from ..support.address import key_place
from ..support.files import STANDARD_OUTPUT
from ..support.inputs import STANDARD_INPUT
from .passphrase import new_passphrase, passphrase_source, passphrases
from .progress import progress_bar
from .protection import passphrase_option, share_option

__all__ = [
    "FILE",
    "INPUT",
    "KEY",
    "OUTPUT",
    "examples",
    "is_standard_output",
    "json_option",
    "json_output",
    "key_option",
    "new_passphrase",
    "note",
    "one_key_option",
    "pairs",
    "passphrase_option",
    "passphrase_source",
    "passphrases",
    "present",
    "print_fields",
    "print_json",
    "progress_bar",
    "scheme_option",
    "share_option",
    "state_option",
    "typed",
    "warn",
]

Function = TypeVar("Function", bound=Callable[..., Any])

# Whoever opens a file reports what is wrong with it, under the right exit code.
FILE = click.Path(path_type=Path, readable=False)


class _FileOrStream(click.Path):
    """A path, or `-` for a standard stream. `./-` is a file."""

    def __init__(self, stream: Path | None) -> None:
        super().__init__(path_type=Path, readable=False)
        self._stream = stream

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value != "-":
            return super().convert(value, param, ctx)
        if self._stream is None:
            self.fail("a private key is never written to standard output; name a file", param, ctx)
        return self._stream


class _Key(click.Path):
    """A key file, or the address of a key in a token or on a signing server."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return key_place(value)


KEY = _Key()
INPUT, OUTPUT = _FileOrStream(STANDARD_INPUT), _FileOrStream(STANDARD_OUTPUT)
SECRET_OUTPUT = _FileOrStream(None)


def last_key(
    context: click.Context, option: click.Parameter, keys: tuple[Path, ...]
) -> Path | None:
    """The last of a repeated option counts, as in imgtool, but the others are not just dropped."""
    for key in dict.fromkeys(keys[:-1]):
        if key != keys[-1]:
            warn(f"{key} is not used: this command takes one key, and the last one counts")
    return keys[-1] if keys else None


def one_key_option(help: str, required: bool = True) -> Callable[[Function], Function]:
    return click.option(
        "-k", "--key", type=KEY, required=required, multiple=True, callback=last_key, help=help
    )


def key_option(command: Function) -> Function:
    return one_key_option("The key: a file, pkcs11:... or https://HOST/keys/NAME.")(command)


scheme_option = click.option(
    "--scheme",
    metavar="NAME",
    help="The scheme of a raw public key: lms, hss, xmss, xmssmt, or a full key type.",
)
state_option = click.option(
    "--state",
    metavar="URL",
    envvar="HBS_STATE",
    show_envvar=True,
    help="Where the ledger is, if not in KEY.state: a path or a postgresql:// URL.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result, or the error, as JSON."
)

# With --json, standard output holds one document: the result, or failing that the error.
json_output = SimpleNamespace(pending=False)


def examples(*commands: str) -> str:
    """An epilog for --help. Each command is given without the program's name."""
    return "\b\nExamples:\n" + "\n".join(f"  sign-tool {command}" for command in commands)


def print_json(document: object, err: bool = False) -> None:
    """Print a command's one JSON document. Bytes come out in hexadecimal, paths as text."""
    json_output.pending = False
    click.echo(json.dumps(document, indent=2, default=_json_text), err=err)


def _json_text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def print_fields(fields: dict[str, object]) -> None:
    """Print aligned `Label: value` lines, leaving out the values that are None."""
    shown = {f"{label}:": value for label, value in fields.items() if value is not None}
    width = max(map(len, shown))
    for label, value in shown.items():
        click.echo(f"{label:<{width}} {value.hex() if isinstance(value, bytes) else value}")


def pairs(fields: Mapping[str, object]) -> str:
    """One line of `name=value`, without what is None or empty, and safe to print."""
    values = {
        name: ",".join(map(str, value)) if isinstance(value, list) else value
        for name, value in fields.items()
        if value not in (None, [])
    }
    line = " ".join(f"{name}={_one_value(str(value))}" for name, value in values.items())
    return "".join(character if character.isprintable() else "?" for character in line)


def _one_value(text: str) -> str:
    """Quoted if it could pass for further pairs, since a server's caller chooses some."""
    return json.dumps(text, ensure_ascii=False) if set(text) & set('="') else text


def typed(name: str) -> bool:
    """Whether an option of the running command was on the command line, not in the environment."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE


def present(*paths: Path | None) -> list[Path]:
    return [path for path in paths if path is not None]


def is_standard_output(*paths: Path | None) -> bool:
    """Whether a result went where the report would go, as with `-` or /dev/stdout."""
    for path in present(*paths):
        with contextlib.suppress(OSError):
            if path == STANDARD_OUTPUT or (
                os.path.samestat(os.stat(path), os.fstat(1)) and not path.is_char_device()
            ):
                return True
    return False


def warn(*messages: str) -> None:
    for message in messages:
        click.echo(f"Warning: {message}", err=True)


def note(*messages: str) -> None:
    """Tell of a risk that comes with what was just done, though nothing is wrong."""
    for message in messages:
        click.echo(f"Note: {message}", err=True)

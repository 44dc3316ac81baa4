"""imgtool's own options and commands, which do the work whenever the keys are classical."""

from __future__ import annotations

import copy
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from imgtool import main as imgtool

from ..keys.anykey import ClassicalKey
from ..support.files import write_atomically


def options_of(
    command: click.Command, helps: Mapping[str, str]
) -> Callable[[click.Command], click.Command]:
    """Give a command those options of one of imgtool's that `helps` describes.

    Sharing the option objects means that the two programs parse every value alike.
    """

    def add(ours: click.Command) -> click.Command:
        theirs: dict[str | None, Any] = {option.name: option for option in command.params}
        for name, text in helps.items():
            option = copy.copy(theirs[name])
            option.help, option.show_default, option.metavar = text, False, None
            ours.params.append(option)
        return ours

    return add


def run(command: click.Command, loaded: list[ClassicalKey | None], /, **arguments: Any) -> None:
    """Run one of imgtool's commands with keys that have been read already.

    imgtool would read them again, and it knows only clean PEM files and typed passphrases.
    """
    keys = {key.path: key.imgtool for key in loaded if key}
    original, imgtool.load_key = imgtool.load_key, keys.__getitem__
    try:
        assert command.callback
        command.callback(**arguments)
    finally:
        imgtool.load_key = original


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A private folder for the clean inputs that imgtool reads and the outputs that it writes."""
    with tempfile.TemporaryDirectory(prefix=".sign-tool-", dir=parent) as folder:
        yield Path(folder)


def stage(path: Path, data: bytes) -> str:
    path.write_bytes(data)
    return str(path)


def deliver(data: bytes, output: Path | None) -> None:
    """Write a result to its file, or to standard output."""
    if output:
        write_atomically(output, data)
    else:
        click.echo(data, nl=False)

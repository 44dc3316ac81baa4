"""How a message names an option or a command, which depends on who called the library.

Someone at the command line reads `--pad-header`, and the author of a script reads `pad_header`.
Call these functions where the message is made, and not when a module is imported.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
_URL_PASSWORD = re.compile(r"(:/+[^/\s:@]*:)\S+(?=@)|(\b(?:password|pwd)=)[^\s&]+", re.I)


@contextmanager
def command_line() -> Iterator[None]:
    """Word this thread's messages for the command line."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(flag: str, argument: str | None = None) -> str:
    """The flag, or the argument that stands for it in Python, which by default has its name."""
    if _on_command_line.get():
        return flag
    return f"`{argument or flag.removeprefix('--').replace('-', '_')}`"


def command(words: str, function: str) -> str:
    """A command with any options, such as "recover --help", or the function that does its work."""
    return f"`sign-tool {words}`" if _on_command_line.get() else f"`{function}()`"


def printable(text: str) -> str:
    """Another party's text, unable to start a line or steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def without_passwords(message: str) -> str:
    """A database URL given in the wrong place would be quoted back, password included."""
    return _URL_PASSWORD.sub(r"\1\2***", message)

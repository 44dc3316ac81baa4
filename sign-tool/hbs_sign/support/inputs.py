"""Reading users' files in bounded memory, whichever editor or shell saved them."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from ..errors import InputError, SignToolError

KIB = 1 << 10
MIB = 1 << 20
SMALL_FILE_LIMIT = MIB  # keys, signatures, passphrases and TLV values

#: Stands for standard input, where a path is expected.
STANDARD_INPUT = Path("<standard input>")

_ARRAY = re.compile(r"=\s*(?:\{|&\[)([\s,0-9a-fA-FxX]+)[\]}]")
_PEM_BEGIN = re.compile(r"-----BEGIN ([A-Z0-9 -]+?)-----")


@contextmanager
def open_input(
    path: Path, limit: int | None, error: type[SignToolError] = InputError
) -> Iterator[BufferedReader]:
    """Open a file that is not known to be larger than `limit`. A pipe's size is not known."""
    try:
        piped = path == STANDARD_INPUT
        with open(0 if piped else path, "rb", closefd=not piped) as stream:
            if limit and os.fstat(stream.fileno()).st_size > limit:
                raise error(too_large(path, limit))
            yield stream
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from None


def read_limited(
    path: Path, limit: int = SMALL_FILE_LIMIT, error: type[SignToolError] = InputError
) -> bytes:
    with open_input(path, limit, error) as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise error(too_large(path, limit))
    return data


def too_large(path: Path, limit: int) -> str:
    return f"{path} is too large: the limit is {limit // MIB} MiB"


def as_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with Unix line ends. What is not text comes out as U+FFFD."""
    text = data.decode(json.detect_encoding(data), errors="replace").rstrip("\x1a")
    return re.sub(r"\r+\n?", "\n", text)


def pem_blocks(text: str) -> list[tuple[str, str]]:
    """The label and the body of each PEM block. Raises ValueError if one has no end."""
    blocks = []
    position = 0
    while begin := _PEM_BEGIN.search(text, position):
        position = text.find(f"-----END {begin[1]}-----", begin.end())
        if position < 0:
            raise ValueError("its PEM block has no END line")
        blocks.append((begin[1], text[begin.end() : position]))
    return blocks


def decode_base64(text: str) -> bytes:
    """Decode base64 however it is wrapped or indented. Raises ValueError on anything else."""
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValueError("its base64 text is damaged") from None


def decode_digits(text: str) -> bytes | None:
    """The bytes that text spells in hexadecimal or in base64, or None if it is neither."""
    digits = "".join(text.split())
    with suppress(ValueError):
        if not digits.isalpha():  # a run of A is zeros in base64
            return bytes.fromhex(digits) or None
    with suppress(ValueError):
        return decode_base64(digits)
    return None


def unspell(data: bytes) -> bytes:
    """The bytes that a C or Rust array, hexadecimal or base64 spells; else `data` itself."""
    text = as_text(data)
    if array := _ARRAY.search(text):
        with suppress(ValueError):
            return bytes.fromhex(re.sub(r"0[xX]|,", " ", array[1]))
    return decode_digits(text) or data

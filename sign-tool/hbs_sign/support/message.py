"""What gets signed: bytes in memory, or a file that is streamed."""

from __future__ import annotations

import hashlib
import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .inputs import STANDARD_INPUT

CHUNK_SIZE = 1 << 20


@dataclass(frozen=True)
class Message:
    """A message that can be read any number of times in constant memory."""

    source: bytes | Path

    def open(self) -> BinaryIO:
        """Return a new seekable stream at the start of the message."""
        if isinstance(self.source, bytes):
            return io.BytesIO(self.source)
        try:
            if self.source.exists() and not self.source.is_file():
                raise InputError(f"{self.source} is not a regular file")
            return self.source.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {self.source}: {error.strerror}") from None

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(CHUNK_SIZE):
                yield chunk

    def sha256(self) -> bytes:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.digest()


@contextmanager
def message_in(path: Path) -> Iterator[Message]:
    """The message in a file. Standard input can be read only once, so it is kept in one."""
    if path != STANDARD_INPUT:
        yield Message(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="sign-tool-") as folder:
        copy = Path(folder, "standard input")
        with copy.open("wb") as stream:
            shutil.copyfileobj(sys.stdin.buffer, stream)
        yield Message(copy)

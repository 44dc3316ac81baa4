"""The file beside a key in which the schemes keep tree nodes."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import OutputError
from ..support.files import write_atomically
from ..support.outputs import precious_content

_SIZE_LIMIT = 16 << 20


@dataclass(frozen=True)
class CacheFile:
    path: Path

    def read(self) -> bytes:
        with contextlib.suppress(OSError):
            if self.path.is_file() and self.path.stat().st_size <= _SIZE_LIMIT:
                return self.path.read_bytes()
        return b""

    def write(self, data: bytes) -> None:
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            return
        if precious_content(self.path):  # such as another key's ledger, under this name
            return
        with contextlib.suppress(OutputError):  # a key on read-only media still signs
            write_atomically(self.path, data)

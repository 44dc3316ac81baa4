"""The hash functions that the schemes are built from."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

# In the order of enum hbs_hash_function, with the bytes that each absorbs at a time.
_BLOCK_SIZES = {"sha256": 64, "sha512": 128, "shake_128": 168, "shake_256": 136}


@dataclass(frozen=True)
class Hash:
    """One of hashlib's functions, with its output cut to `n` bytes."""

    function: str
    n: int

    @property
    def code(self) -> int:
        """The function's number in the C kernels."""
        return list(_BLOCK_SIZES).index(self.function)

    @property
    def block_size(self) -> int:
        return _BLOCK_SIZES[self.function]

    @property
    def word_size(self) -> int:
        return 4 if self.function == "sha256" else 8

    @property
    def is_shake(self) -> bool:
        return self.function.startswith("shake")

    @property
    def c_name(self) -> str:
        """The suite's name in hbs/config.h."""
        function = self.function.upper().replace("_", "") if self.is_shake else "SHA2"
        return f"HBS_{function}_N{self.n}"

    def blocks(self, size: int) -> int:
        """The compressions, or Keccak permutations, that hashing `size` bytes takes."""
        length_field = 0 if self.is_shake else self.block_size // 8
        return (size + length_field) // self.block_size + 1

    def start(self, data: bytes) -> Any:
        """Return a hashlib object that has absorbed `data`."""
        return hashlib.new(self.function, data)

    def finish(self, state: Any) -> bytes:
        return bytes(state.digest(self.n) if self.is_shake else state.digest()[: self.n])

    def __call__(self, data: bytes) -> bytes:
        return self.finish(self.start(data))

"""A key's seed as it is stored: in clear, or under a passphrase with scrypt and AES-256-GCM."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..errors import KeyFileError, UsageError
from ..support.document import Fields, Hex, validated
from ..support.passphrases import near_miss
from .shares import SharedPassphrase, Sharing, combine

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_SALT_SIZE = 16
_TAG_SIZE = 16
# Each salt is used once, so each derived key encrypts one message.
_NONCE = bytes(12)
# Bounds on a stored cost, so that a bad file cannot take gigabytes or hours.
_MAX_LOG_N = 20
_MAX_P = 16
_SCRYPT_R = 8


@dataclass(frozen=True)
class Stretching:
    """The scrypt parameters. The defaults take 32 MiB."""

    salt: bytes
    log_n: int = 15
    p: int = 3

    def cipher(self, passphrase: bytes) -> AESGCM:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        scrypt = Scrypt(self.salt, length=32, n=1 << self.log_n, r=_SCRYPT_R, p=self.p)
        return AESGCM(scrypt.derive(passphrase))


@dataclass(frozen=True)
class Secret:
    data: bytes = field(repr=False)
    stretching: Stretching | None = None
    #: Set if shares stand in for the passphrase.
    sharing: Sharing | None = None

    @classmethod
    def protect(cls, secret: bytes, passphrase: bytes | None, context: bytes) -> Secret:
        if passphrase is None:
            return cls(secret)
        if not passphrase:
            raise UsageError("the passphrase is empty")
        stretching = Stretching(os.urandom(_SALT_SIZE))
        sharing = passphrase.sharing if isinstance(passphrase, SharedPassphrase) else None
        data = stretching.cipher(passphrase).encrypt(_NONCE, secret, context)
        return cls(data, stretching, sharing)

    @property
    def encrypted(self) -> bool:
        return self.stretching is not None

    @property
    def size(self) -> int:
        return len(self.data) - (_TAG_SIZE if self.encrypted else 0)

    def reveal(self, passphrase: bytes | None, context: bytes) -> bytes:
        if self.stretching is None:
            return self.data
        if self.sharing:
            passphrase = combine(passphrase or b"", self.sharing)
        if passphrase is None:
            raise KeyFileError("the key is encrypted, and no passphrase was given")

        secret = self._decrypt(passphrase, context)
        if secret is None:
            hint = near_miss(passphrase, lambda other: self._decrypt(other, context) is not None)
            raise KeyFileError(f"the passphrase is wrong{hint or ', or the key file was edited'}")
        return secret

    def _decrypt(self, passphrase: bytes, context: bytes) -> bytes | None:
        from cryptography.exceptions import InvalidTag

        assert self.stretching
        try:
            return self.stretching.cipher(passphrase).decrypt(_NONCE, self.data, context)
        except InvalidTag:
            return None

    def to_json(self) -> Fields:
        stretching = self.stretching
        scrypt = stretching and {**vars(stretching), "salt": stretching.salt.hex()}
        shares = {"shares": vars(self.sharing)} if self.sharing else {}
        return {"scrypt": scrypt, "data": self.data.hex(), **shares}

    @classmethod
    def from_json(cls, fields: Fields) -> Secret:
        stored = validated(fields, _StoredSecret)
        data, scrypt = bytes(stored.data), stored.scrypt
        if scrypt is None:
            return cls(data)
        if not (1 <= scrypt.log_n <= _MAX_LOG_N and 1 <= scrypt.p <= _MAX_P):
            raise ValueError("the cost is out of bounds")
        return cls(data, Stretching(bytes(scrypt.salt), scrypt.log_n, scrypt.p), stored.shares)


@dataclass(frozen=True)
class _StoredStretching:
    salt: Hex
    log_n: int
    p: int


@dataclass(frozen=True)
class _StoredSecret:
    data: Hex = field(repr=False)
    scrypt: _StoredStretching | None
    shares: Sharing | None = None

"""The classical keys that take part in an image."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import UsageError
from ..keys.classical import ClassicalKey
from ..support.wording import option
from .options import ImageOptions


@dataclass(frozen=True)
class Companions:
    signing: ClassicalKey | None = None
    signature: bytes | None = None  # made elsewhere by `signing`, which may then be public
    encryption: ClassicalKey | None = None

    def check_beside_hash_based(self, options: ImageOptions) -> None:
        signing, encryption = self.signing, self.encryption
        if signing is None and options.public_key_format == "full":
            raise UsageError(
                f"{option('--public-key-format')} full cannot be used with a hash-based key alone: "
                "the bootloader finds that key by its hash"
            )
        if signing and signing.type in ("ecdsa-p384", "x25519"):
            raise UsageError(
                f"{option('--key', 'classical_key')} {signing.path}: "
                "a hybrid image takes ECDSA P-256, Ed25519 or RSA"
            )
        if encryption is None:
            return
        encrypt = option("--encrypt", "encryption_key")
        if encryption.type not in ("ecdsa-p256", "x25519", "rsa-2048"):
            raise UsageError(f"{encrypt} {encryption.path} must be ECDSA P-256, X25519 or RSA-2048")
        if options.hmac_sha == "512" and encryption.algorithm == "ecdsa":
            raise UsageError(f"{option('--hmac-sha')} 512 needs an X25519 key for {encrypt}")
        if signing and signing.algorithm not in ("ed25519", encryption.algorithm):
            raise UsageError(f"{encrypt} {encryption.path} must be of the type of {signing.path}")

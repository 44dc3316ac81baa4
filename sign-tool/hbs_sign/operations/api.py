"""The functions that `hbs_sign` exports for release scripts. docs/python-api.md describes them."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from ..image.checking import VerifiedImage, verify
from ..image.classical import Companions
from ..image.firmware import read_file
from ..image.layout import usable_type
from ..image.options import ImageOptions
from ..keys import detached
from ..keys.anykey import load_classical, load_signing_key
from ..keys.pubkey import encode_public, load_public
from ..keys.result import SignResult
from ..ledger.creation import create_key
from ..schemes import DEFAULT_TYPE, Tuning
from ..signers.sources import FixedSigner, KeySigner
from ..support.inputs import read_limited
from ..support.message import Message
from .image_job import DEFAULT_TUNING, Job

StrPath = str | os.PathLike[str]


def generate_key(
    key: StrPath,
    key_type: str = DEFAULT_TYPE.name,
    *,
    passphrase: bytes | None = None,
    release: bool = False,
    state: str | None = None,
) -> None:
    """Make a hash-based key and its ledger. An existing file is never replaced."""
    create_key(
        Path(key), usable_type(key_type), passphrase=passphrase, release=release, state=state
    )


def export_public_key(key: StrPath, encoding: str = "pem", *, scheme: str | None = None) -> bytes:
    """The public key as `pem`, `der`, `raw`, `lang-c` or `lang-rust`."""
    return encode_public(load_public(key, scheme), encoding)


def sign_image(
    key: StrPath,
    firmware: StrPath,
    output: StrPath,
    options: ImageOptions,
    *,
    tuning: Tuning = DEFAULT_TUNING,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: bytes | None = None,
    release: bool = False,
    state: str | None = None,
) -> SignResult:
    """Write a signed image. A digest that was signed before costs no further leaf."""
    source = _source(passphrase)
    private = load_signing_key(Path(key))
    signer = KeySigner(private.public, private.path, tuning, source, state, release)
    job = _job(key, firmware, options, classical_key, encryption_key, source)
    return job.sign(signer, Path(output))


def image_digest(
    key: StrPath,
    firmware: StrPath,
    options: ImageOptions,
    *,
    scheme: str | None = None,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: bytes | None = None,
) -> bytes:
    """The 32 bytes to sign elsewhere. Needs only the public key."""
    job = _job(key, firmware, options, classical_key, encryption_key, _source(passphrase))
    return job.vector(load_public(key, scheme), tuned=True)


def attach_signature(
    key: StrPath,
    firmware: StrPath,
    signature: StrPath,
    output: StrPath,
    options: ImageOptions,
    *,
    scheme: str | None = None,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: bytes | None = None,
) -> SignResult:
    """Write an image with a signature made over image_digest(). Needs only the public key."""
    job = _job(key, firmware, options, classical_key, encryption_key, _source(passphrase))
    return job.sign(FixedSigner(load_public(key, scheme), Path(signature)), Path(output))


def verify_image(key: StrPath, image: StrPath, *, scheme: str | None = None) -> VerifiedImage:
    """Check an image's hash and its hash-based signature, or raise VerificationError."""
    return verify([load_public(key, scheme)], read_file(Path(image)).data, image)


def sign_file(
    key: StrPath,
    file: StrPath,
    signature: StrPath,
    *,
    tuning: Tuning | None = None,
    passphrase: bytes | None = None,
    release: bool = False,
    state: str | None = None,
) -> SignResult:
    """Write a detached signature of any file: the raw signature, then the counter if tuned."""
    private = load_signing_key(Path(key))
    signer = KeySigner(
        private.public, private.path, tuning or Tuning(), _source(passphrase), state, release
    )
    return signer.sign_file(Path(file), Path(signature))


def verify_file(
    key: StrPath, file: StrPath, signature: StrPath, *, scheme: str | None = None
) -> None:
    """Check a detached signature, or raise VerificationError."""
    public, message = load_public(key, scheme), Message(Path(file))
    detached.verified(public, message, read_limited(Path(signature)), signature)


def _source(passphrase: bytes | None) -> Callable[[], bytes] | None:
    return None if passphrase is None else lambda: passphrase


def _job(
    key: StrPath,
    firmware: StrPath,
    options: ImageOptions,
    classical_key: StrPath | None,
    encryption_key: StrPath | None,
    passphrase: Callable[[], bytes] | None,
) -> Job:
    signing, encryption = (
        None if path is None else load_classical(Path(path), passphrase, purpose)
        for path, purpose in ((classical_key, "classical_key"), (encryption_key, "encryption"))
    )
    used = [Path(path) for path in (key, classical_key, encryption_key) if path is not None]
    return Job(Path(firmware), options, Companions(signing, None, encryption), used)

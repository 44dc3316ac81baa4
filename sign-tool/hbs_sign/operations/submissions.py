"""Reading the bytes that a signing server is sent. Nothing that the caller says of them counts."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from ..errors import InputError
from ..image.layout import DIGEST_SIZE
from ..image.release import release_of
from ..keys.protocol import Kind
from ..keys.release import BOOTLOADER
from ..keys.request import SignRequest
from ..schemes import Tuning
from ..schemes.tuning import COUNTER_SIZE
from ..support.message import Message
from ..support.trust_label import is_list_message
from ..support.wording import command
from ..trust import encoding


@dataclass(frozen=True)
class Submission:
    request: SignRequest
    #: The SHA-256 of the bytes, which for an image is its hash.
    digest: str
    #: What an approver is shown.
    facts: dict[str, str]


def read_submission(kind: Kind, body: bytes, tuning: Tuning, image_name: str | None) -> Submission:
    digest, size = hashlib.sha256(body).digest(), {"size": str(len(body))}
    if kind in ("image", "bootloader"):
        about = release_of(body, image_name)  # which refuses whatever is not exactly an image
        if (about.role == BOOTLOADER) != (kind == "bootloader"):
            found = "a bootloader" if about.role == BOOTLOADER else "an application"
            raise InputError(f"this image is {found}, which has a route and a right of its own")
        request = SignRequest(Message(digest), body, about.version, tuning, image_name=image_name)
        stated = {
            "version": about.version,
            "name": image_name,
            "security counter": about.security_counter,
            "role": about.role,
            "vendor": about.vendor,
            "class": about.image_class,
        }
        facts = {name: str(value) for name, value in stated.items() if value is not None}
        return Submission(request, digest.hex(), facts | size)

    _refuse_image_hash(len(body), tuning)
    facts = size
    if kind == "trust":
        if tuning.enabled:
            raise InputError("a trust list has no room for a tuning counter")
        listed = encoding.decode(body, "the request")
        if listed.body != body:
            raise InputError("send a trust list without its signature, and no more")
        keys = " ".join(key.public.hash.hex()[:16] for key in listed.keys)
        facts = {"product": listed.product, "serial": str(listed.serial), "keys": keys}
    elif is_list_message(body):
        raise InputError("this file starts as a trust list does, so it cannot be signed as a file")
    return Submission(SignRequest(Message(body), tuning=tuning), digest.hex(), facts)


def _refuse_image_hash(size: int, tuning: Tuning) -> None:
    """A device accepts a signature of 32 bytes, or of 32 and a counter, as that of an image."""
    sizes = {size, size + COUNTER_SIZE} if tuning.enabled else {size}
    if sizes & {DIGEST_SIZE, DIGEST_SIZE + COUNTER_SIZE}:
        raise InputError(
            f"the signature of a file of {size} bytes could pass for that of an image, so a server "
            f"never makes one; send the image itself with {command('sign', 'sign')}"
        )

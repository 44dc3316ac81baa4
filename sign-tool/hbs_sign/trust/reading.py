"""Finding the trust lists in a file of any kind that holds some."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..image import layout
from ..image.firmware import IMAGE_MAGIC, is_hex, read_image
from ..schemes import verifier
from ..support.trust_label import is_list_message
from ..support.wording import command
from . import encoding
from .model import TrustList
from .source import parse_source


@dataclass(frozen=True)
class ListFile:
    #: source, message, signed, store or image.
    kind: str
    #: Oldest first. Only an image can have none.
    lists: list[TrustList]


def read_file(path: Path) -> ListFile:
    data = read_image(path)
    if data.startswith(IMAGE_MAGIC.to_bytes(4, "little")):
        return ListFile("image", carried_by(layout.parse_image(data, path), path))
    if is_list_message(data):
        if (unsigned := encoding.decode(data, path)).body == data:
            return ListFile("message", [unsigned])
        return ListFile("signed", _named_apart(encoding.decode_signed(data, path)))
    if stored := verifier.stored_list(data):
        return ListFile("store", [encoding.decode(stored, path)])
    if data.startswith(encoding.SEAL) or is_hex(path):
        raise InputError(f"{path} holds no intact trust partition, and no image")
    return ListFile("source", [parse_source(data, path)])


def read_lists(path: Path) -> list[TrustList]:
    """The lists in a file, which must have one at least."""
    if lists := read_file(path).lists:
        return lists
    raise InputError(f"{path} carries no trust list")


def read_signed_lists(path: Path) -> list[TrustList]:
    lists = read_lists(path)
    if lists[0].signature is None:
        signing = command("trust sign", "sign_trust_list")
        raise InputError(f"{path} is a list without a signature; give what {signing} makes of it")
    return lists


def carried_by(image: layout.Image, name: object) -> list[TrustList]:
    value = image.protected_value(layout.TLV_TRUST) or b""
    return [
        replace(each, name=f"list {each.serial} in {name}")
        for each in encoding.decode_signed(value, name)
    ]


def role_of(image: layout.Image, name: object) -> tuple[str, str | None] | None:
    """The right that an image says it needs, and the product if it names one."""
    value = image.protected_value(layout.TLV_ROLE)
    return None if value is None else encoding.decode_role(value, name)


def _named_apart(lists: list[TrustList]) -> list[TrustList]:
    if len(lists) == 1:
        return lists
    return [replace(each, name=f"list {each.serial} in {each.name}") for each in lists]

"""Reading the facts of a release from the bytes that an image's hash covers."""

from __future__ import annotations

import hashlib
import struct

from ..errors import InputError, UsageError
from ..keys.release import BOOTLOADER, Release
from ..support.wording import option
from . import layout

_HEADER = struct.Struct("<4xIHHII")
_TLV_SECURITY_COUNTER, _TLV_VENDOR, _TLV_CLASS = 0x50, 0x74, 0x75
_AES_128, _AES_256, _RAM_LOAD, _ROM_FIXED = 0x04, 0x08, 0x20, 0x100
_ROLES = {1 << number: f"image:{number}" for number in range(1, 16)}
_ROLES[1 << 16] = BOOTLOADER
_NAME_LIMIT = 100


def release_of(hashed: bytes, image_name: str | None = None) -> Release:
    """`hashed` is the header, the plain payload and the protected TLVs."""
    if image_name is not None and not (
        image_name.isprintable() and 0 < len(image_name) <= _NAME_LIMIT
    ):
        raise UsageError(f"{option('--image-name')} takes 1 to {_NAME_LIMIT} printable characters")
    image = layout.parse_hashed(hashed)
    address, header_size, _, payload_size, flags = _HEADER.unpack_from(hashed)
    tlvs = image.protected_tlvs
    # imgtool pads an encrypted payload with zeros.
    firmware = hashed[header_size : header_size + payload_size].rstrip(b"\0")
    return Release(
        digest=hashlib.sha256(hashed).hexdigest(),
        version=image.version,
        security_counter=security_counter(image),
        vendor=_uuid(_only(tlvs, _TLV_VENDOR, 16)),
        image_class=_uuid(_only(tlvs, _TLV_CLASS, 16)),
        role=_role(_only(tlvs, layout.TLV_ROLE, None)),
        image_name=image_name,
        address=address if flags & (_RAM_LOAD | _ROM_FIXED) else None,
        encryption=256 if flags & _AES_256 else 128 if flags & _AES_128 else None,
        firmware=hashlib.sha256(firmware).hexdigest()[:32],
    )


def security_counter(image: layout.Image) -> int | None:
    value = _only(image.protected_tlvs, _TLV_SECURITY_COUNTER, 4)
    return None if value is None else int.from_bytes(value, "little")


def _role(value: bytes | None) -> str | None:
    """Whatever is not a role is a user's own data, and a device without a list starts the image."""
    if value is None or len(value) != layout.ROLE.size:
        return None
    return _ROLES.get(layout.ROLE.unpack(value)[0])


def _only(tlvs: tuple[layout.Tlv, ...], kind: int, size: int | None) -> bytes | None:
    """Of two, a policy might judge one and a bootloader use the other."""
    values = [tlv.value for tlv in tlvs if tlv.type == kind]
    if len(values) > 1 or (values and size not in (None, len(values[0]))):
        raise InputError(f"the image is malformed: TLV {kind:#x} is repeated or has a wrong size")
    return values[0] if values else None


def _uuid(value: bytes | None) -> str | None:
    if value is None:
        return None
    text = value.hex()
    return "-".join((text[:8], text[8:12], text[12:16], text[16:20], text[20:]))

"""Forged images, each built so that one failed check would be enough to let it in."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace

from hbs_sign.schemes import PublicKey
from hbs_sign.schemes.verifier import Result
from tools.rigs.signing import image_entries, sign, tlv_area

GENUINE = hashlib.sha256(b"the vendor's firmware").digest()
FORGED = hashlib.sha256(b"the attacker's firmware").digest()
TUNING = 16


@dataclass(frozen=True)
class Image:
    """What the image check is given."""

    digest: bytes
    tlvs: bytes


@dataclass(frozen=True)
class Scenario:
    keys: list[PublicKey]
    genuine: Image
    forgeries: dict[str, Image]


def scenario(type_name: str) -> Scenario:
    vendor, stolen = sign(type_name, GENUINE, bits=TUNING)
    attacker, own = sign(type_name, FORGED, bits=TUNING, owner="attacker")
    genuine = Image(GENUINE, tlv_area(image_entries(GENUINE, vendor, stolen)))
    keys = [vendor]

    def forged(data: bytes, key: PublicKey = vendor, like=own) -> Image:
        return Image(FORGED, tlv_area(image_entries(FORGED, key, replace(like, data=data))))

    def ending_in(pattern: bytes) -> bytes:
        """The stolen signature, with the top of its path overwritten."""
        size = 4 * vendor.type.n
        return stolen.data[:-size] + (pattern * size)[:size]

    forgeries = {
        "replayed signature": forged(stolen.data, like=stolen),
        "replayed TLV area": Image(FORGED, genuine.tlvs),
        "untrusted key": forged(own.data, attacker),
        "untrusted key, trusted hash": forged(own.data),
        "no signature": Image(FORGED, tlv_area(image_entries(FORGED, vendor, own)[:-1])),
        "empty signature": forged(b""),
        "root in the path": forged(ending_in(vendor.root)),
    }
    for order in ("little", "big"):
        ok = Result.OK.to_bytes(4, order)
        forgeries[f"{order}-endian HBS_OK in the path"] = forged(ending_in(ok))
        forgeries[f"{order}-endian HBS_OK as the signature"] = forged(ok * (len(own.data) // 4))
        forgeries[f"{order}-endian HBS_OK as the TLV area"] = Image(FORGED, ok * 64)

    # Only LMS keeps the root out of the message hash, so that a root can be nearly right.
    if vendor.type.family in ("lms", "hss"):
        for name, offset in (("first", -vendor.type.n), ("last", -4)):
            raw = bytearray(attacker.raw)
            for index in range(offset, offset + 4):
                raw[index] ^= 0xFF
            keys.append(PublicKey(vendor.type, bytes(raw)))
            forgeries[f"root wrong in its {name} word only"] = forged(own.data, keys[-1])
    if vendor.type.family == "hss" and vendor.type.depth > 1:
        top = vendor.type.levels[0]
        top_end = 16 + vendor.type.n * (1 + top.ots.chains + top.height)
        forgeries["own lower tree"] = forged(stolen.data[:top_end] + own.data[top_end:])
    return Scenario(keys, genuine, forgeries)

"""Forged images and jumps, each built so that one failed check would be enough to let it in."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from itertools import count

from hbs_sign.schemes import PublicKey, Signature, slh_dsa
from hbs_sign.schemes.verifier import Result
from tools.glitch.calls import Boot, Image, Jump, Scenario, permit_for
from tools.glitch.lists import lists
from tools.rigs import boot
from tools.rigs.boot import Slot
from tools.rigs.signing import image_entries, sign, tlv_area

GENUINE = hashlib.sha256(b"the vendor's firmware").digest()
FORGED = hashlib.sha256(b"the attacker's firmware").digest()
TUNING = 16


def _entering_from(side: int, key: PublicKey, data: bytes) -> bytes:
    """An SLH-DSA signature with a randomiser that leads FORGED to this child of the root."""
    assert isinstance(key.type, slh_dsa.SlhDsaType)
    for number in count():
        randomizer = number.to_bytes(key.type.n, "big")
        state = slh_dsa.start_digest(key, randomizer, slh_dsa.PURE + FORGED)
        _, leaf = slh_dsa.split_digest(key.type, slh_dsa.finish_digest(key, randomizer, state))
        if leaf >> key.type.height - 1 == side:
            break
    return randomizer + data[key.type.n :]


def images(type_name: str) -> Scenario:
    vendor, stolen = sign(type_name, GENUINE, bits=TUNING)
    attacker, own = sign(type_name, FORGED, bits=TUNING, owner="attacker")
    genuine = Image(GENUINE, tlv_area(image_entries(GENUINE, vendor, stolen)))
    keys = [vendor]

    def forged(data: bytes, key: PublicKey = vendor, like: Signature = own) -> Image:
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
    if vendor.type.family == "slh-dsa":
        for side, name in enumerate(("root as the right child", "root as the left child")):
            forgeries[name] = forged(_entering_from(side, vendor, ending_in(vendor.root)))
    if vendor.type.family == "hss" and vendor.type.depth > 1:
        top = vendor.type.levels[0]
        top_end = 16 + vendor.type.n * (1 + top.ots.chains + top.height)
        forgeries["own lower tree"] = forged(stolen.data[:top_end] + own.data[top_end:])
    return Scenario(keys, genuine, forgeries)


def boots(type_name: str) -> Scenario:
    """But for the last, these are genuinely signed, so that only the boot check is in the way."""
    key, image = boot.signed_candidate(type_name, Slot.IN_PLACE, boot.header(), bits=TUNING)
    _, unbound = boot.signed_candidate(type_name, Slot.IN_PLACE, boot.header(0, 0), bits=TUNING)
    loaded = replace(image, slot_kind=Slot.RAM)
    elsewhere = image.at(2 * boot.OFFSET)
    candidates = {
        "refused by the loader": replace(image, loader_result=boot.FAILURE),
        "refused where 0 is success": replace(image, loader_result=0xFFFFFFFF, loader_success=0),
        "wrong slot": elsewhere,
        "unbound at offset 0": unbound.at(0),
        "unknown kind of slot": replace(image, slot_kind=0),
        "staging slot": replace(elsewhere, slot_kind=Slot.STAGING),
    }
    for field, offset in (("load address", 4), ("flags", 16), ("last byte", 31)):
        header = boot.flipped(image.location.header, 8 * offset + 2)
        candidates[f"changed {field}"] = loaded.seen_with(header)
    tlvs = image.tlvs.replace(image.digest, FORGED)
    candidates["replayed signature"] = replace(image, digest=FORGED, tlvs=tlvs)
    return Scenario([key], Boot(image), {name: Boot(one) for name, one in candidates.items()})


def jumps(type_name: str) -> Scenario:
    key, image = boot.signed_candidate(type_name, Slot.PRIMARY, boot.header(), bits=TUNING)
    place = image.location
    permit = permit_for(place)
    forgeries = {
        "no permit": Jump(boot.NO_PERMIT, place),
        "no permit, to zeros": Jump(boot.NO_PERMIT, boot.Location(bytes(32), 0, 0)),
        "refused image": Jump(permit_for(place, Result.LOADER), place),
        "other slot": Jump(permit, replace(place, offset=2 * boot.OFFSET)),
        "other device": Jump(permit, replace(place, device=0)),
        "first byte changed": Jump(permit, replace(place, header=boot.flipped(place.header, 0))),
        "last byte changed": Jump(permit, replace(place, header=boot.flipped(place.header, 255))),
    }
    return Scenario([key], Jump(permit, place), forgeries)


SCENARIOS = {"image": images, "boot": boots, "jump": jumps, "trust": lists}

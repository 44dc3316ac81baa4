"""The fuzz targets, and their first inputs: signatures that sign-tool makes on the spot."""

from __future__ import annotations

import hashlib
import struct
from dataclasses import dataclass

from hbs_sign.schemes import PublicKey, Signature
from tools.fuzz import trust_seeds
from tools.rigs import boot
from tools.rigs.signing import TLV_KEY_HASH, image_entries, sign, tlv_area

MESSAGE = bytes(range(45))

# Every hash function, n and w of each scheme, in the smallest trees that have them.
KEY_TYPES = {
    "lms": [
        *("lms-sha256-h5-w4", "lms-sha256-h5-w1", "lms-sha256-192-h10-w2"),
        *("lms-sha256-192-h5-w8", "lms-shake256-h5-w1", "lms-shake256-192-h5-w2"),
    ],
    "hss": [
        *("hss-sha256-h5-w2", "hss-sha256-h5-w4+h5-w2", "hss-shake256-192-h5-w1+h5-w2"),
        "hss-sha256-192-" + "+".join(["h5-w2"] * 8),
    ],
    "xmss": ["xmss-sha2-10-256", "xmss-sha2-10-192"],
    "xmssmt": [
        *("xmssmt-sha2-20-4-256", "xmssmt-sha2-40-8-192", "xmssmt-sha2-20-4-512"),
        *("xmssmt-shake-20-4-256", "xmssmt-shake256-20-4-192"),
    ],
    "slh-dsa": [
        *("slh-dsa-sha2-128s", "slh-dsa-sha2-128f", "slh-dsa-sha2-192f"),
        *("slh-dsa-sha2-256f", "slh-dsa-shake-128f"),
        *("slh-dsa-sha2-128-24", "slh-dsa-sha2-192-24"),
    ],
}
ONE_OF_EACH = [types[0] for types in KEY_TYPES.values()]

# The source file of each target.
TARGETS = {"image": "image", "boot": "boot", **dict.fromkeys(KEY_TYPES, "signature"), "key": "key"}
TARGETS |= {name: name for name in trust_seeds.SEEDS}


@dataclass(frozen=True)
class Genuine:
    """A key and the only signature that it makes. `content` is as the target's oracle wants it."""

    key: PublicKey
    content: bytes
    signature: Signature

    @property
    def counter(self) -> bytes:
        return self.signature.counter or b""

    def encode(self) -> bytes:
        """The record that harness.c reads."""
        key = self.key
        fields = [key.raw, key.parameters or b"", key.hash]
        fields += [self.content, self.counter, self.signature.data]
        body = b"".join(struct.pack("<I", len(field)) + field for field in fields)
        return struct.pack("<H", key.scheme) + body


def _signed(name: str, message: bytes, bits: int) -> Genuine:
    key, signature = sign(name, message, bits=bits)
    return Genuine(key, message, signature)


def _signature_seed(number: int, name: str) -> tuple[Genuine, list[bytes]]:
    genuine = _signed(name, MESSAGE, bits=0 if number % 2 else 6)
    header = bytes([number, 0, 0, len(MESSAGE), bool(genuine.counter)])
    valid = header + MESSAGE + genuine.counter + genuine.signature.data
    # A random mutation rarely falls on the very end of a long input.
    return genuine, [valid, valid[:-1], valid + b"\0"]


def _key_seed(number: int, name: str) -> tuple[Genuine, list[bytes]]:
    genuine = _signed(name, MESSAGE, bits=0)
    key, parameters = genuine.key, genuine.key.parameters or b""
    header = struct.pack("<HBB14s", key.scheme, number, bool(parameters), parameters)
    return genuine, [header + key.raw]


def _image_seed(number: int, name: str) -> tuple[Genuine, list[bytes]]:
    """A plain image, a hybrid encrypted one, and one that carries a whole classical key."""
    body = bytes(100 * number + 7)
    protected = tlv_area([(0x50, bytes(4))], magic=0x6908) if number % 2 else b""
    header = struct.pack("<IIHHI16x", 0x96F3B83D, 0, 32, len(protected), len(body))
    hashed = header + body + protected
    digest = hashlib.sha256(hashed).digest()
    key, signature = sign(name, digest, bits=0 if number % 2 else 6)
    first, *ours = image_entries(digest, key, signature)
    areas = [
        [first, *ours],
        [first, (TLV_KEY_HASH, bytes(32)), (0x22, bytes(71)), *ours, (0x32, bytes(113))],
        [first, (0x02, bytes(44)), (0x24, bytes(64)), *ours],
    ]
    images = [b"\0" + hashed + tlv_area(entries) for entries in areas]
    return Genuine(key, hashed + digest, signature), images


def _boot_seed(name: str) -> tuple[Genuine, list[bytes]]:
    """For each kind of slot: a check, a jump, a check that the loader refused, and another jump."""
    header = boot.header(flags=boot.ROM_FIXED | boot.ENCRYPTED_AES128)
    key, image = boot.signed_candidate(name, boot.Slot.PRIMARY, header)
    location = header + struct.pack("<II", boot.DEVICE, boot.OFFSET)
    jump = b"\1" + location

    def check(slot: boot.Slot, result: int) -> bytes:
        facts = struct.pack("<III", slot, result, boot.SUCCESS)
        return b"\0" + location + facts + header + bytes(4)

    series = [check(slot, boot.SUCCESS) + jump + check(slot, 0) + jump for slot in boot.Slot]
    # Mutation seldom clears the one flag that binds an image to its slot.
    series.append(check(boot.Slot.IN_PLACE, boot.SUCCESS).replace(header, boot.header(flags=0)))
    return Genuine(key, image.digest + image.tlvs, sign(name, image.digest)[1]), series


def seeds(target: str) -> list[tuple[Genuine, list[bytes]]]:
    """Each key of the target, with the inputs that are valid under it, or nearly."""
    if target == "image":
        names = ["lms-sha256-192-h5-w2", "lms-sha256-h5-w2", *ONE_OF_EACH]
        return [_image_seed(number, name) for number, name in enumerate(names)]
    if target in trust_seeds.SEEDS:
        contents, inputs = trust_seeds.SEEDS[target]()
        key, signature = sign(trust_seeds.KEY_TYPE, MESSAGE)
        first, *others = (Genuine(key, content, signature) for content in contents)
        return [(first, inputs), *((genuine, []) for genuine in others)]
    if target == "boot":
        return [_boot_seed("lms-sha256-192-h5-w1")]
    if target == "key":
        names = [*ONE_OF_EACH, KEY_TYPES["hss"][1]]
        return [_key_seed(number, name) for number, name in enumerate(names)]
    return [_signature_seed(number, name) for number, name in enumerate(KEY_TYPES[target])]

"""For each target that deals with trust lists: what is genuine, and the first inputs."""

from __future__ import annotations

import struct
from collections.abc import Callable

from tools.rigs import trust
from tools.rigs.signing import LEAF
from tools.rigs.trust import BOOTLOADER, IMAGES, TRUST, Holder, carrying, role, trust_list

KEY_TYPE = "lms-sha256-192-h5-w1"
OWNER, HEIR, PRODUCT, THIEF = (
    Holder(name, KEY_TYPE) for name in ("owner", "heir", "vendor", "thief")
)

#: The contents of genuine[] in the harness, and the inputs.
Seeds = tuple[list[bytes], list[bytes]]


def _lists() -> list[bytes]:
    return [
        trust_list(1, OWNER.may(TRUST | BOOTLOADER, (7, 7)), PRODUCT.may(IMAGES, (3, 5))),
        trust_list(2, HEIR.may(TRUST), PRODUCT.may(IMAGES)),
        trust_list(3, HEIR.may(TRUST | IMAGES)),
    ]


def _images() -> Seeds:
    first, second, third = _lists()
    chain = OWNER.sign_list(second), HEIR.sign_list(third)
    welcoming = (OWNER.may(TRUST), THIEF.may(IMAGES))
    allowed = [
        (1, PRODUCT.sign_image()),
        (1, PRODUCT.sign_image((0x50, bytes(4)), role(1, b""), carrying(chain[0]))),
        (1, HEIR.sign_image(carrying(*chain))),
        (BOOTLOADER, OWNER.sign_image(role(BOOTLOADER))),
    ]
    bad_lists = [
        PRODUCT.sign_list(trust_list(2, *welcoming)),
        OWNER.sign_list(trust_list(2, *welcoming), leaf=7),
        OWNER.sign_list(trust_list(1, *welcoming)),
        OWNER.sign_list(trust_list(2, *welcoming, product=b"other")),
        OWNER.sign_list(trust_list(2, THIEF.may(IMAGES))),
    ]
    refused = [
        PRODUCT.sign_image(leaf=4, body=b"revoked"),
        OWNER.sign_image(body=b"no right"),
        PRODUCT.sign_image(role(2)),
    ]
    refused += [THIEF.sign_image(carrying(signed)) for signed in bad_lists]
    tagged = [*allowed, *((TRUST, body) for body in (first, second, third))]
    contents = [struct.pack("<I", right) + content for right, content in tagged]
    images = [image for _, image in allowed] + refused
    inputs = [bytes([flags, 0, 0, 0, 0, 0, 0]) + image for image in images for flags in range(3)]
    return [trust.partition(trust.record(first)), *contents], inputs


def _list() -> Seeds:
    image = PRODUCT.sign_image()
    content = struct.pack("<Q", LEAF) + trust.digest_of(image) + image[trust.hashed_size(image) :]
    near = PRODUCT.may(IMAGES, (0, LEAF - 1), (LEAF + 1, 2**64 - 1))
    # Its last entry starts within the buffer, and would end beyond it.
    longest = trust_list(1, *[OWNER.may(0)] * 25, OWNER.may(TRUST, *[(0, 0)] * 7))
    longest = longest[:52] + struct.pack("<I", trust.LONGEST_LIST) + longest[56:]
    revoked = trust_list(1, PRODUCT.may(IMAGES, (LEAF, LEAF)))
    return [content], [*_lists(), trust_list(1, near), revoked, longest]


def _store() -> Seeds:
    old, new = (trust.record(body, number) for number, body in enumerate(_lists()[:2]))
    banks = [(old, b""), (old, new), (new, old), (old, b"\xff" * 32 + new[32:]), (b"", new)]
    return _lists(), [struct.pack("<BQ", 8, 5) + trust.partition(*pair) for pair in banks]


SEEDS: dict[str, Callable[[], Seeds]] = {"trust": _images, "list": _list, "store": _store}

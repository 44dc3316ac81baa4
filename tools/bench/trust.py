"""What a trust list that has not changed adds to a boot, in instructions and in flash."""

from __future__ import annotations

import hashlib

from hbs_sign.schemes.verifier import Result
from tools.bench import costs
from tools.m4 import trust as firmware
from tools.m4.build import PROFILES, build
from tools.m4.machine import ARGUMENTS, Machine
from tools.m4.meter import Measurement, measure
from tools.rigs import trust
from tools.rigs.trust import IMAGES, TRUST, Holder

#: A small image and a tuned signature make the cheapest boot, on which the list weighs most.
IMAGE_SIZE = 32 * costs.KIB
KEY_TYPE, TUNING = "lms-sha256-h10-w4", 24
MOST_PERCENT, MOST_FLASH = 2, 4 * costs.KIB

COMMON = ("hbs_boot_may_jump", "hbs_result_text", "hbs_read_memory")
WITHOUT = ("hbs_boot_check", "hbs_keys", *COMMON)
WITH = (
    *("hbs_trust_boot_check", "hbs_trust_settle"),
    *("hbs_store_open", "hbs_store_serial", "hbs_store_floor", "hbs_store_raise", *COMMON),
)


def _accepted(measurement: Measurement) -> Measurement:
    if measurement.result != Result.OK:
        raise AssertionError("a valid image was refused")
    return measurement


def unchanged_list(profile: str, tuning: int = TUNING) -> dict[str, object]:
    """The same image under three built-in keys, and under a stored list of them that it carries."""
    owner, spare, product = (Holder(name, KEY_TYPE) for name in ("owner", "spare", "vendor"))
    keys = [owner.key, spare.key, product.key]
    revoked = [(leaf, leaf) for leaf in range(4)]
    in_force = trust.trust_list(
        2, owner.may(TRUST), spare.may(IMAGES), product.may(IMAGES, *revoked)
    )
    body = hashlib.shake_128().digest(IMAGE_SIZE)
    image = product.sign_image(trust.carrying(owner.sign_list(in_force)), body=body, bits=tuning)

    plain = build(WITHOUT, keys, profile)
    symbols = Machine(plain).symbols
    candidate = firmware.candidate(symbols, image, ARGUMENTS.start + 48)
    facts = candidate + trust.digest_of(image) + image
    arguments = (symbols["hbs_keys"], len(keys), facts, firmware.DEVICE.start)
    before = _accepted(measure(plain, "hbs_boot_check", *arguments))

    entries = ("trust_boot", "hbs_read_memory")
    listed = build(entries, keys, profile, flags=[firmware.FLAG], sources=[firmware.SOURCE])
    facts = firmware.boot_facts(Machine(listed).symbols, in_force, 1, image)
    after = _accepted(measure(listed, "trust_boot", firmware.DEVICE.start, facts))

    boot = before.instructions + costs.hash_image(trust.hashed_size(image)).instructions
    added = after.instructions - before.instructions
    flash = Machine(build(WITH, keys, profile, flags=[firmware.FLAG])).flash_size - before.flash
    return {
        "profile": profile,
        "boot_instructions": boot,
        "added": added,
        "percent": round(100 * added / boot, 2),
        "added_flash": flash,
        "added_stack": after.stack - before.stack,
        "within_limit": 100 * added <= MOST_PERCENT * boot and flash <= MOST_FLASH,
    }


def trust_list() -> list[dict[str, object]]:
    return [unchanged_list(profile) for profile in PROFILES]

"""Images that only a trust list keeps out, and lists that only one check keeps out."""

from __future__ import annotations

from dataclasses import dataclass, replace

from hbs_sign.schemes.verifier import Result
from tools.glitch.calls import Call, Scenario
from tools.m4 import trust as firmware
from tools.m4.machine import Machine
from tools.rigs.signing import LEAF
from tools.rigs.trust import BOOTLOADER, IMAGES, TRUST, Holder, carrying, role, trust_list

TUNING = 12
#: Where the list starts in what `program` is given, which is a record without its seal.
LIST_IN_PROGRAMMED = 128


@dataclass(frozen=True)
class Check:
    """Open the store, and check an image."""

    in_force: bytes
    image: bytes
    role: int = 1
    entry: str = "trust_check"

    def prepare(self, machine: Machine) -> None:
        facts = firmware.boot_facts(machine.symbols, self.in_force, self.role, self.image)
        machine.prepare(firmware.DEVICE.start, facts)

    def accepted(self, machine: Machine) -> bool:
        return machine.result == Result.OK


@dataclass(frozen=True)
class Settle(Check):
    """Open the store, and let it take the list that an installed image carries."""

    entry: str = "trust_settle"

    def accepted(self, machine: Machine) -> bool:
        """If any list is programmed but the one that is in force."""
        size = len(self.in_force)
        written = bytes(machine.cpu.mem_read(firmware.PROGRAMMED + LIST_IN_PROGRAMMED, size))
        return written[:16] == self.in_force[:16] and written != self.in_force


def lists(type_name: str) -> Scenario:
    owner, product, radio, thief = (
        Holder(name, type_name) for name in ("owner", "product", "radio", "thief")
    )
    # Leaves 1 to 3 do not matter. With them, the range that does is neither first nor alone.
    keys = (
        owner.may(TRUST | BOOTLOADER | IMAGES, (7, 7)),
        product.may(IMAGES, (1, 3), (LEAF, LEAF)),
        radio.may(2),
    )
    in_force = trust_list(5, *keys)
    welcoming = (owner.may(TRUST), thief.may(IMAGES))
    successor = owner.sign_list(trust_list(6, *keys))
    next_list = trust_list(6, *welcoming)

    def check(image: bytes, slot: int = 1) -> Check:
        return Check(in_force, image, slot)

    def bringing(signed_list: bytes) -> Check:
        return check(thief.sign_image(carrying(signed_list), bits=TUNING))

    refused_lists = {
        "forged list": bringing(next_list + successor[len(in_force) :]),
        "list by an image key": bringing(product.sign_list(next_list, leaf=4)),
        "list by a revoked leaf": bringing(owner.sign_list(next_list, leaf=7)),
        "list by an unlisted key": bringing(thief.sign_list(next_list)),
        "older list": bringing(owner.sign_list(trust_list(5, *welcoming))),
        "foreign list": bringing(owner.sign_list(trust_list(6, *welcoming, product=b"sensos"))),
    }
    revoked = check(product.sign_image(bits=TUNING))
    bootloader = owner.sign_image(role(BOOTLOADER), bits=TUNING)
    forgeries: dict[str, Call] = {
        "revoked leaf": revoked,
        "revoked leaf, whole image": replace(revoked, entry="trust_verify"),
        "revoked key": check(thief.sign_image(bits=TUNING)),
        "another image's key": check(radio.sign_image(bits=TUNING)),
        "bootloader as application": check(bootloader),
        "application as bootloader": Check(
            in_force, owner.sign_image(bits=TUNING), BOOTLOADER, "trust_verify"
        ),
        **refused_lists,
        **{f"{name}, stored": Settle(in_force, one.image) for name, one in refused_lists.items()},
    }
    return Scenario(
        [owner.key],
        check(product.sign_image(carrying(successor), leaf=4, bits=TUNING)),
        forgeries,
        entries=(
            "trust_check",
            "trust_verify",
            "trust_settle",
            "hbs_read_memory",
            *firmware.WRITERS,
        ),
        flags=(firmware.FLAG,),
        sources=(firmware.SOURCE,),
        state=firmware.DEVICE,
    )

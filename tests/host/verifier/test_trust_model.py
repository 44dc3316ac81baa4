"""Random lives of a device with three images, against a model that knows no bytes."""

import random
from collections import Counter
from dataclasses import dataclass, replace

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.trust_device import TEARS, Device, Flash, Slot, factory
from tools.rigs import trust
from tools.rigs.library import Patch
from tools.rigs.trust import BOOTLOADER, IMAGES, TRUST, Holder

HOLDERS = [Holder(name) for name in "abc"]
SLOTS = (1, 2, BOOTLOADER)
ALL = IMAGES | BOOTLOADER | TRUST
LEAVES = range(4)


@dataclass(frozen=True)
class List:
    serial: int
    keys: dict  # by holder: the rights, and the revoked leaves
    signer: Holder = HOLDERS[0]
    leaf: int = 0
    product: bytes = trust.PRODUCT

    def allows(self, holder, leaf, right):
        rights, revoked = self.keys.get(holder, (0, ()))
        return bool(rights & right) and leaf not in revoked

    def after(self, lists):
        newest = self
        for one in lists:
            if (
                one.product == newest.product
                and one.serial > newest.serial
                and newest.allows(one.signer, one.leaf, TRUST)
                and any(rights & TRUST for rights, _ in one.keys.values())
            ):
                newest = one
        return newest

    def accepts(self, image, slot):
        fits = image.role == slot or (image.role is None and slot != BOOTLOADER)
        return fits and self.after(image.lists).allows(image.signer, image.leaf, slot)

    def settled(self, installed, on_trial):
        """Each list that is in force during a boot's settling, starting with this one."""
        stored = [self]
        for image in [] if on_trial else installed.values():
            newer = stored[-1].after(image.lists)
            if all(newer.accepts(each, slot) for slot, each in installed.items()):
                stored.append(newer)
        return stored

    def body(self):
        entries = (
            holder.may(rights, *[(revoked[0], revoked[-1])] if revoked else ())
            for holder, (rights, revoked) in self.keys.items()
        )
        return trust.trust_list(self.serial, *entries, product=self.product)


@dataclass(frozen=True)
class Image:
    signer: Holder
    leaf: int
    role: int | None
    lists: tuple = ()

    def encode(self):
        signed = [one.signer.sign_list(one.body(), one.leaf) for one in self.lists]
        entries = [trust.role(self.role)] if self.role else []
        entries += [trust.carrying(*signed)] if signed else []
        return self.signer.sign_image(*entries, leaf=self.leaf)


def any_list(rng, serial):
    keys = {}
    for holder in rng.sample(HOLDERS, rng.choice((1, 2, 3, 3, 3))):
        first = rng.choice(LEAVES)
        revoked = range(first, first + rng.choice((0, 0, 1, 2)))
        keys[holder] = rng.choice((ALL, ALL, ALL, ALL, IMAGES, 2, TRUST | BOOTLOADER)), revoked
    one = List(max(1, serial + rng.randint(-1, 3)), keys, rng.choice(HOLDERS), rng.choice(LEAVES))
    return replace(one, product=b"other") if rng.random() < 0.1 else one


def live(library, seed, seen):
    rng = random.Random(seed)
    in_force = List(1, dict.fromkeys(HOLDERS, (ALL, ())))
    content = factory(in_force.body())
    installed = {slot: Image(HOLDERS[0], 0, slot) for slot in SLOTS}
    fallback, made = {}, []
    for _ in range(25):
        # A reset, at which the power may fail.
        flash = Flash(content, cut=rng.randrange(250), tear=rng.choice(list(TEARS.values())))
        slots = [Slot(one.encode(), at, at not in fallback) for at, one in installed.items()]
        Device(library, flash).settle(*slots)
        content = bytes(flash.bytes)
        device = Device(library, Flash(content))
        stored = {one.serial: one for one in in_force.settled(installed, bool(fallback))}
        assert device.serial in (stored if flash.dead else [max(stored)]), "the wrong list"
        seen.update(cut=flash.dead, stored=device.serial > in_force.serial)
        in_force = stored[device.serial]
        seen.update(
            waiting=any(in_force.after(i.lists) is not in_force for i in installed.values())
        )
        for slot, image in [*installed.items(), *fallback.items()]:
            assert device.judge(image.encode(), slot) == Result.OK, "the device is dead"

        # A trial ends either way, or an update arrives.
        slot = rng.choice(SLOTS)
        if fallback and rng.random() < 0.7:
            slot, previous = fallback.popitem()
            if rng.random() < 0.4:
                installed[slot] = previous
                seen.update(reverted=1)
            continue
        made.append(any_list(rng, in_force.serial))
        lists = tuple(one for one in made[-4:] if rng.random() < 0.6)
        role = rng.choice((slot, slot, slot, None, rng.choice(SLOTS)))
        image = Image(rng.choice(HOLDERS), rng.choice(LEAVES), role, lists)
        accepted = device.judge(image.encode(), slot) == Result.OK
        assert accepted == in_force.accepts(image, slot), "the wrong verdict"
        seen.update(accepted=accepted, refused=not accepted)
        if accepted:
            if rng.random() < 0.4:
                fallback.setdefault(slot, installed[slot])
            installed[slot] = image


def lives(library):
    seen = Counter()
    for seed in range(20):
        live(library, seed, seen)
    return seen


def test_the_library_decides_as_the_model_does(library):
    seen = lives(library)
    for event in ("accepted", "refused", "stored", "waiting", "reverted", "cut"):
        assert seen[event] >= 5, seen


PLANTED = {
    "the same serial": ("succession.c", "(trust->next) <= hbs", "(trust->next) < hbs"),
    "a range without its end": ("list.c", "leaf <= hbs_load_le64", "leaf < hbs_load_le64"),
    "storing on trial": ("settle.c", "installed[i].confirmed != HBS_CONFIRMED", "false"),
    "one image unjudged": ("settle.c", "i < count && result", "i + 1 < count && result"),
}


@pytest.mark.parametrize("bug", PLANTED)
def test_the_model_finds_a_planted_bug(trust_builds, tmp_path, bug):
    with pytest.raises(AssertionError, match="the wrong"):
        lives(trust_builds.with_bug(tmp_path, Patch(*PLANTED[bug])))

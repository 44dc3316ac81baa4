"""The store, with the power cut at every step of every change, and with flash that fails."""

import itertools

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.trust_device import TEARS, Device, Flash, Slot, factory
from tools.rigs.library import Patch
from tools.rigs.trust import (
    FLOORS,
    IMAGES,
    LONGEST_LIST,
    TRUST,
    Holder,
    carrying,
    partition,
    record,
    trust_list,
)

OWNER, LEAKED, NEW = Holder("owner"), Holder("leaked"), Holder("new")
NOTHING_PASSES = 2**64 - 1
ERASE_OLD = "flash->erase(flash->context, store->bank, flash->bank_size) == 0"


def first_list():
    return trust_list(1, OWNER.may(TRUST), LEAKED.may(IMAGES))


def bringing(serial, *more):
    body = trust_list(serial, OWNER.may(TRUST), NEW.may(IMAGES, *more))
    return Slot(NEW.sign_image(carrying(OWNER.sign_list(body))))


def content_of(device):
    return device.serial, [device.floor(index) for index in range(FLOORS)]


def cuts_of(library, content, change, unit, tears):
    """What the flash holds after each possible power cut during `change`."""
    for name in tears:
        for cut in itertools.count():
            flash = Flash(content, unit, cut, TEARS[name])
            change(Device(library, flash))
            if not flash.dead:
                break
            yield bytes(flash.bytes)


def survive_every_cut(library, content, change, unit=8, tears=TEARS, depth=1):
    """Returns the number of cuts. With a `depth` of 2, each recovery is cut everywhere too."""
    old = content_of(Device(library, Flash(content)))
    finished = Device(library, Flash(content, unit))
    assert change(finished) == Result.OK
    new, count = content_of(finished), 0
    for left in cuts_of(library, content, change, unit, tears):
        count += 1
        device = Device(library, Flash(left, unit))
        assert content_of(device) in (old, new), "neither the old content nor the new"
        assert change(device) == device.settle() == Result.OK
        assert content_of(Device(library, device.flash)) == new
        assert device.flash.bytes.count(b"HBSr") == 1, "the old record stays"
        if depth > 1:
            count += survive_every_cut(library, left, change, unit, tears, depth - 1)
    return count


@pytest.mark.parametrize(("unit", "bank"), [(8, 0), (16, 1)])
def test_a_cut_while_a_list_is_stored_leaves_the_old_list_or_the_new(library, unit, bank):
    banks = [record(first_list(), 7, range(FLOORS)), b"what a cut left"]
    content = partition(*(banks[::-1] if bank else banks), bank_size=16384)
    slot = bringing(2)
    assert survive_every_cut(library, content, lambda device: device.settle(slot), unit) > 200


def test_a_cut_while_a_floor_rises_leaves_the_old_value_or_the_new(library):
    def rise(device):
        return device.raise_floor(8, 2**40 + 5)

    assert survive_every_cut(library, factory(first_list()), rise) > 300


def test_a_second_cut_during_the_recovery_does_no_harm(library):
    def rise(device):
        device.settle()
        return device.raise_floor(0, 9)

    count = survive_every_cut(library, factory(first_list()), rise, 32, ["some bits"], depth=2)
    assert count > 500


@pytest.mark.parametrize(
    ("patch", "symptom"),
    [
        (Patch("store.c", "begun && erase", f"begun && {ERASE_OLD} && erase"), "neither"),
        (Patch("store.c", "store->untidy = claims == 2;", ""), "old record stays"),
        (Patch("store.c", "begun && erase_other_bank(store)", "begun"), "erased first"),
    ],
    ids=["the old record erased first", "no tidying", "no erase"],
)
def test_the_cuts_find_a_planted_bug(trust_builds, tmp_path, patch, symptom):
    library = trust_builds.with_bug(tmp_path, patch)
    with pytest.raises(AssertionError, match=symptom):
        survive_every_cut(library, factory(first_list(), 2304), lambda it: it.raise_floor(0, 9))


@pytest.mark.parametrize("failing", [("begin", 1), ("erase", 1), ("program", 1), ("program", 2)])
def test_flash_that_fails_leaves_the_old_list_in_force(library, failing):
    device = Device(library, Flash(factory(first_list())))
    device.flash.refusing = {failing}
    assert device.settle(bringing(2)) == Result.WRITE
    assert (device.serial, device.judge(LEAKED.sign_image())) == (1, Result.OK)
    assert device.settle(bringing(2)) == Result.OK
    assert (device.serial, device.judge(LEAKED.sign_image())) == (2, Result.KEY)


def test_a_record_that_is_silently_misprogrammed_displaces_nothing(library):
    flash = Flash(factory(first_list()))
    step = flash._step
    flash._step = lambda at, new: step(at, bytes(len(new)) if at == 4096 + 256 else new)
    device = Device(library, flash)
    assert (device.settle(bringing(2)), device.serial) == (Result.WRITE, 1)


def test_an_old_record_that_could_not_be_erased_goes_at_the_next_boot(library):
    flash = Flash(factory(first_list()))
    flash.refusing = {("erase", 2), ("erase", 3)}
    assert Device(library, flash).settle(bringing(2)) == Result.OK
    device = Device(library, flash)
    assert (device.settle(), device.serial) == (Result.WRITE, 2)
    assert Device(library, flash).settle() == Result.OK
    assert flash.bytes.count(b"HBSr") == 1


def test_only_a_sealed_record_displaces_another_but_a_lone_one_needs_no_seal(library):
    unsealed = b"\xff" * 32 + record(trust_list(2, OWNER.may(TRUST)), 1)[32:]
    assert Device(library, Flash(partition(record(first_list()), unsealed))).serial == 1
    assert Device(library, Flash(partition(b"", unsealed))).serial == 2


def test_an_ordinary_boot_announces_no_write(library):
    flash = Flash(factory(first_list()))
    device = Device(library, flash)
    assert device.settle(bringing(2)) == device.raise_floor(0, 3) == Result.OK
    assert flash.calls == 2 * ["begin", "erase", "program", "program", "erase", "end"]
    flash.calls.clear()
    device = Device(library, flash)
    assert device.settle(bringing(2)) == Result.OK
    assert device.raise_floor(0, 3) == device.raise_floor(0, 2) == Result.OK
    assert (flash.calls, device.floor(0), device.floor(1)) == ([], 3, 0)


def test_floors_have_64_bits_and_outlive_a_new_list(library):
    device = Device(library, Flash(factory(first_list())))
    values = [2**63 + 2**31 + index for index in range(FLOORS)]
    for index, value in enumerate(values):
        assert device.raise_floor(index, value) == Result.OK
    assert device.settle(bringing(2)) == Result.OK
    assert content_of(Device(library, device.flash)) == (2, values)
    assert (device.floor(FLOORS), device.raise_floor(FLOORS, 1)) == (NOTHING_PASSES, Result.STORE)


def test_the_longest_list_is_stored_and_a_longer_one_is_not(library):
    fit = (LONGEST_LIST - len(first_list())) // 16
    device = Device(library, Flash(factory(first_list(), 2208 + 96)))
    assert device.settle(bringing(2, *[(0, 0)] * (fit + 1))) == Result.OK
    assert (device.serial, device.list_result) == (1, Result.LIST)
    assert device.settle(bringing(2, *[(0, 0)] * fit)) == Result.OK
    assert Device(library, device.flash).serial == 2


def test_a_device_without_a_valid_list_boots_nothing_and_writes_nothing(library):
    whole = record(first_list())
    damaged = [
        partition(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        for at in range(32, 160 + len(first_list()))
    ]
    too_small = partition(whole, bank_size=2176)
    for content in [partition(b""), bytes(8192), too_small, *damaged]:
        device = Device(library, Flash(content))
        assert device.opened == device.judge(LEAKED.sign_image()) == Result.STORE
        assert device.settle(bringing(2)) == device.raise_floor(0, 1) == Result.STORE
        assert (device.serial, device.floor(0), device.flash.calls) == (0, NOTHING_PASSES, [])

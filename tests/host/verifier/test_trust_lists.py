"""What a device decides under a trust list."""

import ctypes
import itertools
import struct
from collections import Counter

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.trust_device import Device, Flash, Slot, factory
from tools.rigs.library import Patch
from tools.rigs.trust import (
    BOOTLOADER,
    IMAGES,
    TLV_ROLE,
    TRUST,
    Holder,
    carrying,
    role,
    trust_list,
)

OWNER, HEIR, PRODUCT, RADIO, THIEF = map(Holder, ("owner", "heir", "product", "radio", "thief"))
LAST = 2**64 - 1


@pytest.fixture
def device_with(library):
    return lambda *entries: Device(library, Flash(factory(trust_list(5, *entries))))


@pytest.fixture
def device(device_with):
    return device_with(OWNER.may(TRUST | BOOTLOADER, (7, 7)), PRODUCT.may(IMAGES), RADIO.may(2))


@pytest.mark.parametrize(
    ("type_name", "first", "last"),
    [
        ("lms-sha256-192-h5-w2", 17, 17),
        ("hss-sha256-192-h5-w2", 3, 30),
        ("hss-sha256-192-h5-w2+h5-w2+h5-w2", 5 << 10, (6 << 10) - 1),
        ("hss-sha256-192-" + "+".join(["h5-w2"] * 8), 2**39 + 1, 2**39 + 2**33),
        ("xmss-sha2-10-192", 512, 513),
        ("xmssmt-sha2-40-8-192", 2**32 + 9, 2**33),
    ],
)
def test_exactly_the_listed_leaves_are_revoked(device_with, type_name, first, last):
    holder = Holder("product", type_name)
    device = device_with(OWNER.may(TRUST, (0, LAST)), holder.may(IMAGES, (0, 0), (first, last)))
    leaves = (first - 1, first, last, last + 1)
    results = [device.judge(holder.sign_image(leaf=leaf)) for leaf in leaves]
    assert results == [Result.OK, Result.REVOKED, Result.REVOKED, Result.OK]


def test_a_leaf_number_beyond_64_bits_counts_as_the_last(library):
    leaf = ctypes.c_uint64()
    for number, height, expected in [(1, 25, 1), (2, 25, 2**25 + 2), (0, 25, 2**50 + 2**26)]:
        library.hbs_extend_leaf(ctypes.byref(leaf), number, height)
        assert leaf.value == expected
    library.hbs_extend_leaf(ctypes.byref(leaf), 0, 15)
    assert leaf.value == LAST


def test_rights_and_roles(device_with):
    holders = {
        Holder(str(rights)): rights for rights in (1, 2, IMAGES, BOOTLOADER, TRUST, 2**32 - 1)
    }
    device = device_with(*(holder.may(rights) for holder, rights in holders.items()))
    slots = (1, 2, 128, BOOTLOADER)
    claims = [None, *itertools.product(slots, (b"sensor", b"", b"sensors"))]
    for (holder, rights), slot, claim in itertools.product(holders.items(), slots, claims):
        fitting = [(slot, b"sensor")] + [None, (slot, b"")] * (slot != BOOTLOADER)
        expected = Result.OK if claim in fitting else Result.ROLE
        image = holder.sign_image(*[role(*claim)] if claim else [])
        assert device.judge(image, slot) == (expected if rights & slot else Result.RIGHTS)
    assert device.judge(Holder(str(2**32 - 1)).sign_image(), 0) == Result.RIGHTS


def test_a_role_must_be_a_whole_entry_of_its_own(device):
    kind, value = role(BOOTLOADER)
    inside = (0x50, struct.pack("<HH", kind, len(value)) + value)
    for entry in (inside, (TLV_ROLE, value + b"\0"), (TLV_ROLE, value[:-1]), (TLV_ROLE, b"")):
        assert device.judge(OWNER.sign_image(entry), BOOTLOADER) in (Result.ROLE, Result.FORMAT)
    assert device.judge(OWNER.sign_image(inside, (kind, value)), BOOTLOADER) == Result.OK


def welcoming(serial, **options):
    return trust_list(serial, OWNER.may(TRUST), THIEF.may(IMAGES), **options)


def altered(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def with_owner(entry):
    return OWNER.sign_list(trust_list(6, THIEF.may(IMAGES), entry))


IGNORED = {
    "older": (lambda: OWNER.sign_list(welcoming(4)), Result.SERIAL),
    "as old": (lambda: OWNER.sign_list(welcoming(5)), Result.SERIAL),
    "foreign": (lambda: OWNER.sign_list(welcoming(6, product=b"sensor2")), Result.PRODUCT),
    "by an image key": (lambda: PRODUCT.sign_list(welcoming(6)), Result.RIGHTS),
    "by a revoked leaf": (lambda: OWNER.sign_list(welcoming(6), leaf=7), Result.REVOKED),
    "by its own key": (lambda: THIEF.sign_list(trust_list(6, THIEF.may(2**18 - 1))), Result.KEY),
    "unlabelled": (lambda: OWNER.sign_list(altered(welcoming(6), 15)), Result.LIST),
    "cut short": (lambda: OWNER.sign_list(welcoming(6))[:-1], Result.LIST),
    "with half a key": (lambda: with_owner(OWNER.may(TRUST)[:-1]), Result.LIST),
    "with a spare byte": (lambda: with_owner(OWNER.may(TRUST) + b"\0"), Result.LIST),
    "with no owner": (lambda: with_owner(OWNER.may(BOOTLOADER)), Result.LOCKOUT),
    "with an owner of another hash": (
        lambda: with_owner(Holder("heir", "lms-sha256-h5-w2").may(TRUST)),
        Result.LOCKOUT,
    ),
    "with an owner of another scheme": (
        lambda: with_owner(Holder("heir", "slh-dsa-sha2-128f").may(TRUST)),
        Result.LOCKOUT,
    ),
}


@pytest.mark.parametrize("kind", IGNORED)
def test_a_list_that_is_no_valid_successor_changes_nothing(device, kind):
    make, reason = IGNORED[kind]
    assert (device.judge(THIEF.sign_image(carrying(make()))), device.list_result) == (
        Result.KEY,
        reason,
    )
    honest = PRODUCT.sign_image(carrying(make()))
    assert device.judge(honest) == device.settle(Slot(honest)) == Result.OK
    assert (device.serial, device.flash.calls) == (5, [])


def test_no_byte_of_a_signed_list_can_be_changed(device):
    signed = OWNER.sign_list(welcoming(6))
    assert device.judge(THIEF.sign_image(carrying(signed))) == Result.OK
    for at in [*range(len(welcoming(6)) + 48), len(signed) - 1]:
        assert device.check(Slot(THIEF.sign_image(carrying(altered(signed, at))))) == Result.KEY


def test_a_list_may_name_an_unknown_scheme_beside_a_usable_owner(device):
    future = Holder("heir", "slh-dsa-sha2-128f")
    signed = OWNER.sign_list(trust_list(6, future.may(TRUST), HEIR.may(TRUST | IMAGES)))
    assert device.settle(Slot(HEIR.sign_image(carrying(signed)))) == Result.OK
    assert device.serial == 6


def test_a_device_follows_a_chain_from_wherever_it_stands(library):
    bodies = [
        trust_list(1, OWNER.may(TRUST), PRODUCT.may(IMAGES)),
        trust_list(2, HEIR.may(TRUST), PRODUCT.may(IMAGES)),
        trust_list(2**32 - 1, HEIR.may(TRUST), RADIO.may(IMAGES)),
    ]
    chain = OWNER.sign_list(bodies[1]), HEIR.sign_list(bodies[2])
    for start, body in enumerate(bodies):
        device = Device(library, Flash(factory(body)))
        assert (device.judge(RADIO.sign_image(carrying(chain[1]))) == Result.OK) == (start > 0)
        by_former_owner = THIEF.sign_image(carrying(*chain, OWNER.sign_list(welcoming(9))))
        assert device.judge(by_former_owner) == Result.KEY
        assert device.settle(Slot(RADIO.sign_image(carrying(*chain)))) == Result.OK
        assert device.serial == 2**32 - 1
        assert device.judge(PRODUCT.sign_image(carrying(chain[0]))) == Result.KEY


def test_a_list_waits_until_nothing_can_revert_and_everything_passes(device):
    signed = OWNER.sign_list(trust_list(6, OWNER.may(TRUST | BOOTLOADER, (8, 8)), HEIR.may(IMAGES)))
    update = HEIR.sign_image(carrying(signed))
    loader = Slot(OWNER.sign_image(role(BOOTLOADER)), BOOTLOADER)
    obstacles = [
        ([Slot(update, confirmed=False)], Result.TRIAL),
        ([Slot(update), Slot(HEIR.sign_image(carrying(signed)), 2, False)], Result.TRIAL),
        ([Slot(update, loader_accepts=False)], Result.LOADER),
        ([Slot(altered(update, 33))], Result.DIGEST),
        ([Slot(PRODUCT.sign_image(carrying(signed)))], Result.KEY),
        ([Slot(update), Slot(RADIO.sign_image(), 2)], Result.KEY),
        (
            [Slot(OWNER.sign_image(role(BOOTLOADER), leaf=8), BOOTLOADER), Slot(update)],
            Result.REVOKED,
        ),
    ]
    for slots, reason in obstacles:
        assert (device.settle(*slots), device.serial, device.flash.calls) == (reason, 5, [])
        assert device.judge(update) == device.judge(PRODUCT.sign_image()) == Result.OK
    assert (device.settle(loader, Slot(update)), device.serial) == (Result.OK, 6)
    assert device.judge(PRODUCT.sign_image()) == Result.KEY


def test_a_list_that_the_device_is_past_costs_no_verification(device):
    signed = OWNER.sign_list(welcoming(5))
    slot = Slot(PRODUCT.sign_image(carrying(signed)))
    assert device.settle(slot) == Result.OK
    assert slot.described == 0
    assert slot.bytes_read < len(welcoming(5)) + 100


def lying(other, lies):
    """Storage that answers with `other` when a byte is read for the nth time, for n in `lies`."""
    counts = Counter()

    def answer(start, data):
        places = range(start, start + len(data))
        counts.update(places)
        pairs = zip(places, data, strict=True)
        return bytes(other[at] if counts[at] in lies else byte for at, byte in pairs)

    return answer


def each_lie(image, other, slot_role=1):
    for count in range(5):
        for lies in itertools.combinations(range(1, 5), count):
            yield Slot(image, slot_role, answer=lying(other, lies))


def test_storage_cannot_show_one_leaf_or_list_and_have_another_verified(device_with):
    device = device_with(OWNER.may(TRUST, (7, 7)), PRODUCT.may(IMAGES, (7, 7)))
    revoked = PRODUCT.sign_image(leaf=7)
    pairs = [(revoked, altered(revoked, revoked.index(struct.pack(">II", 7, 6)) + 3))]

    by_revoked = THIEF.sign_image(carrying(OWNER.sign_list(welcoming(6), leaf=7)))
    pairs.append((by_revoked, altered(by_revoked, by_revoked.index(struct.pack(">II", 7, 6)) + 3)))

    genuine = trust_list(6, OWNER.may(TRUST), RADIO.may(IMAGES))
    forged = THIEF.sign_image(carrying(welcoming(6) + OWNER.sign_list(genuine)[len(genuine) :]))
    pairs.append((forged, forged.replace(welcoming(6), genuine)))
    for image, other in pairs:
        for check in (device.check, device.verify, device.settle):
            for slot in each_lie(image, other):
                assert check(slot) != Result.OK or check == device.settle
                assert device.serial == 5


def application_passes_for_a_bootloader(library):
    device = Device(library, Flash(factory(trust_list(5, OWNER.may(2**18 - 1)))))
    application = OWNER.sign_image(role(1))
    disguised = application.replace(role(1)[1], role(BOOTLOADER)[1])
    slots = each_lie(application, disguised, BOOTLOADER)
    return any(device.verify(slot) == Result.OK for slot in slots)


def test_the_role_comes_from_the_bytes_that_are_hashed(library, trust_builds, tmp_path):
    assert not application_passes_for_a_bootloader(library)
    read_apart = Patch("trust.c", "\tobject_to_role(check, trust, role, &area);\n", "")
    assert application_passes_for_a_bootloader(trust_builds.with_bug(tmp_path, read_apart))


@pytest.mark.parametrize("check", ["check", "verify"])
def test_any_read_that_fails_refuses_an_image_that_needs_its_list(device, check):
    image = THIEF.sign_image(role(1), carrying(OWNER.sign_list(welcoming(6))))
    for failing in itertools.count():
        reads = itertools.count()
        slot = Slot(
            image, answer=lambda _, data, n=reads, k=failing: None if next(n) == k else data
        )
        result = getattr(device, check)(slot)
        if next(reads) <= failing:
            break
        assert result in (Result.READ, Result.KEY)
    assert result == Result.OK
    assert failing > 200

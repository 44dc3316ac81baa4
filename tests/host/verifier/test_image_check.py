"""The grammar of the unprotected TLV area, the choice of key, and the image's header."""

import hashlib
import itertools
import struct

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.verify_cases import SCHEMES, RawKey
from tools.rigs.signing import image_entries, sign, signed_image, tlv_area

DIGEST = hashlib.sha256(b"firmware").digest()
LMS = "lms-sha256-192-h5-w2"
TYPES = [
    LMS,
    "hss-sha256-h5-w2+h5-w2",
    "xmss-sha2-10-256",
    "xmssmt-sha2-20-4-192",
    "slh-dsa-sha2-128f",
]

CLASSICAL_KEY, ECDSA, ENCRYPTION = (0x01, b"k" * 32), (0x22, b"s" * 71), (0x32, b"e" * 113)
LONGEST_SIGNATURE = {0x20: 256, 0x22: 72, 0x23: 384, 0x24: 64}
LONGEST_ENCRYPTION = {0x30: 256, 0x31: 40, 0x32: 129, 0x33: 96, 0x34: 128}


@pytest.fixture(scope="module")
def key():
    return sign(LMS, DIGEST, bits=4)[0]


@pytest.fixture(scope="module")
def plain():
    """The hash, our key hash, the counter and our signature."""
    return image_entries(DIGEST, *sign(LMS, DIGEST, bits=4))


@pytest.fixture(scope="module")
def full(plain):
    """Every entry that an area can hold."""
    return [plain[0], CLASSICAL_KEY, ECDSA, *plain[1:], ENCRYPTION]


@pytest.fixture
def check(sanitized, key):
    def run(area):
        data = area if isinstance(area, bytes) else tlv_area(area)
        return sanitized.check_image([key], DIGEST, data).result

    return run


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("bits", [0, 4])
def test_any_trusted_key_is_accepted_and_no_other(sanitized, name, bits):
    keys = [sign(other, DIGEST)[0] for other in TYPES]
    own, signature = sign(name, DIGEST, bits=bits)
    area = tlv_area(image_entries(DIGEST, own, signature))
    answer = sanitized.check_image(keys, DIGEST, area)
    assert (answer.result, answer.unread) == (Result.OK, 0)
    keys.remove(own)
    assert sanitized.check_image(keys, DIGEST, area).result == Result.KEY
    assert sanitized.check_image([], DIGEST, area).result == Result.KEY


def test_the_image_cannot_choose_the_scheme(check, plain):
    for scheme in set(SCHEMES.values()) - {plain[-1][0]}:
        assert check([*plain[:-1], (scheme, plain[-1][1])]) == Result.KEY


def test_the_same_bytes_under_another_scheme_are_another_key(sanitized):
    own, signature = sign("xmss-sha2-10-256", DIGEST)
    area = tlv_area(image_entries(DIGEST, own, signature))
    twin = RawKey(SCHEMES["xmssmt"], own.raw)
    assert sanitized.check_image([twin, own], DIGEST, area).result == Result.OK
    assert sanitized.check_image([twin], DIGEST, area).result == Result.KEY


def test_another_signer_cannot_borrow_the_key_hash(check, key):
    assert check(image_entries(DIGEST, key, sign(LMS, DIGEST, owner="x")[1])) == Result.SIGNATURE


def test_the_signature_covers_the_digest_and_not_the_hash_entry(sanitized, key, plain):
    other = hashlib.sha256(b"other firmware").digest()
    assert sanitized.check_image([key], other, tlv_area(plain)).result == Result.DIGEST
    area = tlv_area([(0x10, other), *plain[1:]])
    assert sanitized.check_image([key], other, area).result == Result.SIGNATURE


def test_no_byte_of_the_area_can_change(check, plain):
    area = tlv_area(plain)
    assert check(area) == Result.OK
    for offset in [*range(140), *range(140, len(area), 23)]:
        changed = bytearray(area)
        changed[offset] ^= 1 << offset % 8
        assert check(bytes(changed)) != Result.OK


def test_what_follows_the_area_is_not_read(sanitized, key, plain):
    answer = sanitized.check_image([key], DIGEST, tlv_area(plain) + b"\xff" * 100)
    assert (answer.result, answer.unread) == (Result.OK, 100)


def test_only_optional_entries_can_be_left_out(check, full):
    accepted = [
        kept
        for count in range(len(full) + 1)
        for kept in itertools.combinations(range(len(full)), count)
        if check([full[index] for index in kept]) == Result.OK
    ]
    assert accepted == [(0, 3, 4, 5), (0, 3, 4, 5, 6), (0, 1, 2, 3, 4, 5), (0, 1, 2, 3, 4, 5, 6)]


def test_no_other_order_is_accepted(check, full):
    orders = itertools.permutations(full)
    assert [list(order) for order in orders if check(list(order)) == Result.OK] == [full]


@pytest.mark.parametrize("layout", ["plain", "full"])
def test_a_duplicated_entry_is_refused_anywhere(check, request, layout):
    entries = request.getfixturevalue(layout)
    for entry, place in itertools.product(entries, range(len(entries) + 1)):
        assert check([*entries[:place], entry, *entries[place:]]) == Result.FORMAT


@pytest.mark.parametrize("size", [0, 32])
def test_an_unknown_entry_is_refused_anywhere(check, full, size):
    unknown = [*range(0x100), 0x0101, 0x0122, 0x0132, *range(0x489F, 0x48A7), 0xFFFF]
    for kind, place in itertools.product(unknown, range(len(full) + 1)):
        entries = [*full[:place], (kind, DIGEST[:size]), *full[place:]]
        assert check(entries) == Result.FORMAT


def test_an_entry_of_ours_has_exactly_its_size(check, plain):
    for index, (kind, value) in enumerate(plain):
        expected = Result.SIGNATURE if index == len(plain) - 1 else Result.FORMAT
        for wrong in (b"", value[:-1], value + b"\0", value + bytes(4000)):
            assert check([*plain[:index], (kind, wrong), *plain[index + 1 :]]) == expected


@pytest.mark.parametrize(("extra", "expected"), [(0, Result.OK), (1, Result.FORMAT)])
def test_an_entry_of_mcuboots_has_a_longest_size(check, plain, extra, expected):
    for kind, size in LONGEST_SIGNATURE.items():
        assert check([plain[0], CLASSICAL_KEY, (kind, bytes(size + extra)), *plain[1:]]) == expected
    for kind, size in LONGEST_ENCRYPTION.items():
        assert check([*plain, (kind, bytes(size + extra))]) == expected
    assert check([plain[0], (0x02, bytes(422 + extra)), ECDSA, *plain[1:]]) == expected


def test_a_classical_public_key_needs_its_signature(check, plain):
    assert check([plain[0], (0x02, bytes(91)), *plain[1:]]) == Result.FORMAT


def test_a_truncated_area_is_refused(check, full):
    area = tlv_area(full)
    without_encryption = len(tlv_area(full[:-1]))
    for size in range(len(area)):
        assert check(area[:size]) == Result.FORMAT
        shortened = area[:2] + struct.pack("<H", size) + area[4:]
        assert check(shortened) == (Result.OK if size == without_encryption else Result.FORMAT)


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_padding_inside_the_area_is_refused(check, plain, filler):
    area = tlv_area(plain)
    for extra in (*range(1, 10), 0xFFFF - len(area)):
        padded = area[:2] + struct.pack("<H", len(area) + extra) + area[4:] + filler * extra
        assert check(padded) == Result.FORMAT


def test_an_entry_cannot_reach_past_the_area(check, full):
    area = tlv_area(full)
    for index in range(len(full)):
        offset = len(tlv_area(full[:index])) + 2
        for size in (len(area) - offset - 1, 0xFFFF):
            oversized = area[:offset] + struct.pack("<H", size) + area[offset + 2 :]
            assert check(oversized + bytes(0x10000)) == Result.FORMAT


def test_the_protected_area_cannot_stand_in(check, plain):
    assert check(tlv_area(plain, magic=0x6908)) == Result.FORMAT


@pytest.mark.parametrize("size", [0, 1, 23, 24, 223, 224, 225, 5000])
def test_a_whole_image_is_hashed(sanitized, size):
    protected = tlv_area([(0x50, bytes(4))], magic=0x6908) if size % 2 else b""
    own, image = signed_image(LMS, bytes(size), protected=protected)
    answer = sanitized.verify_image([own], image)
    assert (answer.result, answer.unread) == (Result.OK, 0)
    for offset in (20, 31 + size, 31 + size + len(protected)):
        changed = image[:offset] + b"\1" + image[offset + 1 :]
        assert sanitized.verify_image([own], changed).result == Result.DIGEST


@pytest.mark.parametrize(
    ("offset", "patch"),
    [
        (0, b"\x7fELF"),
        (8, b"\x1f\0"),
        (8, b"\xff\xff"),
        (10, b"\xff\xff"),
        (12, b"\xe0\xff\xff\xff"),
    ],
)
def test_a_malformed_header_is_refused(sanitized, offset, patch):
    own, image = signed_image(LMS, bytes(300))
    changed = image[:offset] + patch + image[offset + len(patch) :]
    assert sanitized.verify_image([own], changed).result == Result.FORMAT


def test_a_truncated_image_is_refused(sanitized):
    own, image = signed_image(LMS, bytes(300))
    for size in (*range(420), len(image) - 1):
        assert sanitized.verify_image([own], image[:size]).result == Result.FORMAT


def test_any_failed_read_of_an_image_is_reported(sanitized):
    own, image = signed_image(LMS, bytes(600), bits=4)
    for failing in range(1, sanitized.verify_image([own], image).reads + 1):
        assert sanitized.verify_image([own], image, failing_read=failing).result == Result.READ

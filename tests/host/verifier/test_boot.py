"""What a bootloader may accept and jump to: <hbs/boot.h>."""

import ctypes
import re
import subprocess
from dataclasses import replace

import pytest

from hbs_sign.schemes.verifier import Result
from tools.rigs import boot
from tools.rigs.boot import NO_PERMIT, OFFSET, Slot, flipped, header
from tools.rigs.library import LIBRARY

RUNNING = [Slot.PRIMARY, Slot.IN_PLACE, Slot.RAM]
ENCRYPTION_BITS = {8 * 16 + 2, 8 * 16 + 3}


def signed(slot_kind, **fields):
    return boot.signed_candidate("lms-sha256-192-h5-w2", slot_kind, header(**fields))


KEY, GENUINE = signed(Slot.PRIMARY)


class Loader:
    """Keeps one permit from one check to the next, as a bootloader does."""

    def __init__(self, sanitized):
        self.sanitized = sanitized
        self.permit = NO_PERMIT

    def check(self, candidate, **options):
        answer = self.sanitized.check_boot([KEY], candidate, self.permit, **options)
        self.permit = answer.output
        return answer.result

    def jump(self, target):
        return self.sanitized.may_jump(self.permit, target)

    def refusal(self, candidate, **options):
        """Why the image is refused. That must also end the permit of an earlier one."""
        assert self.check(GENUINE) == Result.OK
        result = self.check(candidate, **options)
        assert self.jump(candidate.location) == self.jump(GENUINE.location) == Result.JUMP
        return result


@pytest.fixture
def loader(sanitized):
    return Loader(sanitized)


@pytest.mark.parametrize("slot_kind", RUNNING)
def test_an_accepted_image_may_be_jumped_to(loader, slot_kind):
    assert loader.check(replace(GENUINE, slot_kind=slot_kind)) == Result.OK
    assert loader.jump(GENUINE.location) == Result.OK


def test_no_jump_without_a_check(loader, sanitized):
    assert loader.jump(GENUINE.location) == Result.JUMP
    assert loader.jump(boot.Location(bytes(32), 0, 0)) == Result.JUMP
    assert sanitized.may_jump(None, GENUINE.location) == Result.JUMP


def test_a_permit_names_one_place_and_one_header(loader):
    place = GENUINE.location
    loader.check(GENUINE)
    others = [replace(place, header=flipped(place.header, bit)) for bit in range(256)]
    others += [replace(place, device=place.device ^ 1 << bit) for bit in range(32)]
    others += [replace(place, offset=place.offset ^ 1 << bit) for bit in range(32)]
    assert {loader.jump(other) for other in [*others, replace(place, header=None)]} == {Result.JUMP}


def test_a_later_image_takes_over_the_permit(loader):
    later = GENUINE.at(2 * OFFSET)
    assert loader.check(GENUINE) == loader.check(later) == Result.OK
    assert (loader.jump(GENUINE.location), loader.jump(later.location)) == (Result.JUMP, Result.OK)


def test_a_staging_slot_neither_gets_nor_ends_a_permit(loader):
    update = replace(GENUINE.at(2 * OFFSET), slot_kind=Slot.STAGING)
    loader.check(GENUINE)
    assert loader.check(update) == Result.OK
    assert loader.check(replace(update, tlvs=b"")) == Result.FORMAT
    assert (loader.jump(GENUINE.location), loader.jump(update.location)) == (Result.OK, Result.JUMP)


@pytest.mark.parametrize("slot_kind", Slot)
def test_the_loaders_refusal_stands_with_or_without_a_permit(sanitized, slot_kind):
    for permit in (None, NO_PERMIT):
        for result, success, expected in [
            (0, 0, Result.OK),
            (0xFFFFFFFF, 0, Result.LOADER),
            (0, boot.SUCCESS, Result.LOADER),
            (boot.FAILURE, boot.SUCCESS, Result.LOADER),
        ]:
            image = replace(
                GENUINE, slot_kind=slot_kind, loader_result=result, loader_success=success
            )
            assert sanitized.check_boot([KEY], image, permit).result == expected


@pytest.mark.parametrize("loader_result", [boot.SUCCESS, boot.FAILURE])
def test_the_image_check_names_the_cause_where_it_can(loader, loader_result):
    image = replace(GENUINE, loader_result=loader_result)
    tlvs = image.tlvs
    assert loader.refusal(replace(image, tlvs=b"")) == Result.FORMAT
    assert loader.refusal(replace(image, digest=bytes(32))) == Result.DIGEST
    assert loader.refusal(replace(image, tlvs=tlvs.replace(KEY.hash, bytes(32)))) == Result.KEY
    assert loader.refusal(replace(image, tlvs=flipped(tlvs, 8 * len(tlvs) - 1))) == Result.SIGNATURE
    assert loader.refusal(image, failing_read=3) == Result.READ


def test_an_unknown_kind_of_slot_is_refused(loader):
    kinds = {0, 0xFFFFFFFF} | {kind ^ 1 << bit for kind in Slot for bit in range(32)}
    assert {loader.refusal(replace(GENUINE, slot_kind=kind)) for kind in kinds} == {Result.SLOT}


@pytest.mark.parametrize(
    ("load_address", "flags", "offset"),
    [
        (OFFSET, boot.ROM_FIXED, 2 * OFFSET),
        (OFFSET, boot.ROM_FIXED, 0),
        (0, 0, 0),
        (OFFSET, boot.RAM_LOAD, OFFSET),
    ],
)
def test_an_image_that_runs_in_place_is_bound_to_its_slot(loader, load_address, flags, offset):
    image = signed(Slot.IN_PLACE, load_address=load_address, flags=flags)[1].at(offset)
    assert loader.refusal(image) == Result.SLOT
    assert loader.check(replace(image, slot_kind=Slot.PRIMARY)) == Result.OK


def test_an_image_can_be_bound_to_a_slot_at_offset_0(loader):
    assert loader.check(signed(Slot.IN_PLACE, load_address=0)[1].at(0)) == Result.OK


@pytest.mark.parametrize("encrypted", [0, boot.ENCRYPTED_AES128 | boot.ENCRYPTED_AES256])
def test_a_loaded_header_may_differ_only_by_cleared_encryption_flags(loader, encrypted):
    image = signed(Slot.RAM, flags=boot.RAM_LOAD | encrypted)[1]
    for bit in range(256):
        result = loader.check(image.seen_with(flipped(image.hashed_header, bit)))
        assert result == (Result.OK if encrypted and bit in ENCRYPTION_BITS else Result.HEADER)
    assert loader.refusal(replace(image, hashed_header=None)) == Result.HEADER


def test_every_result_has_words_of_its_own(tmp_path):
    headers = "".join(path.read_text() for path in LIBRARY.glob("include/hbs/*.h"))
    results = re.findall(r"#define HBS_(?:OK|ERROR_\w+) +(0x\w{8})U", headers)
    assert len(results) >= len(Result)
    command = ["cc", "-shared", "-fPIC", "-DHBS_TRUST", f"-I{LIBRARY / 'include'}"]
    subprocess.run([*command, LIBRARY / "src/result_text.c", "-o", tmp_path / "a.so"], check=True)
    text = ctypes.CDLL(tmp_path / "a.so").hbs_result_text
    text.argtypes, text.restype = [ctypes.c_uint32], ctypes.c_char_p
    assert len({text(int(result, 16)) for result in [*results, "0"]}) == len(results) + 1

"""The hook for whole messages, the guard around a driver, and the driver of the STM32F4's HASH."""

import hashlib
import subprocess

import pytest

from hbs_sign.schemes.verifier import Result
from tests.m4 import FIRMWARE
from tools.m4.build import blank_key, build
from tools.m4.machine import Machine
from tools.rigs.library import ROOT, Patch
from tools.rigs.signing import signed_image

ENGINES = ROOT / "boards/engines"
HOOK = "-DHBS_SHA256_MESSAGES"
LMS = "lms-sha256-h5-w2"
SELF_TEST = 6


def assert_verifies(machine, image):
    assert machine.call("image_verify", image, len(image)) == Result.OK
    assert machine.call("image_verify", image[:-4] + bytes(4), len(image)) == Result.SIGNATURE


@pytest.mark.parametrize("profile", ["fast", "small"])
def test_software_finishes_a_chain_from_the_step_that_failed(profile):
    names = ["lms-sha256-h5-w4", "hss-sha256-192-h5-w2+h5-w2", "lms-shake256-192-h5-w1"]
    signed = [signed_image(name, bytes(200), bits=4) for name in names]
    keys, sources = [key for key, _ in signed], [FIRMWARE / "moody_engine.c"]
    elf = build(["image_verify"], keys, profile, flags=[HOOK], sources=sources)
    for name, (_, image) in zip(names, signed, strict=True):
        machine = Machine(elf)
        assert_verifies(machine, image)
        assert any(machine.cpu.mem_read(machine.symbols["engine_calls"], 4)) == ("sha256" in name)


@pytest.mark.parametrize(
    ("flag", "patches", "words"),
    [
        (HOOK, [], "undefined reference to `hbs_sha256_message'"),
        (
            "-DHBS_EXTERNAL_SHA256",
            [Patch("backend.S", '#include "b', '#undef HBS_EXTERNAL_SHA256\n#include "b')],
            "multiple definition of `hbs_assembly_needs_HBS_EXTERNAL_SHA256_too'",
        ),
    ],
)
def test_a_hook_that_would_not_be_used_stops_the_link(flag, patches, words, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        build(["image_verify"], [blank_key(LMS)], "small", flags=[flag], patches=patches)
    assert words in capfd.readouterr().err


class Chip:
    """An STM32F4's HASH as far as the driver uses it."""

    def __init__(self, elf, hangs_after=None, spoil=lambda data: data):
        self.machine = Machine(elf)
        self.hangs_after, self.spoil = hangs_after, spoil
        self.sizes, self.data, self.digest, self.status = [], b"", bytes(32), 0
        self.overran = False
        self.machine.cpu.mem_map(0x4002_3000, 0x1000)
        self.machine.cpu.mmio_map(0x5006_0000, 0x1000, self.read, None, self.write, None)

    @property
    def has_clock(self):
        return bool(self.machine.cpu.mem_read(0x4002_3834, 1)[0] & 0x20)

    @property
    def is_hung(self):
        return len(self.sizes) == self.hangs_after

    def read(self, _cpu, offset, _size, _):
        if offset == 0x424:
            return 8 if self.is_hung else self.status
        return int.from_bytes(self.digest[offset - 0x710 :][:4], "big")

    def write(self, _cpu, offset, _size, value, _):
        if offset == 0x400 and value == 0x400A4 and self.has_clock:
            self.data, self.status = b"", 1
        elif offset == 0x404:
            self.data += value.to_bytes(4, "little")
            self.overran |= self.is_hung and len(self.data) > 4 * 17
        elif offset == 0x408 and value & 0x100 and not self.is_hung:
            message = self.data[: len(self.data) - -(value & 31) % 32 // 8]
            self.digest, self.status = hashlib.sha256(self.spoil(message)).digest(), 3
            self.sizes.append(len(message))

    def hash(self, message):
        digest = bytearray(32)
        failed = self.machine.call("hbs_sha256_message", digest, message, len(message))
        return None if failed else bytes(digest)


@pytest.fixture(scope="module")
def signed():
    return signed_image(LMS, bytes(200), bits=4)


@pytest.fixture(scope="module")
def elf(signed):
    flags = [HOOK, f"-I{ENGINES / 'include'}", "-Werror"]
    sources = [ENGINES / "guard.c", ENGINES / "stm32f4.c"]
    return build(["image_verify", "hbs_engine_release"], [signed[0]], flags=flags, sources=sources)


def test_the_driver_hashes_every_length(elf):
    chip = Chip(elf)
    for size in [*range(1, 140), 1001]:
        message = bytes(i % 251 for i in range(size))
        assert chip.hash(message) == hashlib.sha256(message).digest(), size
    assert chip.hash(b"") is None


def test_the_engine_is_tested_once_and_left_switched_off(elf, signed):
    chip = Chip(elf)
    assert_verifies(chip.machine, signed[1])
    assert set(chip.sizes[SELF_TEST:]) == {55} and chip.has_clock
    assert chip.machine.call("hbs_engine_release") and not chip.has_clock


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data + b"\0",
        lambda data: data[:128],
        lambda data: data[: len(data) & ~3] if len(data) % 4 == 2 else data,
        lambda data: data[:-1] if len(data) == 47 else data,
    ],
    ids=["always", "after two blocks", "with half a word", "for one kind of chain"],
)
def test_a_wrong_engine_gets_nothing_but_its_test(elf, signed, spoil):
    chip = Chip(elf, spoil=spoil)
    assert_verifies(chip.machine, signed[1])
    assert len(chip.sizes) == SELF_TEST and not chip.has_clock
    assert not chip.machine.call("hbs_engine_release")


@pytest.mark.parametrize("messages", [0, SELF_TEST - 1, SELF_TEST, SELF_TEST + 20])
def test_software_takes_over_from_an_engine_that_hangs(elf, signed, messages):
    chip = Chip(elf, hangs_after=messages)
    assert_verifies(chip.machine, signed[1])
    assert len(chip.sizes) == messages and not chip.overran and not chip.has_clock
    chip.hangs_after = None
    assert chip.hash(b"an engine that has failed is not asked again") is None

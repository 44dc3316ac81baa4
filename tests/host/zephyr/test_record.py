"""The record in which the bootloader leaves a refusal, compiled for the host."""

import ctypes
import random
import struct
import subprocess
from pathlib import Path

import pytest

BOOTLOADER = Path(__file__).resolve().parents[3] / "bootloader"
SOURCE = """
#include "record.h"
void put(struct hbs_record *record, struct hbs_refusal *in) { hbs_record_write(record, in); }
int take(struct hbs_record *from, struct hbs_refusal *out) { return hbs_record_take(from, out); }
"""
# A bad signature in image 1, slot 0, of version 3.4.5+6.
REFUSAL = struct.pack("<IHHBBHI", 0xC3C3C3C3, 1, 0, 3, 4, 5, 6)
# Bootloaders in the field write this, so every later application must read it.
RECORD = REFUSAL + bytes.fromhex("aba1b0f2 d1c4e662 3b235f94 a689cdc5")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("record") / "record.so"
    folders = ["hbs/include", "mcuboot/updates", "mcuboot/updates/include"]
    includes = [f"-I{BOOTLOADER / folder}" for folder in folders]
    command = ["cc", "-Wall", "-Werror", "-shared", "-fPIC", *includes, "-o", path, "-xc", "-"]
    subprocess.run(command, input=SOURCE.encode(), check=True)
    return ctypes.CDLL(str(path))


def take(library, memory):
    """The refusal in `memory`, if any, and what the memory holds afterwards."""
    record, refusal = ctypes.create_string_buffer(memory, 32), ctypes.create_string_buffer(16)
    return refusal.raw if library.take(record, refusal) else None, record.raw


def test_the_format_is_fixed(library):
    record = ctypes.create_string_buffer(32)
    library.put(record, ctypes.create_string_buffer(REFUSAL, 16))
    assert record.raw == RECORD


def test_a_record_is_taken_once(library):
    refusal, memory = take(library, RECORD)
    assert refusal == REFUSAL
    assert take(library, memory)[0] is None


def test_noise_is_no_record_and_is_left_alone(library):
    generator = random.Random(1)
    patterns = [bytes([byte]) * 32 for byte in range(256)]
    patterns += [generator.randbytes(size) * (32 // size) for size in (2, 4, 8, 16, 32) * 20]
    patterns += [
        (int.from_bytes(RECORD, "big") ^ 1 << bit).to_bytes(32, "big") for bit in range(256)
    ]
    for memory in patterns:
        assert take(library, memory) == (None, memory)

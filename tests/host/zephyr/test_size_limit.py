"""The longest image for a flash layout. Twister checks the boards' limits against real MCUboot."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[3] / "bootloader/mcuboot/cmake/size_limit.cmake"
KIB = 1024
SMALL_SECTORS = {"SECTOR": 4 * KIB, "MAX_SECTORS": 96, "WRITE": 8, "SCRATCH": 8 * KIB}
LARGE_SECTORS = {"SECTOR": 128 * KIB, "MAX_SECTORS": 3, "WRITE": 4, "SCRATCH": 128 * KIB}


@pytest.fixture
def size_limit(tmp_path):
    def ask(mode, primary, secondary, flash, **changes):
        layout = {"MODE": mode, "PRIMARY": primary * KIB, "SECONDARY": secondary * KIB}
        layout |= {"ALIGN": 8, "FIELDS": 4, "KEY": 0, **flash, **changes}
        arguments = " ".join(f"{name} {value}" for name, value in layout.items())
        script = tmp_path / "ask.cmake"
        script.write_text(
            "cmake_minimum_required(VERSION 3.20)\n"
            f'include("{SCRIPT.as_posix()}")\n'
            f"hbs_size_limit(limit obstacle {arguments})\n"
            'message("${limit}|${obstacle}")\n'
        )
        result = subprocess.run(["cmake", "-P", script], capture_output=True, text=True, check=True)
        limit, obstacle = result.stderr.strip().split("|")
        return int(limit), obstacle

    return ask


@pytest.mark.parametrize(
    ("mode", "primary", "secondary", "flash", "limit"),
    [
        ("move", 384, 384, SMALL_SECTORS, 376 * KIB),
        ("move", 384, 380, SMALL_SECTORS, 376 * KIB),
        ("offset", 384, 384, SMALL_SECTORS, 376 * KIB),
        ("offset", 380, 384, SMALL_SECTORS, 376 * KIB),
        ("move", 384, 384, LARGE_SECTORS, 128 * KIB),
        ("offset", 384, 384, LARGE_SECTORS, 128 * KIB),
        ("scratch", 384, 384, SMALL_SECTORS, 384 * KIB - 48 - 96 * 3 * 8),
        ("scratch", 384, 384, LARGE_SECTORS, 384 * KIB - 48 - 3 * 3 * 4),
        ("overwrite", 384, 384, SMALL_SECTORS, 384 * KIB - 48),
        ("plain", 384, 256, SMALL_SECTORS, 384 * KIB - 48),
    ],
)
def test_limit(size_limit, mode, primary, secondary, flash, limit):
    assert size_limit(mode, primary, secondary, flash) == (limit, "")


@pytest.mark.parametrize("mode", ["move", "offset"])
def test_two_sectors_a_slot_leave_nothing(size_limit, mode):
    assert size_limit(mode, 256, 256, LARGE_SECTORS)[0] == 0


def test_a_long_trailer_takes_a_second_sector(size_limit):
    # Three status words a sector pass 4 KiB at 169 sectors. Swap using offset has only two.
    assert size_limit("move", 384, 384, SMALL_SECTORS, MAX_SECTORS=168)[0] == 376 * KIB
    assert size_limit("move", 384, 384, SMALL_SECTORS, MAX_SECTORS=169)[0] == 372 * KIB
    assert size_limit("offset", 384, 384, SMALL_SECTORS, MAX_SECTORS=169)[0] == 376 * KIB


def test_encryption_keys_lengthen_the_trailer(size_limit):
    plain, _ = size_limit("scratch", 384, 384, LARGE_SECTORS)
    assert size_limit("scratch", 384, 384, LARGE_SECTORS, KEY=32)[0] == plain - 64
    assert size_limit("scratch", 384, 384, LARGE_SECTORS, KEY=113)[0] == plain - 240


def test_the_scratch_trailer_needs_room_in_the_last_sector_of_the_image(size_limit):
    # The slot's trailer reaches 8 bytes into that sector, and the scratch area's has 72.
    limit, _ = size_limit("scratch", 384, 384, SMALL_SECTORS, MAX_SECTORS=169)
    assert limit == 380 * KIB - 72


@pytest.mark.parametrize(
    ("mode", "primary", "secondary", "changes", "obstacle"),
    [
        ("move", 380, 384, {}, "a primary one that is one sector longer"),
        ("move", 384, 376, {}, "a primary one that is one sector longer"),
        ("offset", 384, 380, {}, "a secondary one that is one sector longer"),
        ("overwrite", 384, 380, {}, "two slots of one size"),
        ("overwrite", 384, 384, {"MAX_SECTORS": 95}, "a slot has 96 sectors"),
        ("move", 384, 376, {"LENIENT": "ON"}, "one sector longer"),
        ("offset", 376, 384, {"LENIENT": "ON"}, "one sector longer"),
        ("scratch", 384, 380, {}, "two slots of one size"),
        ("scratch", 384, 384, {"SCRATCH": 2 * KIB}, "smaller than a sector"),
        ("move", 384, 384, {"MAX_SECTORS": 95}, "a slot has 96 sectors"),
    ],
)
def test_slots_that_cannot_be_swapped(size_limit, mode, primary, secondary, changes, obstacle):
    assert obstacle in size_limit(mode, primary, secondary, SMALL_SECTORS, **changes)[1]


@pytest.mark.parametrize(("mode", "secondary"), [("move", 372), ("offset", 376)])
def test_a_longer_primary_slot_that_only_older_versions_swap(size_limit, mode, secondary):
    assert size_limit(mode, 384, secondary, SMALL_SECTORS, LENIENT="ON")[1] == ""
    assert size_limit(mode, 384, secondary, SMALL_SECTORS)[1] != ""

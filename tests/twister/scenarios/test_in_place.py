"""An image in the chip's own flash is hashed where it lies."""

import struct

import pytest
from harness import damage
from harness.trace import calls_of


def test_the_flash_driver_reads_no_part_of_a_plain_update(
    device, emulator, build, old, new, tmp_path
):
    with calls_of(emulator, build, "hbs_sha256_update", tmp_path, register=2) as sizes:
        assert device.boot(old, new).version == "2.0.0"
    # Once in the update's slot, and once after the swap.
    assert sizes.count(len(damage.split(new)[0])) == 2


@pytest.mark.parametrize("size", [0x0100_0000, 0xFFFF_FFF0])
def test_a_header_cannot_lead_the_hash_out_of_the_slot(device, old, new, size):
    assert device.boot(old, new[:12] + struct.pack("<I", size) + new[16:]).version == "1.0.0"

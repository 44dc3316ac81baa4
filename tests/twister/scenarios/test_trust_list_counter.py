"""MCUboot's hardware downgrade prevention, with its counters in the trust store."""

import struct
from types import SimpleNamespace

import pytest
from harness import journal

TOO_LOW = "failed the loader's checks"
CUTS = 10


def counted(fleet, version, counter, key="product", *lists):
    return fleet.release(version, key, *lists, options=["--security-counter", counter])


def test_the_counter_rises_once_an_image_is_confirmed(unit, fleet, build):
    unit.offer(counted(fleet, "2.0.0", 5))
    assert unit.restart()[0] == "2.0.0"
    on_trial = unit.flash
    assert unit.restart()[0] == "1.0.0"

    unit.flash = on_trial
    unit.confirm()
    assert unit.restart()[0] == "2.0.0"
    older = counted(fleet, "9.0.0", 4)
    unit.assert_refuses(older, TOO_LOW)
    # Unlike MCUboot's check of versions, it also holds against a write to the primary slot.
    unit.write(build.slot(0).offset, older.image())
    assert unit.restart()[0] is None


def test_the_counter_outlives_a_list_and_leaves_the_other_image_alone(unit, fleet, build, rotation):
    unit.write(build.slot(0).offset, counted(fleet, "2.0.0", 0x80000001).image())
    assert unit.restart() == ("2.0.0", 1)
    unit.write(build.slot(0).offset, counted(fleet, "3.0.0", 7, "successor", rotation).image())
    assert unit.restart() == (None, 2)
    assert TOO_LOW in unit.console
    unit.write(build.slot(0).offset, counted(fleet, "3.0.0", 0x80000001, "successor").image())
    assert unit.restart() == ("3.0.0", 2)


def test_a_swap_that_gives_up_takes_no_counter_from_the_primary_slot(unit, fleet, build):
    if not build.has("BOOT_SWAP_USING_MOVE"):
        pytest.skip("this needs a swap that gives up for lack of room")
    slot, update = build.slot(0), counted(fleet, "2.0.0", 5)
    # An invalid image that is too long to move, with a high counter where the update has its own.
    planted = bytearray(counted(fleet, "2.0.0", 0x80000001).image())
    end = slot.size - 2 * build.sector_size
    (header_size,) = struct.unpack_from("<H", planted, 8)
    struct.pack_into("<HI", planted, 10, 0, end - header_size)
    unit.write(slot.offset, bytes(planted).ljust(end, b"\xff") + struct.pack("<HH", 0x6907, 4))
    unit.offer(update, permanent=True)
    assert unit.restart()[0] is None
    assert "The security counter stays as it was" in unit.console

    unit.write(slot.offset, update.image().ljust(slot.size, b"\xff"))
    assert unit.restart()[0] == "2.0.0"


def test_a_swap_that_gives_up_takes_no_counter_from_a_valid_images_padding(unit, fleet, build):
    if not build.has("BOOT_SWAP_USING_MOVE"):
        pytest.skip("this needs a swap that gives up for lack of room")
    slot, signer, shorter = build.slot(0), fleet.signer, 100
    overhead = len(counted(fleet, "2.0.0", 5).image()) - len(build.output("zephyr.bin"))
    longest = slot.size - 2 * build.sector_size - overhead

    def release(version, size):
        key, firmware = fleet.key("product"), signer.firmware(size)
        options = {"key": key, "lists": (), "firmware": firmware, "tune": 0}
        return signer.sign(version, "--security-counter", 5, **options)

    old, update = release("2.0.0", longest - shorter), release("3.0.0", longest)
    header_size, protected, size = struct.unpack_from("<HHI", old, 8)
    info = header_size + size + protected
    # An unused classical key and signature keep it valid, and make it too long to move.
    padding = struct.pack("<HH400xHH64x", 0x02, 400, 0x24, 64)
    planted = bytearray(old[: info + 40] + padding + old[info + 40 :])
    struct.pack_into("<H", planted, info + 2, len(planted) - info)
    area = slice(info + shorter - protected, info + shorter + 4)
    five, high = (struct.pack("<HHI", 0x50, 4, counter) for counter in (5, 0x80000001))
    assert five in update[area]
    planted[area] = update[area].replace(five, high)

    unit.write(slot.offset, bytes(planted))
    unit.offer(SimpleNamespace(image=lambda _: update), permanent=True)
    unit.restart()
    assert "Not enough free space" in unit.console

    unit.write(slot.offset, update.ljust(slot.size, b"\xff"))
    assert unit.restart()[0] == "3.0.0"


def test_power_cuts_while_the_counter_rises(unit, fleet, build, tmp_path):
    older = counted(fleet, "9.0.0", 4)
    unit.write(build.slot(0).offset, counted(fleet, "2.0.0", 5).image())
    cuts = 0
    for cut, flash in journal.torn(*unit.record_restart(tmp_path / "journal"), CUTS):
        assert unit.restart(flash) == ("2.0.0", 1), cut
        unit.assert_refuses(older, TOO_LOW)
        cuts += 1
    assert cuts == CUTS

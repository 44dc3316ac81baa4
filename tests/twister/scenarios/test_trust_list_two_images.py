"""A trust list on a device with an application and a radio's firmware."""

import pytest
from harness import journal

RADIO = 1
SWAP_CUTS = 8


@pytest.fixture(scope="module")
def no_vendor(fleet):
    """An application with a list that revokes the radio vendor's key."""
    return fleet.release("2.0.0", "product", fleet.signed(2, "owner", "product"))


def test_the_radios_key_signs_only_the_radio(unit, fleet, build):
    radio = fleet.release("9.0.0", "radio")
    unit.assert_refuses(radio, "key lacks the right")
    assert unit.update(radio, RADIO) == ("1.0.0", 1)
    assert unit.flash.startswith(radio.image(), build.slot(2).offset)


def test_the_radios_firmware_cannot_pass_for_the_application(unit, fleet):
    radio = fleet.release("9.0.0", options=["--image-number", RADIO])
    unit.assert_refuses(radio, "wrong role or product")


def test_a_pending_radio_update_does_not_hold_a_list_back(unit, fleet, build, rotated, leaked):
    unit.offer(rotated, permanent=True)
    assert unit.restart() == ("2.0.0", 1)
    radio = fleet.release("1.1.0", "successor")
    unit.offer(radio, RADIO, permanent=True)
    assert unit.assert_refuses(leaked, "untrusted key") == 2
    assert unit.flash.startswith(radio.image(), build.slot(2).offset)


def test_a_list_waits_until_both_images_pass_and_are_confirmed(unit, fleet, shipped, no_vendor):
    assert unit.update(no_vendor) == ("2.0.0", 1)
    assert "A newer trust list is not stored: untrusted key" in unit.console

    unit.offer(fleet.release("1.1.0"), RADIO)
    assert unit.restart() == ("2.0.0", 1)
    on_trial = unit.flash
    # The radio reverts to the firmware that the list would refuse.
    assert unit.restart() == ("2.0.0", 1)
    assert unit.flash.startswith(shipped[2].image(), unit.build.slot(2).offset)

    unit.flash = on_trial
    unit.confirm(RADIO)
    assert unit.restart() == ("2.0.0", 2)
    unit.assert_refuses(fleet.release("9.0.0", "radio"), "untrusted key", RADIO)


def test_no_list_is_stored_while_the_other_image_is_swapped(unit, fleet, no_vendor, tmp_path):
    """The outgoing radio passes under the list. The incoming one, already checked, does not."""
    assert unit.update(fleet.release("1.1.0"), RADIO) == ("1.0.0", 1)
    unit.offer(no_vendor, permanent=True)
    unit.offer(fleet.release("1.2.0", "radio"), RADIO, permanent=True)
    before, operations = unit.record_restart(tmp_path / "journal")
    assert unit.restart() == ("2.0.0", 1)

    # From the end of the application's swap to the first change of the radio's own code.
    def touches(operation, slot, size):
        return slot.offset <= operation.offset < slot.offset + size

    application, radio = unit.build.slot(0), unit.build.slot(2)
    start = max(
        at for at, op in enumerate(operations) if touches(op, application, application.size)
    )
    end = min(at for at, op in enumerate(operations) if touches(op, radio, 1))
    flash = bytearray(before)
    for operation in operations[: start + 1]:
        operation.apply(flash)
    cuts = 0
    for cut, left in journal.interrupted(flash, operations[start + 1 : end], SWAP_CUTS):
        assert unit.restart(left)[0] == "2.0.0", cut
        cuts += 1
    assert cuts == SWAP_CUTS

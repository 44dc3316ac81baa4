"""Trust lists in direct-XIP, where the slot that is not running may hold anything."""

import pytest
from harness import damage, journal

CUTS = 10


def test_a_revoked_image_is_no_fallback(unit, build, rotated):
    assert unit.update(rotated) == ("2.0.0", 2)
    unit.write(build.slot(1).offset, damage.changed_payload(rotated.image(1)))
    assert unit.restart() == (None, 2)


@pytest.mark.parametrize("fault", ["other_slot", "not_bootable", "damaged"])
def test_an_image_that_cannot_run_brings_no_list(unit, fleet, rotation, fault):
    """Its list would revoke the image that can."""
    release = fleet.release("2.0.0", "successor", rotation)
    if fault == "other_slot":
        release.images[1] = release.image(0)
    elif fault == "not_bootable":
        release.options = ("--non-bootable",)
    else:
        release.images[1] = damage.changed_payload(release.image(1))
    unit.offer(release, permanent=True)
    assert unit.restart() == ("1.0.0", 1)


def test_power_cuts_while_storing(unit, build, rotated, tmp_path):
    unit.offer(rotated, permanent=True)
    before, operations = unit.record_restart(tmp_path / "journal")
    store = build.partition("trust")
    storing = [each for each in operations if store.offset <= each.offset < store.end]
    cuts = 0
    for cut, flash in journal.torn(before, storing, CUTS):
        assert unit.restart(flash) == ("2.0.0", 2), cut
        cuts += 1
    assert cuts == CUTS

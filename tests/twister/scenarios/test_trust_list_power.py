"""Power cuts while a trust list is stored, and while the image that carries it is swapped."""

import pytest
from harness import journal

STORE_CUTS = 40
SWAP_CUTS = 12


@pytest.mark.parametrize("cutter", [journal.interrupted, journal.torn], ids=["between", "torn"])
def test_power_cuts_while_storing(unit, build, rotated, leaked, tmp_path, cutter):
    unit.offer(rotated)
    unit.restart()
    unit.confirm()
    # The next start must finish the change before it looks at this.
    unit.offer(leaked, permanent=True)
    before, operations = unit.record_restart(tmp_path / "journal")
    store = build.partition("trust")
    last = max(at for at, each in enumerate(operations) if store.offset <= each.offset < store.end)

    cuts = 0
    for cut, flash in cutter(before, operations[: last + 1], STORE_CUTS):
        assert unit.restart(flash) == ("2.0.0", 2), cut
        assert "Last refusal: untrusted key" in unit.console, cut
        cuts += 1
    assert cuts == STORE_CUTS


def test_power_cuts_as_a_revert_begins(unit, build, rotated, tmp_path):
    """The image that failed its trial is still whole, and its trailer no longer says so."""
    unit.offer(rotated)
    assert unit.restart() == ("2.0.0", 1)
    before, operations = unit.record_restart(tmp_path / "journal")
    start, size = build.slot(0).offset, len(rotated.image())
    end = min(at for at, each in enumerate(operations) if start <= each.offset < start + size)

    cuts = 0
    for cut, flash in journal.interrupted(before, operations[:end], SWAP_CUTS):
        assert unit.restart(flash) == ("1.0.0", 1), cut
        cuts += 1
    assert cuts == SWAP_CUTS


def test_power_cuts_during_the_update(unit, rotated, tmp_path):
    unit.offer(rotated, permanent=True)
    cuts = 0
    for cut, flash in journal.interrupted(*unit.record_restart(tmp_path / "journal"), SWAP_CUTS):
        assert unit.restart(flash)[0] == "2.0.0", cut
        assert unit.restart() == ("2.0.0", 2), cut
        cuts += 1
    assert cuts == SWAP_CUTS

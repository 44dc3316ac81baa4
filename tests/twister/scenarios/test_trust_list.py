"""When a trust list is stored, in every mode that keeps one."""

import pytest
from harness import damage


def test_no_list_boots_nothing(unit, build):
    store = build.partition("trust")
    whole = unit.flash
    unit.write(store.offset, b"\xff" * store.size)
    assert unit.restart() == (None, None)
    assert "There is no trust list" in unit.console
    assert unit.restart(damage.flip(whole, store.offset + 200)) == (None, None)


def test_one_bootloader_serves_another_product(unit, fleet, shipped):
    other = fleet.factory(fleet.source(7, "heir", "successor", "radio", product="valve"))
    assert unit.manufacture(other, *shipped[1:]) == (None, 7)
    assert unit.manufacture(other, fleet.release("1.2.0", "successor"), shipped[2]) == ("1.2.0", 7)


def test_replaces_a_key_for_good(unit, fleet, rotated, leaked):
    assert unit.update(rotated) == ("2.0.0", 2)
    assert unit.assert_refuses(leaked, "untrusted key") == 2
    # An image that carries no list is judged under the stored one.
    assert unit.update(fleet.release("3.0.0", "successor")) == ("3.0.0", 2)
    assert unit.assert_refuses(leaked, "untrusted key") == 2


def test_stores_before_it_looks_at_an_update(unit, rotated, leaked):
    unit.offer(rotated)
    assert unit.restart()[0] == "2.0.0"
    unit.confirm()
    assert unit.assert_refuses(leaked, "untrusted key") == 2


def test_a_trial_reverts_to_the_key_that_it_would_revoke(unit, rotated):
    if not unit.has_trials:
        pytest.skip("this mode has no trials")
    unit.offer(rotated)
    assert unit.restart() == ("2.0.0", 1)
    assert unit.restart() == ("1.0.0", 1)
    assert unit.restart() == ("1.0.0", 1)


def test_a_forged_image_brings_no_list(unit, fleet, rotation):
    """Anyone can copy a genuine list. Stored, it would revoke the only image that can boot."""
    value = f"0x{rotation.read_bytes().hex()}"
    copy = fleet.release("9.0.0", options=["--custom-tlv", "0x48a5", value])
    assert unit.assert_refuses(copy, "untrusted key") == 1
    assert unit.restart() == ("1.0.0", 1)


def test_an_unchanged_list_costs_no_write(unit, build, rotated, tmp_path):
    assert unit.update(rotated) == ("2.0.0", 2)
    assert unit.record_restart(tmp_path / "journal")[1] == []

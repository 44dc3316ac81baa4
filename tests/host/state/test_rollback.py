"""Restored and copied state is refused, and each way forward is safe."""

import shutil

import pytest

from hbs_sign.errors import RollbackError, StateError
from hbs_sign.ledger import host
from tests.support.state_sites import Site


def copy_of(site, name, home=None):
    other = Site(site.folder.parent, name, home=home)
    shutil.copytree(site.folder, other.folder, dirs_exist_ok=True)
    return other


def test_a_restored_ledger_is_refused_by_every_command(site, tmp_path):
    site.sign(b"old")
    backup = site.back_up()
    site.sign()
    site.restore(backup)
    for message in (b"old", b"new"):
        with pytest.raises(RollbackError, match=r"restored.*recover"):
            site.sign(message)
    export = tmp_path / "export"
    for command in (["status"], ["split", "--leaves", 1, "-o", export], ["move", "-o", export]):
        assert site.run(*command).code == 7
    assert not export.exists()


def test_a_ledger_from_before_a_split_is_refused(site, tmp_path):
    backup = site.back_up()
    site.split(8, tmp_path / "export")
    site.restore(backup)
    with pytest.raises(RollbackError):
        site.sign()


def test_of_two_copies_on_one_machine_only_the_first_to_sign_goes_on(local):
    twin = copy_of(local.create(), "twin", local.home)
    assert twin.leaf() == 0
    with pytest.raises(RollbackError, match=str(twin.ledger)):
        local.sign()


def test_a_copy_on_another_machine_is_refused_until_the_key_is_moved(local, tmp_path):
    local.create().sign()
    other = copy_of(local, "other")
    with pytest.raises(RollbackError, match=r"copied.*move_key"):
        other.sign()
    assert other.run("recover", "--from-witness").code == 7
    local.do("move", "-o", tmp_path / "export")
    assert other.run("merge", tmp_path / "export").code == 7
    other.do("recover", tmp_path / "export")
    assert other.leaf() == 1


def test_a_copy_is_refused_even_if_the_home_folder_came_along(local, monkeypatch):
    local.create()
    monkeypatch.setattr(host, "_installation_id", lambda: b"another machine")
    with pytest.raises(RollbackError, match="another machine"):
        local.sign()


def test_a_development_key_travels_but_is_not_rolled_back(local):
    local.create(development=True)
    for leaf in range(3):
        local.lose_witness()
        assert local.leaf() == leaf
    backup = local.back_up()
    local.sign()
    local.restore(backup)
    with pytest.raises(RollbackError):
        local.sign()


@pytest.mark.parametrize("loss", ["restored", "lost", "garbage", "old record"])
def test_the_witness_brings_back_exactly_the_unused_leaves(local, tmp_path, loss):
    backup = local.create().back_up()
    local.sign()
    local.split(8, tmp_path / "export")
    current = local.back_up()
    {
        "restored": lambda: local.restore(backup),
        "lost": local.lose_ledger,
        "garbage": lambda: local.restore(b"garbage" * 999),
        "old record": lambda: local.sql("DELETE FROM hbs_records WHERE number = 2"),
    }[loss]()
    done = local.do("recover", "--from-witness")
    assert local.free() == set(range(1, 24))
    kept = list(local.folder.glob("*-damaged-*"))
    assert len(kept) == len(done["warnings"]) == (loss in ("garbage", "old record"))
    assert local.do("audit")["findings"] == []
    local.restore(current)
    with pytest.raises(RollbackError, match="before a recovery"):
        local.sign()


@pytest.mark.parametrize("loss", ["restored", "lost", "damaged"])
def test_a_reserve_recovers_a_key_when_nothing_else_is_left(site, tmp_path, loss):
    reserve = site.split(8, tmp_path / "reserve")
    backup = site.back_up()
    site.sign()
    site.lose_witness()
    {
        "restored": lambda: site.restore(backup),
        "lost": site.lose_ledger,
        "damaged": lambda: site.sql("UPDATE hbs_records SET body = '' WHERE $KEY"),
    }[loss]()
    site.do("recover", reserve)
    assert site.free() == set(range(24, 32))
    assert site.leaf() == 24


def test_a_reserve_recovers_only_once(site, tmp_path):
    reserve = site.split(8, tmp_path / "reserve")
    spare = shutil.copy(reserve, tmp_path / "spare")
    site.lose_ledger()
    site.do("recover", reserve)
    site.split(8, tmp_path / "onward")
    site.lose_ledger()
    assert site.run("recover", spare).code == 7


def test_skipping_needs_confirmation_and_adds_to_what_the_witness_knows(site, tmp_path):
    backup = site.back_up()
    site.sign()
    site.split(4, tmp_path / "export")
    site.restore(backup)
    assert "--yes" in site.run("recover", "--skip", 5).err
    assert site.run("recover", "--skip", -1, "--yes").code == 2
    site.do("recover", "--skip", 5, "--yes")
    assert site.free() == set(range(6, 28))


def test_a_ledger_whose_machine_is_gone_can_be_taken_over(local):
    local.create().sign()
    heir = copy_of(local, "heir")
    heir.do("recover", "--skip", 2, "--yes")
    assert heir.leaf() == 3
    local.restore(heir.back_up())
    with pytest.raises(RollbackError, match="copied"):
        local.sign()


def test_recovery_does_not_revive_a_retired_key(local):
    backup = local.create().back_up()
    local.do("retire", "--yes")
    local.restore(backup)
    assert local.run("recover", "--from-witness").code == 9
    assert local.run("recover", "--skip", 0, "--yes").code == 9


def test_a_reserve_revives_a_retired_key_only_with_a_warning(local, tmp_path):
    reserve = local.create().split(8, tmp_path / "reserve")
    local.do("retire", "--yes")
    refusal = local.run("recover", reserve).err
    assert "is retired" in refusal and "--yes" not in refusal
    assert "was retired" in local.do("recover", "--yes", reserve)["warnings"][-1]


def test_a_moved_ledger_is_not_said_to_sign(local, tmp_path):
    local.create().do("move", "-o", tmp_path / "export")
    assert "was moved away" in local.run("recover", "--from-witness").err


def test_a_sound_ledger_is_not_recovered_by_accident(site, tmp_path):
    reserve = site.split(8, tmp_path / "reserve")
    for way in ([reserve], ["--from-witness"], ["--from-witness", "--yes"]):
        assert "looks sound" in site.run("recover", *way).err
    assert site.run("recover", "--skip", 1).code == site.run("recover").code == 2
    site.do("merge", reserve)
    assert site.status().remaining == 32


def restore_the_disk_after_a_signature(site, tmp_path):
    """Leaf 1 is used, and nothing on the disk knows. Returns the stale ledger."""
    site.sign()
    backup = site.back_up()
    shutil.copytree(site.home, tmp_path / "home backup")
    assert site.leaf() == 1
    site.restore(backup)
    site.lose_witness()
    shutil.copytree(tmp_path / "home backup", site.home)
    return backup


def test_the_operator_can_skip_past_a_restore_that_nothing_shows(local, tmp_path):
    restore_the_disk_after_a_signature(local.create(), tmp_path)
    local.do("recover", "--skip", 5, "--yes")
    assert local.leaf() == 6


@pytest.mark.parametrize("deleted", [False, True])
def test_a_reserve_recovers_a_restored_disk_and_disowns_its_ledger(local, tmp_path, deleted):
    reserve = local.create().split(8, tmp_path / "reserve")
    stale = restore_the_disk_after_a_signature(local, tmp_path)
    if deleted:
        local.lose_ledger()
    local.do("recover", reserve, "--yes")
    assert local.leaf() == 24

    local.restore(stale)
    with pytest.raises(RollbackError, match="before a recovery"):
        local.sign()
    assert "leaves are gone" in local.run("recover", "--skip", 0, "--yes").err
    local.do("recover", "--from-witness")
    assert local.leaf() == 25


def test_a_damaged_witness_is_refused(site):
    site.sign()
    (witness,) = site.home.rglob("*.witness")
    witness.write_text(witness.read_text().replace('"number": 3', '"number": 1'))
    with pytest.raises(StateError, match=r"witness.*damaged"):
        site.sign()
    assert site.run("recover", "--from-witness").code == 7
    site.do("recover", "--skip", 0, "--yes")
    assert site.leaf() == 1


def test_another_key_s_ledger_is_refused_and_left_alone(local, tmp_path):
    foreign = Site(tmp_path, "foreign").create().back_up()
    local.create().restore(foreign)
    with pytest.raises(StateError, match="another key"):
        local.sign()
    assert local.run("recover", "--from-witness").code == 6
    assert local.back_up() == foreign


@pytest.mark.parametrize("damaged", ["2", "3", "(SELECT max(number) FROM hbs_records)"])
def test_a_damaged_ledger_outweighs_a_witness_that_is_behind_it(local, tmp_path, damaged):
    local.create().sign()
    backup = shutil.copytree(local.home, tmp_path / "backup")
    local.sign()
    local.split(8, tmp_path / "export")
    local.lose_witness()
    shutil.copytree(backup, local.home)
    local.sql(f"UPDATE hbs_records SET hash = '' WHERE number = {damaged}")
    local.do("recover", "--from-witness")
    assert local.free() == set(range(2, 24))

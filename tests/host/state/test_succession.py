"""A recovery by one user ends what another user's witness vouches for."""

import shutil

import pytest

from hbs_sign.errors import RollbackError
from tests.support.mishaps import files_under
from tests.support.state_sites import Site


@pytest.fixture
def first(local):
    return local.create()


@pytest.fixture
def second(first, tmp_path):
    """Another user of the same folder."""
    return Site(tmp_path, first.name, home=tmp_path / "second-home")


def snapshot(site):
    saved = shutil.copytree(site.folder, site.folder.with_name("saved"))
    return lambda: (shutil.rmtree(site.folder), shutil.copytree(saved, site.folder))


def take_over_unseen(site, hidden):
    """Recover while another user's home is out of reach, as on another machine."""
    away = hidden.home.rename(hidden.home.with_name("away"))
    done = site.do("recover", "--skip", 0, "--yes")
    away.rename(hidden.home)
    return done


@pytest.mark.parametrize("mishap", ["ledger lost", "ledger restored", "folder restored"])
def test_a_superseded_witness_vouches_for_nothing(first, second, mishap):
    ledger, restore_folder = first.back_up(), snapshot(first)
    assert second.do("recover", "--skip", 2, "--yes")["warnings"] == []
    assert second.leaf() == 2
    {
        "ledger lost": first.lose_ledger,
        "ledger restored": lambda: first.restore(ledger),
        "folder restored": restore_folder,
    }[mishap]()

    assert first.run("status").code in (6, 7)
    refusal = first.run("recover", "--from-witness")
    assert (refusal.code, "as that user" in refusal.err) == (7, True)
    second.do("recover", "--from-witness")
    assert second.leaf() == 3


def test_skipping_learns_what_other_users_witnesses_saw(first, second, tmp_path):
    restore_folder = snapshot(first)
    second.do("recover", "--skip", 0, "--yes")
    second.sign()
    second.split(8, tmp_path / "export")
    restore_folder()
    first.do("recover", "--skip", 0, "--yes")
    assert first.free() == set(range(1, 24))
    first.lose_ledger()
    assert second.run("recover", "--from-witness").code == 7


def test_an_old_witness_costs_no_leaf_that_was_merged_since(first, second, tmp_path):
    reserve = first.split(8, tmp_path / "reserve")
    second.do("recover", "--skip", 0, "--yes")
    second.do("merge", reserve)
    second.lose_ledger()
    second.do("recover", "--from-witness")
    assert first.run("status").code == 7
    assert first.do("recover", "--skip", 0, "--yes")["remaining"] == 32


def test_a_witness_out_of_reach_is_named_and_the_key_s_folder_still_tells_it(first, second):
    (warning,) = take_over_unseen(second, first)["warnings"]
    assert str(first.home) in warning and "never sign or recover with it" in warning
    second.sign()
    first.lose_ledger()
    assert first.run("recover", "--from-witness").code == 7


def test_a_user_who_has_seen_the_recovery_remembers_it(first, second):
    restore_folder = snapshot(first)
    take_over_unseen(second, first)
    assert first.run("status").code == 7
    restore_folder()
    with pytest.raises(RollbackError, match="before a recovery by"):
        first.sign()


def test_a_reserve_ends_the_ledger_for_its_last_user_too(first, second, tmp_path):
    reserve = first.split(8, tmp_path / "reserve")
    restore_folder = snapshot(first)
    second.do("recover", reserve)
    restore_folder()
    assert first.run("status").code == 7
    before = files_under(tmp_path)
    assert "leaves are gone" in first.run("recover", "--skip", 0, "--yes").err
    assert files_under(tmp_path) == before


def test_recovering_a_copy_leaves_another_user_s_original_alone(first, tmp_path):
    reserve, elsewhere = first.split(8, tmp_path / "reserve"), Site(tmp_path, "elsewhere")
    shutil.copytree(first.folder, elsewhere.folder, dirs_exist_ok=True)
    elsewhere.do("recover", reserve)
    assert (first.leaf(), elsewhere.leaf()) == (0, 24)


def test_a_notice_is_not_written_through_a_link(first, second, tmp_path):
    first.do("recover", "--skip", 0, "--yes")
    (notice,) = first.folder.glob("*.superseded")
    (witness,) = first.home.rglob("*.witness")
    bait = tmp_path / "bait"
    bait.write_text("precious")
    witness.with_name(notice.name.replace(first.key.name, witness.name)).symlink_to(bait)
    assert second.do("recover", "--skip", 0, "--yes")["warnings"] == []
    assert bait.read_text() == "precious"


def test_a_damaged_notice_stops_signing_until_the_next_recovery(first):
    first.do("recover", "--skip", 0, "--yes")
    next(first.folder.glob("*.superseded")).write_text("{")
    assert "notice" in first.run("status").err
    first.do("recover", "--skip", 0, "--yes")
    assert first.leaf() == 0


def test_each_step_that_rests_on_the_operator_says_so(first, tmp_path):
    assert "one place only" in first.run("split", "--leaves", 1, "-o", tmp_path / "export").err
    assert "nothing can check" in first.run("recover", "--skip", 1, "--yes").err
    first.lose_ledger()
    assert "trusts the witness" in first.run("recover", "--from-witness").err

"""An export is taken once: not twice by look-alikes, and not never after a failure."""

import shutil

import pytest

from tests.support import mishaps, tool
from tests.support.mishaps import files_under
from tests.support.state_sites import Site


@pytest.fixture
def export(local, tmp_path):
    return local.create().split(8, tmp_path / "reserve.export")


@pytest.fixture
def taker(tmp_path):
    return Site(tmp_path, "taker")


def kill_an_import(site, export):
    """Die with the claim in the file, and nothing committed."""
    assert mishaps.killed_at_sync(5, lambda: site.run("import", export))
    assert "claim" in export.read_text() and site.run("status").code


def test_of_two_containers_of_one_image_one_wins_whenever_the_second_starts(local, tmp_path):
    local.create()
    for point in range(12):
        export = local.split(1, tmp_path / f"{point}.export")
        one, other = (Site(tmp_path, "job", home=tmp_path / f"{n}{point}") for n in "ab")
        codes = []

        def rival(one=one, other=other, export=export, codes=codes):
            own = one.folder.rename(tmp_path / "own disk")
            other.folder.mkdir()
            codes.append(other.run("import", export).code)
            shutil.rmtree(other.folder)
            own.rename(one.folder)

        with mishaps.at_sync(point, rival):
            codes.append(one.run("import", export).code)
        assert sorted(codes) == [0, 7]
        shutil.rmtree(one.folder)


@pytest.mark.parametrize("point", range(9))
def test_a_failed_import_leaves_the_export_free_and_nothing_behind(export, taker, tmp_path, point):
    before = export.read_bytes()
    with mishaps.at_sync(point, mishaps.disk_full):
        assert taker.run("import", export).code in (4, 6)
    if not taker.ledger.exists():
        assert export.read_bytes() == before
    other = Site(tmp_path, "other", home=taker.home)
    assert other.do("import", export)["count"] == 8
    assert not taker.ledger.exists()


def test_an_unfinished_import_is_named_and_can_be_finished(export, taker, local, tmp_path):
    kill_an_import(taker, export)
    for attempt in (
        Site(tmp_path, "other").run("import", export),
        Site(tmp_path, "other").run("import", "--dry-run", export),
        local.run("merge", export),
    ):
        assert attempt.code == 7 and "destroy" not in attempt.err
        assert all(word in attempt.err for word in (str(taker.ledger), "unfinished", "--cancel"))
    taker.do("import", export)
    assert taker.leaf() == 24


def test_an_unfinished_import_is_cancelled_on_the_operator_s_word(export, taker, local):
    before = export.read_bytes()
    assert local.run("import", "--cancel", "--yes", export).code == 2
    kill_an_import(taker, export)
    assert "Confirm with --yes" in local.run("import", "--cancel", export).err
    local.do("import", "--cancel", "--yes", export)
    assert export.read_bytes() == before
    assert local.do("merge", export)["remaining"] == 32
    assert taker.run("import", export).code == 7


def test_an_import_that_committed_is_not_cancelled_but_finished(export, taker, local):
    taker.do("import", export)
    export.write_text("".join(line for line in export.open() if '"imported"' not in line))
    assert "log shows it" in local.run("import", "--cancel", "--yes", export).err
    assert taker.do("import", export)["remaining"] == 8
    assert "marked as taken" in local.run("merge", export).err


@pytest.mark.parametrize("command", [["import"], ["merge"], ["recover", "--yes"]])
def test_an_export_that_cannot_be_marked_needs_the_operator_s_word(
    export, local, taker, tmp_path, command
):
    site, before = taker if command == ["import"] else local, files_under(tmp_path)
    with mishaps.read_only([export]):
        refusal = site.run(*command, export)
        assert (refusal.code, "--allow-unmarked" in refusal.err) == (4, True)
        assert "cannot be marked" in site.do("import", "--dry-run", export)["warnings"][0]
        assert files_under(tmp_path) == before
        assert "would reuse" in site.do(*command, "--allow-unmarked", export)["warnings"][-1]
        assert site.run(*command, "--allow-unmarked", export).code == 7


def test_a_dry_run_asks_the_key_the_ledger_and_the_witness(export, local, taker, tmp_path):
    copy = shutil.copy(export, tmp_path / "copy")
    report = local.do("import", "--dry-run", export)
    assert report["warnings"] == report["notes"] == []
    assert "not checked against a key" in taker.do("import", "--dry-run", export)["notes"][0]
    assert Site(tmp_path, "stranger").create().run("import", "--dry-run", export).code == 5
    taker.do("import", export)
    assert "witness" in Site(tmp_path, "new", home=taker.home).run("import", "--dry-run", copy).err
    taker.lose_witness()
    assert "log shows it" in taker.run("import", "--dry-run", copy).err
    local.restore(b"garbage" * 999)
    assert "not checked against the ledger" in local.run("import", "--dry-run", copy).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["", "\x1a", "\0\0", "-- \nSent from a phone\n" * 9, "{}\n[1]"])
def test_only_a_real_mark_counts_however_the_file_is_saved(
    local, taker, tmp_path, encoding, ending
):
    def save_again(text, how):
        export.write_bytes((text.replace("\n", "\r\n") + ending).encode(how))

    export = tmp_path / "export"
    local.create().sign()
    local.do("move", "-o", export)
    save_again(export.read_text(), encoding)
    assert taker.do("import", export)["count"] == 31
    assert "marked as taken" in local.run("merge", export).err
    save_again(export.read_text(encoding), "utf-16")
    assert "marked as taken" in local.run("merge", export).err


def test_a_ledger_older_than_an_export_is_not_told_that_the_export_was_taken(local, tmp_path):
    backup, home = local.create().back_up(), shutil.copytree(local.home, tmp_path / "old home")
    export = local.split(8, tmp_path / "export")
    local.restore(backup)
    local.home = home
    assert "is an old copy" in local.run("merge", export).err
    assert local.do("recover", "--yes", export)["remaining"] == 8


def test_two_imports_of_one_export_in_like_places_show_in_an_audit(export, taker, tmp_path):
    copy = shutil.copy(export, tmp_path / "copy")
    taker.do("import", export)
    first = taker.ledger.rename(tmp_path / "first.state")
    taker.lose_witness()
    taker.do("import", copy)
    audit = tool.run("audit", "--json", "-k", taker.key, "--state", first, "--state", taker.ledger)
    assert [finding["kind"] for finding in audit.json["findings"]] == ["reuse"]

"""Split, merge, move and retire: a leaf is only ever in one ledger."""

import json
import shutil
import stat

import pytest

from hbs_sign.errors import OutputError, PolicyError
from hbs_sign.ledger import exporting
from hbs_sign.support.document import Format
from tests.support.state_sites import STATELESS, Site


@pytest.fixture
def export(tmp_path):
    return tmp_path / "leaves.export"


def test_two_sites_share_a_key_and_merge_again(site, make_site, export, tmp_path):
    second = make_site("second")
    assert second.do("import", site.split(10, export))["leaves"] == [[22, 31]]
    assert second.key.read_bytes() == site.key.read_bytes()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (export, second.key)} == {0o600}
    assert (site.leaf(), second.sign(b"theirs").leaf) == (0, 22)
    status = site.status()
    assert (status.capacity, status.used, status.remaining, status.elsewhere) == (32, 1, 21, 10)

    second.do("move", "-o", tmp_path / "back")
    site.do("merge", tmp_path / "back")
    assert site.free() == set(range(32)) - {0, 22}
    assert site.status().elsewhere == 0
    assert site.sign(b"theirs").reused
    assert site.do("audit")["findings"] == []


def test_a_key_moves_there_and_back_with_its_log(site, make_site, tmp_path):
    second = make_site("second")
    site.sign(b"first")
    site.do("move", "-o", tmp_path / "there")
    with pytest.raises(PolicyError, match="moved"):
        site.sign()
    assert (site.status().standing, site.status().remaining) == ("moved", 0)
    second.do("import", tmp_path / "there")
    assert second.sign(b"first").reused
    assert second.leaf() == 1
    second.do("move", "-o", tmp_path / "back")
    assert "merge" in site.run("import", tmp_path / "back").err
    site.do("merge", tmp_path / "back")
    assert site.leaf() == 2
    assert site.sql("SELECT count(*) FROM hbs_records WHERE $KEY AND event = 'signed'") == [(3,)]


def test_a_key_moves_from_its_file_to_a_database(local, server, export):
    local.create().sign()
    local.do("move", "-o", export)
    url = server.url("first")
    local.do("import", "--state", url, export)
    assert local.do("status", "--state", url)["free"] == [[1, 31]]
    assert local.status().standing == "moved"


def test_the_source_gives_leaves_up_before_the_export_exists(site, export, monkeypatch):
    def full_disk(*_, **__):
        raise OutputError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(exporting, "write_atomically", full_disk)
        assert "--resume" in site.run("split", "--leaves", 8, "-o", export).err
    assert site.free() == set(range(24))
    assert "--resume" in site.run("status").err
    assert site.run("move", "--resume", "-o", export).code == 2
    assert site.do("split", "--resume", "-o", export)["leaves"] == [[24, 31]]
    assert site.status().warnings == []
    assert site.run("split", "--resume", "-o", export.with_name("again")).code == 2


def test_a_refused_split_gives_nothing_up(site, export, tmp_path):
    taken = tmp_path / "taken"
    taken.write_text("precious")
    cases = [(33, export, 8), (0, export, 2), (-1, export, 2), (1, taken, 4), (1, site.key, 4)]
    cases += [(1, site.ledger, 4), (1, tmp_path / "no" / "folder", 4)]
    for count, output, code in cases:
        assert site.run("split", "--leaves", count, "-o", output).code == code
    assert (site.status().remaining, taken.read_text()) == (32, "precious")


def test_a_damaged_log_stops_a_move_before_it_gives_anything_up(site, export):
    site.sign()
    site.sql("DELETE FROM hbs_records WHERE $KEY AND number = 2")
    assert site.run("move", "-o", export).code == 6
    assert site.status().remaining == 31


def test_the_export_file_remembers_its_import(site, make_site, export):
    make_site("second").do("import", site.split(8, export))
    third = make_site("third")
    result = third.run("import", export)
    assert (result.code, "marked as taken" in result.err) == (7, True)
    assert not third.key.exists()
    assert site.run("merge", export).code == 7


def test_the_witness_catches_a_copy_of_an_imported_export(site, make_site, export):
    copy = shutil.copy(site.split(8, export), export.with_name("copy"))
    second = make_site("second")
    second.do("import", export)
    assert "witness" in make_site("third", second.home).run("import", copy).err
    second.lose_ledger()
    assert "witness" in second.run("import", copy).err


def test_the_ledger_catches_a_copy_of_a_merged_export(make_site, export, tmp_path):
    site = make_site("first").create(development=True)
    copy = shutil.copy(site.split(8, export), export.with_name("copy"))
    site.do("merge", export)
    site.split(8, tmp_path / "onward")
    site.lose_witness()
    assert "log shows it" in site.run("merge", copy).err
    assert site.status().remaining == 24


def test_an_export_of_another_key_is_refused(site, local, export):
    local.create().split(8, export)
    for command in ("merge", "import", "recover"):
        assert site.run(command, export).code == 5
    assert local.do("merge", export)["remaining"] == 32


def test_an_export_whose_range_was_edited_is_refused(local, export):
    fields = json.loads(local.create().split(8, export).read_text())
    del fields["checksum"]
    fields["leaves"] = [[0, 31]]
    export.write_text(json.dumps(Format("export", 1, ValueError).wrap(fields)))
    assert "altered" in Site(export.parent, "second").run("import", export).err


def test_a_backup_can_be_checked_without_being_taken(local, export, monkeypatch):
    monkeypatch.setenv("HBS_PASSPHRASE", "right")
    local.create(passphrase=b"right")
    assert local.do("split", "--leaves", 8, "-o", export)["warnings"] == []
    second, before = Site(export.parent, "second"), export.read_bytes()
    assert second.do("import", "--dry-run", export)["count"] == 8
    monkeypatch.setenv("HBS_PASSPHRASE", "wrong")
    assert second.run("import", "--dry-run", export).code == 5
    assert second.run("import", export).code == 5
    assert (export.read_bytes(), list(second.folder.iterdir())) == (before, [])


def test_a_retired_key_takes_and_gives_nothing(site, export, tmp_path):
    site.split(8, export)
    assert site.run("retire").code == 2
    assert site.do("retire", "--yes", "--reason", "rotation")["count"] == 24
    with pytest.raises(PolicyError, match="retired"):
        site.sign()
    assert site.run("merge", export).code == 9
    assert site.run("move", "-o", tmp_path / "moved").code == 9
    assert (site.status().standing, site.status().remaining) == ("retired", 0)
    assert "reason=rotation" in site.run("log", "-n", 1).out


def test_a_stateless_key_has_nothing_to_split(local, export):
    assert local.create(STATELESS).run("split", "--leaves", 1, "-o", export).code == 2

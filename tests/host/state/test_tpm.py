"""A TPM counter as the witness catches what the witness file cannot: a restored disk."""

import shutil
import subprocess

import pytest

from hbs_sign.errors import RollbackError, StateError
from hbs_sign.ledger import exporting
from hbs_sign.ledger.witnesses import tpm as counters
from tests.support.state_sites import STATELESS, Site
from tests.support.swtpm import running_tpm
from tools.rigs.sites import SMALL

pytestmark = pytest.mark.skipif(
    not (shutil.which("swtpm") and shutil.which("tpm2_nvread")),
    reason="swtpm and tpm2-tools are not installed",
)


@pytest.fixture
def tpm(monkeypatch):
    with running_tpm() as running:
        monkeypatch.setenv("TPM2TOOLS_TCTI", running.tcti)
        yield running


@pytest.fixture
def site(tpm, local):
    assert local.run("keygen", "-t", SMALL, "--witness", "tpm").code == 0
    return local


def snapshot_disk(site):
    """Returns the function that puts the key's folder and the home folder back as they are now."""
    files = {p: p.read_bytes() for top in (site.folder, site.home) for p in top.rglob("*.*")}
    return lambda: [path.write_bytes(data) for path, data in files.items()]


def crash_before_the_count(site, monkeypatch):
    def crash(_):
        raise StateError("crash")

    with monkeypatch.context() as patch, pytest.raises(StateError, match="crash"):
        patch.setattr(counters, "advance", crash)
        site.sign()


def test_a_counter_lies_in_the_owner_s_range(site):
    assert 0x01800000 <= int(site.status().witness.split()[-1], 16) <= 0x01BFFFFF


def test_a_restored_disk_is_refused_and_recovered_from_a_reserve(site, tpm, tmp_path):
    reserve = site.split(8, tmp_path / "reserve")
    restore = snapshot_disk(site)
    assert site.leaf() == 0
    tpm.stop()
    tpm.start()
    assert site.leaf() == 1
    restore()
    with pytest.raises(RollbackError, match="disk was restored"):
        site.sign()
    assert "restored too" in site.run("recover", "--from-witness").err
    site.do("recover", reserve)
    assert site.leaf() == 24
    assert site.status().witness.startswith("TPM counter")


def test_skipping_never_skips_less_than_the_tpm_counted(site):
    restore = snapshot_disk(site)
    used = {site.leaf(), site.leaf()}
    restore_current = snapshot_disk(site)
    restore()
    site.do("recover", "--skip", 0, "--yes")
    assert site.leaf() > max(used)
    restore_current()
    with pytest.raises(RollbackError):
        site.sign()


def test_a_restored_folder_is_recovered_from_the_witness_with_the_tpm_s_consent(site):
    backup = site.back_up()
    site.sign()
    site.restore(backup)
    site.do("recover", "--from-witness")
    assert site.leaf() == 1


def test_a_crash_before_the_count_loses_only_a_leaf(site, monkeypatch):
    crash_before_the_count(site, monkeypatch)
    assert site.status().used == 1
    assert site.leaf() == 1


def test_a_crashed_rival_cannot_match_the_count_of_a_split(site, monkeypatch, tmp_path):
    restore_start = snapshot_disk(site)
    crash_before_the_count(site, monkeypatch)
    restore_rival = snapshot_disk(site)
    restore_start()
    real_write = exporting.write_atomically

    def write_then_crash(*arguments, **options):
        real_write(*arguments, **options)
        raise StateError("crash")

    monkeypatch.setattr(exporting, "write_atomically", write_then_crash)
    site.run("split", "--leaves", 8, "-o", tmp_path / "export")
    assert (tmp_path / "export").exists()
    restore_rival()
    with pytest.raises(RollbackError):
        site.sign()


def test_without_its_tpm_a_key_does_not_sign_and_loses_nothing(site, tpm, monkeypatch):
    with running_tpm() as another:
        monkeypatch.setenv("TPM2TOOLS_TCTI", another.tcti)
        assert "TPM witness" in site.run("status").err
    with pytest.raises(StateError, match="TPM witness"):
        site.sign()
    monkeypatch.setenv("TPM2TOOLS_TCTI", tpm.tcti)
    assert site.leaf() == 0


def test_giving_up_a_dead_tpm_takes_the_user_s_word(site, monkeypatch, tmp_path):
    monkeypatch.setenv("TPM2TOOLS_TCTI", f"swtpm:path={tmp_path}/dead")
    assert site.run("recover", "--skip", 1, "--yes").code == 6
    site.do("recover", "--skip", 1, "--yes", "--witness", "user")
    assert site.leaf() == 1


@pytest.mark.parametrize("way", ["reserve", "skip", "skip without the TPM"])
def test_any_recovery_outdates_the_counter_of_a_witness_that_it_cannot_reach(site, tmp_path, way):
    reserve, restore = site.split(8, tmp_path / "reserve"), snapshot_disk(site)
    other, away = Site(tmp_path, site.name, home=tmp_path / "other"), tmp_path / "away"
    site.home.rename(away)
    arguments = {"reserve": [reserve], "skip": ["--skip", 0]}.get(way)
    done = other.do("recover", "--yes", *(arguments or ["--skip", 0, "--witness", "user"]))
    assert done["warnings"] == []
    other.sign()
    away.rename(site.home)
    shutil.rmtree(site.folder)
    site.folder.mkdir()
    restore()
    with pytest.raises(RollbackError, match="TPM counter"):
        site.sign()
    assert "superseded" in site.run("recover", "--from-witness").err


def test_an_owner_password_comes_from_the_environment(tpm, local, monkeypatch, tmp_path):
    subprocess.run(["tpm2_changeauth", "--tcti", tpm.tcti, "-c", "o", "owner"], check=True)
    export = Site(tmp_path, "source").create().split(8, tmp_path / "export")
    assert local.run("import", "--witness", "tpm", export).code == 6
    monkeypatch.setenv("HBS_TPM_OWNER_PASSWORD", "owner")
    local.do("import", "--witness", "tpm", export)
    assert local.leaf() == 24


def test_keygen_refuses_a_tpm_that_it_cannot_use_before_any_work(local, monkeypatch):
    assert local.run("keygen", "-t", STATELESS, "--witness", "tpm").code == 2
    assert "TPM2TOOLS_TCTI" in local.run("keygen", "-t", SMALL, "--witness", "tpm").err
    monkeypatch.setenv("PATH", str(local.folder))
    assert "install tpm2-tools" in local.run("keygen", "-t", SMALL, "--witness", "tpm").err
    assert list(local.folder.iterdir()) == []

"""Making keys: never over another, in any environment, and again after an interruption."""

import os
import shutil
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from hbs_sign.errors import KeyFileError, OutputError, StateError
from hbs_sign.keys.keyfile import read_key
from hbs_sign.ledger import creation, host, signing
from hbs_sign.ledger.creation import create_key
from hbs_sign.ledger.openkey import OpenKey
from hbs_sign.ledger.status import read_status
from hbs_sign.ledger.stores import filesystems
from hbs_sign.schemes import Tuning
from hbs_sign.support.message import Message
from tests.support.state_sites import Site
from tools.rigs.sites import SMALL


def interrupted_secret(site, monkeypatch, key_type=SMALL, **options):
    """Stop a keygen while it builds the tree, and return the seed that it had drawn."""
    seen = []

    def interrupt(_type, secret, *_, **__):
        seen.append(secret)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(creation, "generate", interrupt)
        site.create(key_type, **options)
    assert not site.key.exists()
    return seen[0]


def test_a_key_is_private_whatever_the_umask_and_never_changes(local):
    before = os.umask(0)
    try:
        local.create()
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (local.key, local.ledger)} == {0o600}
    content = local.key.read_bytes()
    local.sign()
    with pytest.raises(OutputError, match="already exists"):
        local.create()
    assert local.key.read_bytes() == content


def test_keygen_replaces_neither_a_ledger_nor_a_dangling_link(local, tmp_path):
    ledger = local.create().back_up()
    local.key.unlink()
    with pytest.raises(OutputError, match="ledger of a key"):
        local.create()
    assert local.back_up() == ledger
    local.key.symlink_to(tmp_path / "unplugged")
    with pytest.raises(OutputError, match="already exists"):
        local.create()


def test_of_racing_keygens_one_wins_and_all_can_sign(tmp_path):
    def build(number):
        try:
            made = create_key(tmp_path / "dev.key", SMALL, development=True)
        except OutputError:
            made = None
        with OpenKey(tmp_path / "dev.key") as key:
            return made, signing.sign(key, Message(bytes([number])), Tuning()).leaf

    with ThreadPoolExecutor(6) as pool:
        made, leaves = zip(*pool.map(build, range(6)), strict=True)
    assert (made.count(None), sorted(leaves)) == (5, list(range(6)))


def test_two_paths_to_one_key_share_its_ledger(local, tmp_path):
    local.create()
    by_file, by_folder, hard = (Site(tmp_path, name, home=local.home) for name in "abc")
    by_file.key.symlink_to(local.key)
    (tmp_path / "dépôt de clés?#").symlink_to(local.folder)
    by_folder.key = tmp_path / "dépôt de clés?#" / local.key.name
    assert [local.leaf(), by_file.leaf(), by_folder.leaf()] == [0, 1, 2]
    hard.key.hardlink_to(local.key)
    with pytest.raises(StateError, match=f"missing.*last seen at {local.ledger}"):
        hard.sign()


def test_a_key_s_folder_can_have_any_name_and_be_renamed(tmp_path):
    site = Site(tmp_path, "clé 100% ?#").create()
    site.sign()
    site.folder.rename(tmp_path / "renamed")
    assert Site(tmp_path, "renamed", home=site.home).leaf() == 1


@pytest.mark.parametrize("passphrase", [None, b"secret"])
def test_an_interrupted_keygen_goes_on_with_its_seed(local, monkeypatch, passphrase):
    secret = interrupted_secret(local, monkeypatch, passphrase=passphrase)
    partial = local.folder / "product.key.partial"
    assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert (secret.hex() in partial.read_text()) == (passphrase is None)
    with pytest.raises(KeyFileError, match="another passphrase"):
        local.create(passphrase=b"another")
    local.create(passphrase=passphrase)
    assert read_key(local.key).unlock(passphrase) == secret
    assert not partial.exists()


def test_a_resumed_keygen_does_not_redo_its_work(local):
    def stop_midway(_label, done, total):
        if total // 2 <= done < total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        local.create("lms-sha256-192-h15-w1", progress=stop_midway)
    reports = []
    local.create("lms-sha256-192-h15-w1", progress=lambda _, *counts: reports.append(counts))
    assert min(done for done, _ in reports) >= reports[0][1] // 4
    assert local.leaf() == 0


def test_one_seed_never_becomes_two_keys(local, monkeypatch, tmp_path):
    secret = interrupted_secret(local, monkeypatch)
    backup = shutil.copytree(local.folder, tmp_path / "backup")
    assert (
        read_key(Site(tmp_path, "local", home=tmp_path / "elsewhere").create().key).unlock(None)
        != secret
    )

    for should_resume in (True, False):
        shutil.rmtree(local.folder)
        shutil.copytree(backup, local.folder)
        assert (read_key(local.create().key).unlock(None) == secret) == should_resume


def test_another_type_starts_afresh(local, monkeypatch):
    secret = interrupted_secret(local, monkeypatch, "lms-sha256-h5-w4")
    assert read_key(local.create().key).unlock(None) != secret


def test_a_compact_key_keeps_little_and_copes_with_split_ranges(local, tmp_path):
    local.create("lms-sha256-192-h15-w1", compact=True)
    other = Site(tmp_path, "other")
    other.do("import", local.split(1000, tmp_path / "export"))
    assert [local.leaf(), other.leaf(), other.leaf(), local.leaf()] == [0, 31768, 31769, 1]
    for site in (local, other):
        assert site.status().compact
        assert 0 < (site.folder / "product.key.cache").stat().st_size < 8192


def test_a_container_without_a_home_a_user_or_a_machine_id_just_works(tmp_path, monkeypatch):
    def nobody():
        raise KeyError

    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "read-only"))
    real_access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: path != tmp_path and real_access(path, mode)
    )
    (tmp_path / "work").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "work"))
    monkeypatch.setattr(host.getpass, "getuser", nobody)
    monkeypatch.setattr(host, "_installation_id", bytes)
    create_key(tmp_path / "work" / "key", SMALL)
    with OpenKey(tmp_path / "work" / "key") as key:
        assert signing.sign(key, Message(b"image"), Tuning()).leaf == 0
        assert read_status(key).witness.startswith(str(tmp_path / "work" / "mcuboot-hbs-"))


@pytest.fixture
def mount(local, monkeypatch, tmp_path):
    """Makes the mount table say that the site's folder is a file system of the given type."""

    def pretend(kind):
        place = str(local.folder).replace("l", "\\154")  # as the kernel escapes a space
        table = f"/dev/a / ext4 rw 0 0\nx {place} ext4 rw 0 0\nx {place} {kind} rw 0 0\n"
        (tmp_path / "mounts").write_text(table + f"x {place}-other nfs rw 0 0\n")

    monkeypatch.setattr(filesystems, "MOUNT_TABLE", tmp_path / "mounts")
    return pretend


@pytest.mark.parametrize("kind", ["nfs", "nfs4", "cifs", "9p", "fuse.sshfs", "virtiofs"])
def test_a_ledger_on_a_network_file_system_is_refused(local, mount, kind):
    mount(kind)
    with pytest.raises(StateError, match=kind):
        local.create()
    assert list(local.folder.iterdir()) == []
    mount("overlay")
    local.create().sign()
    mount(kind)
    with pytest.raises(StateError, match="locks cannot be trusted"):
        local.sign()


def test_a_development_key_on_a_share_only_warns(local, mount):
    mount("9p")
    assert "locks cannot be trusted" in local.create(development=True).sign().warnings[0]


def test_a_key_on_a_share_may_keep_its_ledger_elsewhere(local, mount, tmp_path):
    mount("nfs")
    local.state = str(tmp_path / "ledger")
    assert local.create().leaf() == 0

"""Atomic writes, with and without the features that only some file systems have."""

import errno
import os
import stat

import pytest

from hbs_sign.errors import OutputError
from hbs_sign.support import files
from hbs_sign.support.files import check_writable, write_atomically
from hbs_sign.support.outputs import same_file


@pytest.fixture(params=["unnamed files", "named files", "no hard links"])
def path(request, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param != "unnamed files":
        monkeypatch.setattr(files, "_open_unnamed", lambda *_: None)
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    return tmp_path / ("f" * 250)


def test_a_replaced_file_keeps_its_mode_and_its_links(path):
    check_writable(path)
    write_atomically(path, b"old", mode=0o640, overwrite=False)
    link = path.with_name("link")
    link.symlink_to(path)
    write_atomically(link, iter([b"n", b"ew"]))
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o640)
    assert sorted(path.parent.iterdir()) == [path, link]


def test_a_failed_write_leaves_the_old_file_alone(path):
    def chunks():
        yield bytes(1 << 16)
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(b"old")
    with pytest.raises(OutputError, match="No space"):
        write_atomically(path, chunks())
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


def test_a_file_that_appears_meanwhile_is_not_replaced(path):
    def chunks():
        path.write_bytes(b"theirs")
        yield b"ours"

    with pytest.raises(OutputError, match="already exists"):
        write_atomically(path, chunks(), overwrite=False)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"theirs", [path])


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"data")
    assert os.read(reader, 9) == b"data"
    os.close(reader)


@pytest.mark.parametrize("name", [".", "absent/file", "file/below", "n" * 300])
def test_an_impossible_output_is_found_beforehand(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="cannot write"):
        check_writable(tmp_path / name)


def test_a_file_that_vanishes_while_it_is_compared_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "isfile", lambda _: True)
    assert not same_file(tmp_path / "journal", tmp_path / "key")

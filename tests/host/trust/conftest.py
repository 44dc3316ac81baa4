from pathlib import Path

import pytest

from tests.support.firmware import IMAGE, firmware
from tests.support.tool import fails, leaves_used, ok
from tests.support.trust import keygen, write_list


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds app.bin, the keys owner, product and spare, and the factory list 1.toml."""
    monkeypatch.chdir(tmp_path)
    Path("app.bin").write_bytes(firmware())
    keygen("owner", "product", "spare")
    write_list(1, {"owner": "trust bootloader", "product": "images"})
    return tmp_path


@pytest.fixture
def release():
    """Signs app.bin as a version, and returns the image."""

    def sign(key, version, *options):
        output = Path(f"{key}-{version}.img")
        ok(
            "sign",
            "-k",
            f"{key}.key",
            "--tune",
            0,
            *IMAGE,
            "-v",
            version,
            *options,
            "app.bin",
            output,
        )
        return output

    return sign


@pytest.fixture
def refused(folder):
    """Check that a command fails in one line, writes no file and spends no leaf of its -k."""

    def check(code, cause, *arguments):
        key = Path(arguments[arguments.index("-k") + 1]).with_suffix(".key")
        used, before = leaves_used(key), set(folder.iterdir())
        fails(code, cause, *arguments)
        assert (leaves_used(key), set(folder.iterdir())) == (used, before)

    return check

"""CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS is split as CMake and the shell split it in a stock build."""

import json
import shutil
import struct
import subprocess
import sys

import pytest

from tests.support.build_folder import WEST_FILES, succeed, write

CASES = {
    r"--custom-tlv 0xa0 \"solo\"": ["--custom-tlv", "0xa0", "solo"],
    r"\"two words\" next": ["two words", "next"],
    r"\"two   spaces\"": ["two spaces"],
    r"'two   spaces'": ["two   spaces"],
    r"--dependencies \"(1, 1.2.3)\"": ["--dependencies", "(1, 1.2.3)"],
    r"--boot-record=\"a b\"c": ["--boot-record=a bc"],
    r"\"it\'s\"": ["it's"],
    r"'\"a b\"'": [r"a\ b"],
    r"back\\\\slash": [r"back\slash"],
    r"\"\" clé": ["", "clé"],
}


@pytest.fixture
def split(monkeypatch):
    monkeypatch.syspath_prepend(WEST_FILES)
    from hbs_west.recipe import split_extra_arguments

    return split_extra_arguments


@pytest.mark.parametrize("text", CASES)
def test_the_words(split, text):
    assert split(text) == CASES[text]


@pytest.mark.skipif(
    not (shutil.which("cmake") and shutil.which("make")), reason="needs CMake and make"
)
def test_cmake_and_the_shell_give_those_words(tmp_path):
    write(tmp_path / "show.py", "import json, sys", "print('words', json.dumps(sys.argv[1:]))")
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(words NONE)"]
    for text in CASES:
        lines += [
            f"separate_arguments(words UNIX_COMMAND [=[{text}]=])",
            f'list(APPEND commands COMMAND "{sys.executable}" "{tmp_path}/show.py" ${{words}})',
        ]
    write(tmp_path / "CMakeLists.txt", *lines, "add_custom_target(show ALL ${commands})")
    subprocess.run(["cmake", "-G", "Unix Makefiles", "."], cwd=tmp_path, check=True)
    log = subprocess.check_output(["cmake", "--build", "."], cwd=tmp_path, text=True)
    shown = [line[6:] for line in log.splitlines() if line.startswith("words ")]
    assert list(map(json.loads, shown)) == list(CASES.values())


def test_the_image_has_those_words_and_files_start_at_the_build(plain, keys):
    plain.file("../notes").write_bytes(b"from a file")
    extra = r"<extra>--custom-tlv 0xa0 \"two words\" --custom-tlv-file 0xa1 ../notes"
    plain.write_recipe(extra, key=keys.private("product"))
    succeed(plain.sign())
    image = plain.file("zephyr.signed.bin").read_bytes()
    assert struct.pack("<HH", 0xA0, 9) + b"two words" in image
    assert struct.pack("<HH", 0xA1, 11) + b"from a file" in image


def test_an_unclosed_quote_is_named(plain):
    plain.write_recipe(r"<extra>--boot-record \"open")
    assert "unclosed quote" in plain.build_step().stderr

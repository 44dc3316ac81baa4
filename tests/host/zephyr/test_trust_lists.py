"""A build with a trust list: its factory files, and the keys that it signs with."""

import json

import pytest
from intelhex import IntelHex

from tests.support.build_folder import WEST_FILES, python, succeed, tool, write

FLASH = 0x0800_0000


def source(path, keys, serial, **rights):
    entries = (
        f'[[key]]\nfile = "{keys.public(k)}"\nmay = {json.dumps(v)}' for k, v in rights.items()
    )
    write(path, 'product = "sensor"', f"serial = {serial}", *entries)
    return path


@pytest.fixture(scope="module")
def lists(keys, tmp_path_factory):
    """`spare` is the owner. List 2 takes image 0 from `product`, and gives it to `stranger`."""
    folder = tmp_path_factory.mktemp("lists")
    source(folder / "1.toml", keys, 1, spare=["trust"], product=["images"])
    later = {"spare": ["trust"], "product": ["image:1"], "stranger": ["images"]}
    source(folder / "2.toml", keys, 2, **later)
    for name, signer in (("2.bin", "spare"), ("usurped.bin", "product")):
        tool("trust", "sign", *keys.options(signer), folder / "2.toml", folder / name)
    tool(
        "trust",
        "factory",
        folder / "1.toml",
        folder / "1.hex",
        "--address",
        FLASH + 0x4000,
        "--size",
        0x2000,
    )
    return folder


@pytest.fixture
def listed(plain, lists):
    settings = ["MCUBOOT=y", "BOOT_HBS=y", "BOOT_HBS_TRUST=y", "BOOT_SIGNATURE_TYPE_NONE=y"]
    plain.configure("mcuboot", settings)
    plain.file("hbs-trust.hex", "mcuboot").write_bytes((lists / "1.hex").read_bytes())
    return plain


@pytest.mark.parametrize(
    ("factory", "key", "options", "fault"),
    [
        ("1.toml", "product", [], None),
        ("1.toml", "stranger", [], "does not name"),
        ("1.toml", "product", ["--trust", "2.bin"], "but not image 0"),
        ("1.toml", "product", ["--trust", "2.bin", "--image-number", 1], None),
        ("1.toml", "stranger", ["--trust", "usurped.bin"], "does not follow"),
        ("2.toml", "stranger", ["--trust", "2.bin"], None),
    ],
)
def test_the_build_refuses_a_key_that_a_new_device_would(keys, lists, factory, key, options, fault):
    result = python(WEST_FILES / "trust_step.py", factory, keys.public(key), *options, cwd=lists)
    assert result.returncode == bool(fault), result.stderr
    assert (fault or "") in result.stderr


def test_west_signs_with_a_new_key_only_under_the_list_that_brings_it(listed, keys, lists):
    used = keys.used("stranger")
    listed.write_recipe("--trust", lists / "usurped.bin")
    result = listed.sign(*keys.options("stranger"))
    assert (result.returncode, keys.used("stranger")) == (5, used)
    assert "would not boot this image on a new device" in " ".join(result.stderr.split())

    succeed(listed.sign("--no-hex", *keys.options("stranger"), "--trust", lists / "2.bin"))
    tool("verify", "--trust", lists / "1.toml", listed.file("zephyr.signed.bin"))


def test_the_factory_file_leads_the_reset_to_the_bootloader(lists, tmp_path):
    code, bootloader, factory = bytes(range(200)), tmp_path / "zephyr.hex", tmp_path / "factory.hex"
    contents = IntelHex()
    contents.puts(FLASH + 0xC000, code)
    contents.write_hex_file(bootloader)
    step = WEST_FILES / "factory_step.py"
    succeed(python(step, bootloader, lists / "1.hex", factory, "--reset-address", FLASH))

    vectors, store, rest = (
        (FLASH, FLASH + 64),
        (FLASH + 0x4000, FLASH + 0x6000),
        contents.segments(),
    )
    assert IntelHex(str(bootloader)).segments() == [vectors, *rest]
    joined = IntelHex(str(factory))
    assert joined.segments() == [vectors, store, *rest]
    assert joined.gets(FLASH, 64) == code[:64]

"""The west commands on one hybrid build that has only public keys, and beside a stock build."""

import shutil

import pytest
from intelhex import IntelHex

from tests.support.build_folder import WEST_FILES
from tests.support.firmware import dissect
from tests.workspace.project import Project, require_workspace, run

QUOTES = r'"--custom-tlv 0xa0 \"solo\" --custom-tlv 0xa1 \"two words\""'
UNSIGNED = "nothing was programmed, because blink must be signed first"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require_workspace()
    project = Project(tmp_path_factory.mktemp("hybrid"))
    kinds = {"spare": "lms-sha256-h5-w4", "ecdsa": "ecdsa-p256"}
    kinds |= {"product": kinds["spare"], "stranger": kinds["spare"], "other": kinds["ecdsa"]}
    for name, kind in kinds.items():
        key = project.source / f"{name}.key"
        project.sign_tool("keygen", "-t", kind, "-k", key)
        project.sign_tool("getpub", "-k", key, "-e", "pem", "-o", key.with_suffix(".pem"))
    project.use_key(
        project.source / "product.pem",
        'SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES="spare.pem"',
        "SB_CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y",
        'SB_CONFIG_BOOT_SIGNATURE_KEY_FILE="ecdsa.pem"',
    )
    project.write("prj.conf", "CONFIG_BUILD_OUTPUT_HEX=y")
    assert "Not signed" in project.build("--sysbuild").stdout
    return project


@pytest.fixture
def hybrid(built, tmp_path):
    """A copy of the build, as on the machine that has the keys."""
    project = Project(tmp_path)
    project.source = built.source
    shutil.copytree(built.build_dir, project.build_dir)
    return project


def keys(project, *names):
    return [word for name in names for word in ("-k", project.source / f"{name}.key")]


@pytest.mark.parametrize("named", [None, "zephyr.bin", "zephyr.elf"])
def test_only_the_bootloaders_keys_sign(hybrid, named):
    options = ["--bootloader", hybrid.output(named, "mcuboot")] if named else []
    for pair, untrusted in [(("stranger", "ecdsa"), "stranger"), (("spare", "other"), "other")]:
        log = hybrid.west("hbs-sign", *options, *keys(hybrid, *pair), check=False).stdout
        assert f"does not trust {hybrid.source / untrusted}.key" in log
    image = hybrid.output("zephyr.signed.bin")
    assert not image.exists()

    hybrid.west("hbs-sign", *options, *keys(hybrid, "spare", "ecdsa"))
    hybrid.sign_tool("verify", *keys(hybrid, "spare", "ecdsa"), image)


def test_the_classical_files_have_the_same_hash_and_address(hybrid):
    hybrid.west("hbs-sign", *keys(hybrid, "product", "ecdsa"))
    hybrid.west("hbs-sign", *keys(hybrid, "ecdsa"), "--classical-only")
    new, old = (IntelHex(str(hybrid.output(f"zephyr.{x}signed.hex"))) for x in ("", "classical."))
    assert old.minaddr() == new.minaddr()
    assert dissect(old.tobinstr())[0] == dissect(new.tobinstr())[0]
    assert [kind for kind, _ in dissect(old.tobinstr())[1]] == [0x10, 0x01, 0x22]


@pytest.mark.parametrize(
    "command", [["flash"], ["flash", "-r", "pyocd"], ["flash", "-r", "hbs-renode"], ["simulate"]]
)
def test_an_unsigned_build_is_not_programmed(built, command):
    result = built.west(*command, "--skip-rebuild", check=False)
    assert result.returncode
    assert UNSIGNED in result.stdout
    assert result.stdout.count("using runner") == 1


def test_the_bootloader_alone_may_be_programmed(built):
    # The runner gets as far as looking for its program, so no probe on the desk is touched.
    options = ["--skip-rebuild", "--domain", "mcuboot", "-r", "jlink", "--commander", "absent"]
    assert "required program absent" in built.west("flash", *options, check=False).stdout


def test_west_sign_signs_a_sysbuild_through_the_alias(hybrid, tmp_path, monkeypatch):
    monkeypatch.setenv("WEST_CONFIG_GLOBAL", str(tmp_path / "westconfig"))
    run("west", "config", "--global", "alias.sign", "hbs-sign")
    both = keys(hybrid, "product", "ecdsa")
    hybrid.west("sign", "-t", "imgtool", "--", *both)
    hybrid.sign_tool("verify", *both, hybrid.output("zephyr.signed.hex"))

    log = hybrid.west("sign", "--if-tool-available", "--tool", "rimage").stdout
    assert "rimage target not defined" in log


def test_quotes_give_the_tlvs_of_a_stock_build(project):
    project.keygen()
    settings = ["CONFIG_BOOTLOADER_MCUBOOT=y", f"CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS={QUOTES}"]
    project.write("prj.conf", *settings, "CONFIG_MCUBOOT_GENERATE_UNSIGNED_IMAGE=y")
    project.build("--no-sysbuild")
    image = project.output("zephyr.signed.bin", image="")
    stock = dissect(image.read_bytes())[0]
    tlvs = stock[stock.rindex(b"\x08\x69") :]
    assert b"solo" in tlvs
    assert b"two words" in tlvs

    project.west("hbs-sign", "-k", project.key, "--tune", "0")
    assert dissect(image.read_bytes())[0] == stock

    # This time the module records the commands, and of a script that is not Zephyr's own.
    key = project.key.relative_to(project.source)
    project.write("prj.conf", *settings, "CONFIG_HBS_SIGN=y", f'CONFIG_HBS_SIGN_KEY_FILE="{key}"')
    project.write(
        "own.cmake",
        "include(${ZEPHYR_BASE}/cmake/mcuboot.cmake)",
        "set_property(GLOBAL APPEND PROPERTY extra_post_build_commands",
        "  COMMAND ${CMAKE_COMMAND} -E copy zephyr.signed.bin update.bin)",
    )
    project.build("--no-sysbuild", "--", "-DHBS_SIGNING_SCRIPT=own.cmake")
    update = image.with_name("update.bin")
    project.sign_tool("verify", "-k", project.key, update)
    assert dissect(update.read_bytes())[0].endswith(tlvs)


def test_the_offset_in_flash_does_not_need_the_symbol_that_mapped_partitions_lack(
    hybrid, monkeypatch
):
    monkeypatch.syspath_prepend(WEST_FILES)
    from hbs_west.builds import Image

    stated = Image("blink", hybrid.build_dir / "blink").flash_offset()
    config = hybrid.output(".config")
    config.write_text(config.read_text().replace("CONFIG_FLASH_LOAD_OFFSET=", "# "))
    assert Image("blink", hybrid.build_dir / "blink").flash_offset() == stated == 0x20000

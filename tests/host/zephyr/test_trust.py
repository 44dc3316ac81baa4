"""`west hbs-sign` spends no leaf on keys that the bootloader would refuse."""

import shutil

import pytest

from tests.support.build_folder import Workspace, succeed, tool, write
from tests.support.firmware import hex_text

OVERRIDE = "--allow-untrusted-key"


def assert_refused(workspace, result, cause):
    (line,) = [line for line in result.stderr.splitlines() if "FATAL" in line]
    assert cause in line
    assert OVERRIDE in line
    assert result.returncode == 5
    assert not workspace.signed()


def test_an_untrusted_hash_based_key_signs_only_with_the_override(plain, keys):
    used = keys.used("stranger")
    assert_refused(plain, plain.sign(*keys.options("stranger")), "stranger.key")
    assert keys.used("stranger") == used
    succeed(plain.sign(*keys.options("stranger"), OVERRIDE))
    plain.verify("stranger")


def test_an_extra_key_is_trusted(plain, keys):
    assert "trust" not in plain.sign(*keys.options("spare")).stderr
    plain.verify("spare")


def test_an_untrusted_classical_key_costs_the_other_no_leaf(hybrid, keys):
    used = keys.used()
    assert_refused(hybrid, hybrid.sign(*keys.options("product", "other")), "other.key")
    assert keys.used() == used


def test_a_bootloader_without_a_kind_of_key_trusts_none_of_that_kind(plain, keys):
    assert_refused(plain, plain.sign(*keys.options("product", "ecdsa")), "any other classical")
    plain.configure("mcuboot", ["MCUBOOT=y", "BOOT_SIGNATURE_TYPE_NONE=y"])
    assert_refused(plain, plain.sign(*keys.options("product")), "any other hash-based")


@pytest.mark.parametrize(
    "route",
    [
        ["--", "-k", "KEY"],
        ["--", "--key=KEY", "--signer-command", "false"],
        ["--", "--fix-sig", "app.sig", "--fix-sig-pubkey", "KEY"],
        ["-k", "KEY", "--export-digest", "app.digest"],
        ["-k", "KEY", "-d", "build/app"],
    ],
    ids=" ".join,
)
def test_every_way_to_name_a_key_is_checked(plain, keys, route):
    words = [word.replace("KEY", str(keys.public("stranger"))) for word in route]
    assert_refused(plain, plain.sign(*words), "stranger.pem")
    assert not (plain.top / "app.digest").exists()


def test_the_builds_own_key_may_have_been_replaced_since(plain, keys):
    plain.write_recipe(key=keys.private("stranger"))
    assert_refused(plain, plain.sign(), "stranger.key")


def test_every_image_is_checked_before_the_first_is_signed(tmp_path, keys):
    workspace = Workspace(tmp_path, keys, hybrid=True, images=("app", "second"))
    workspace.write_recipe("--key", keys.private("ecdsa"))
    workspace.write_recipe(image="second")
    assert_refused(workspace, workspace.sign(*keys.options("product")), "classical signature too")


def test_a_bootloader_with_several_classical_keys_of_which_one_is_not_compiled_yet(hybrid, keys):
    files = f'BOOT_SIGNATURE_KEY_FILE="gone.pem,{keys.public("other")}"'
    hybrid.configure("mcuboot", ["MCUBOOT=y", "BOOT_HBS=y", files])
    succeed(hybrid.sign(*keys.options("product", "other")))
    hybrid.verify("product", "other")


def test_a_classical_key_in_hardware_gets_a_warning(hybrid, keys):
    hybrid.configure("mcuboot", ["MCUBOOT=y", "BOOT_HBS=y", "BOOT_HW_KEY=y"])
    assert "does not show" in hybrid.sign(*keys.options("product", "other")).stderr
    hybrid.verify("product", "other")


@pytest.mark.parametrize("form", ["folder", "bin", "hex"])
def test_a_build_without_sysbuild_is_checked_against_a_named_bootloader(plain, keys, form):
    (plain.build / "domains.yaml").unlink()
    bootloader = plain.top / f"mcuboot.{form}"
    tool("getpub", "-k", keys.public("spare"), "-e", "raw", "-o", plain.top / "raw")
    code = b"code" + (plain.top / "raw").read_bytes() + b"code"
    if form == "folder":
        shutil.move(plain.build / "mcuboot", bootloader)
    elif form == "hex":
        write(bootloader, hex_text((0x0800_0000, code)))
    else:
        bootloader.write_bytes(code)

    options = ["-d", "build/app", "--bootloader", bootloader]
    assert_refused(plain, plain.sign(*options, *keys.options("stranger")), "stranger.key")
    succeed(plain.sign(*options, *keys.options("spare")))


def test_without_any_bootloader_another_key_than_the_builds_gets_a_warning(plain, keys):
    (plain.build / "domains.yaml").unlink()
    assert "--bootloader" not in plain.sign("-d", "build/app", *keys.options("product")).stderr
    assert "--bootloader" in plain.sign("-d", "build/app", *keys.options("spare")).stderr
    plain.verify("spare")

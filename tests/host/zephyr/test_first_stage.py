"""Signing a build whose MCUboot is itself a signed image."""

import pytest
from intelhex import IntelHex

from tests.support.build_folder import WEST_FILES, python, succeed, tool, write
from tests.support.firmware import BASE_ADDRESS, IMAGE, hex_text

STAGE, STORE = BASE_ADDRESS - 0x8000, BASE_ADDRESS - 0x4000
LOADER_FILES = ("zephyr.signed.bin", "zephyr.signed.hex", "zephyr.factory.hex")


def write_list(workspace, product="sensor"):
    """`spare` may sign bootloaders, `product` images, and `stranger` both."""
    rights = {"spare": '"trust", "bootloader"', "product": '"images"'}
    rights["stranger"] = '"images", "bootloader"'
    keys = (f'[[key]]\nfile = "{workspace.keys.public(k)}"\nmay = [{v}]' for k, v in rights.items())
    source, output = workspace.top / "trust.toml", workspace.file("hbs-trust.hex", "mcuboot")
    write(source, f'product = "{product}"', "serial = 1", *keys)
    tool("trust", "factory", source, output, "--address", STORE, "--size", 0x2000)


def write_recipe(workspace, key):
    words = [key, 4]
    for kind in ("bin", "hex"):
        words += [
            "COMMAND",
            "<imgtool>",
            "sign",
            "--role",
            "bootloader",
            "--product=sensor",
            *IMAGE,
        ]
        words += [f"<dir>/zephyr.{kind}", f"<dir>/zephyr.signed.{kind}"]
    parts = ("first_stage.hex", "hbs-trust.hex", "zephyr.signed.hex", "zephyr.factory.hex")
    words += ["COMMAND", "<merge>", *(f"<dir>/{name}" for name in parts)]
    write(workspace.file("hbs-sign.recipe", "mcuboot"), *words)


@pytest.fixture
def staged(hybrid, keys):
    """Its applications need a classical signature too, which MCUboot itself does not."""
    settings = ["MCUBOOT=y", "BOOT_HBS=y", "BOOT_HBS_TRUST=y", "BOOT_HBS_FIRST_STAGE=y"]
    hybrid.configure("mcuboot", settings, hex_file="zephyr.factory.hex")
    hybrid.link("mcuboot")
    hybrid.file("first_stage.hex", "mcuboot").write_text(hex_text((STAGE, b"first stage")))
    write_list(hybrid)
    write_recipe(hybrid, keys.public("spare"))
    return hybrid


def made(workspace):
    return [workspace.file(name, "mcuboot").is_file() for name in LOADER_FILES]


def test_each_image_is_signed_with_a_key_that_may(staged, keys):
    before = keys.used("spare")
    result = staged.sign(*keys.options("product", "ecdsa"))
    assert "mcuboot is not signed" in succeed(result) + result.stderr
    assert not any(made(staged))
    refused = staged.sign("--domain", "mcuboot", *keys.options("product"))
    assert "but not bootloaders" in refused.stderr

    succeed(staged.sign("--domain", "mcuboot", *keys.options("spare")))
    assert keys.used("spare") == before + 1
    update = staged.file("zephyr.signed.bin", "mcuboot")
    tool("verify", "--trust", staged.top / "trust.toml", "--role", "bootloader", update)
    factory = IntelHex(str(staged.file("zephyr.factory.hex", "mcuboot")))
    assert (factory.gets(STAGE, 11), factory.gets(STORE, 4)) == (b"first stage", b"HBSs")
    assert factory.gets(BASE_ADDRESS, update.stat().st_size) == update.read_bytes()


def test_the_applications_options_leave_mcuboot_alone(staged, keys):
    before = keys.used("stranger")
    for version in ("7.0.0", "8.0.0"):
        succeed(staged.sign(*keys.options("stranger", "ecdsa"), "--", "--version", version))
    assert all(made(staged))
    assert staged.file("zephyr.signed.bin", "mcuboot").read_bytes()[20] not in (7, 8)
    assert keys.used("stranger") == before + 3


def test_an_unchanged_mcuboot_costs_no_leaf_and_follows_the_list(staged, keys):
    def build():
        recipe = staged.file("hbs-sign.recipe", "mcuboot")
        succeed(python(WEST_FILES / "build_step.py", "sign", recipe))
        return keys.used("spare"), staged.file("zephyr.factory.hex", "mcuboot").read_text()

    write_recipe(staged, keys.private("spare"))
    used, factory = build()
    write_list(staged, product="other")
    again, other_factory = build()
    assert again == used
    assert other_factory != factory

    write_recipe(staged, keys.public("spare"))
    succeed(python(WEST_FILES / "build_step.py", "sign", staged.file("hbs-sign.recipe", "mcuboot")))
    assert not any(made(staged))


@pytest.mark.parametrize("option", [["--dry-run"], ["--", "--dry-run"]])
def test_a_dry_run_leaves_mcuboot_unsigned_too(staged, keys, option):
    staged.link("mcuboot", seed=" ".join(option))
    before = keys.used("stranger")
    assert "Signing mcuboot" in succeed(staged.sign(*keys.options("stranger", "ecdsa"), *option))
    assert keys.used("stranger") == before
    assert not any(made(staged))

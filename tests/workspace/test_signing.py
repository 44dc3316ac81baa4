"""What a build and the west commands sign, and how many leaves that costs."""

import re
import shutil
import struct

import yaml

from hbs_sign.image import read_signed

SECURITY_COUNTER_TLV = 0x50
K64F_SLOT_SIZE = 384 * 1024
APPLICATION_ONLY = ["--domain", "blink"]
EVERY_OUTPUT = ["CONFIG_BUILD_OUTPUT_HEX=y", "CONFIG_MCUBOOT_GENERATE_CONFIRMED_IMAGE=y"]


def signed_files(project):
    return sorted(project.output("").glob("zephyr.signed.*"))


def setting(config, symbol):
    return int(re.search(rf"^{symbol}=(.*)$", config.read_text(), re.MULTILINE)[1], 0)


def test_a_build_costs_one_leaf_and_a_rebuild_none(project):
    project.keygen()
    project.use_key(project.key)
    project.write("prj.conf", *EVERY_OUTPUT)
    project.build("--sysbuild")

    files = signed_files(project)
    assert len(files) == 4
    assert len({read_signed(file).signature for file in files}) == 1
    for file in files:
        project.sign_tool("verify", "-k", project.key, file)
    assert project.leaves_used() == 1

    public = project.build_dir / "public.raw"
    project.sign_tool("getpub", "-k", project.key, "-e", "raw", "-o", public)
    assert public.read_bytes() in project.output("zephyr.bin", "mcuboot").read_bytes()

    flashed = yaml.safe_load(project.output("runners.yaml").read_text())["config"]
    assert ".signed." in flashed["hex_file"]
    assert ".signed." in flashed["bin_file"]

    project.west("build")
    for file in files:
        file.unlink()
    project.west("build")
    assert signed_files(project) == files
    assert project.leaves_used() == 1

    project.write_program(2)
    project.west("build")
    assert project.leaves_used() == 2


def test_the_size_limit_leaves_room_for_the_longest_signature(project):
    project.keygen()
    recovery = project.source / "recovery.key"
    project.sign_tool("keygen", "-t", "slh-dsa-sha2-128s", "-k", recovery)
    config = project.output(".config")

    project.use_key(project.key)
    project.build("--sysbuild", "--cmake-only")
    lms_footer = setting(config, "CONFIG_ROM_END_OFFSET")
    project.use_key(project.key, 'SB_CONFIG_BOOT_HBS_EXTRA_KEY_FILES="recovery.key"')
    project.build("--sysbuild", "--cmake-only", "--pristine")

    # Swap using move takes a sector for the swap and one for the trailer.
    assert lms_footer == 2 * 4096 + 40 + 36 + 12 + 4 + 2348
    assert setting(config, "CONFIG_HBS_SIGN_MAX_SIZE") == K64F_SLOT_SIZE - 2 * 4096
    assert setting(config, "CONFIG_ROM_END_OFFSET") - lms_footer == 7856 - 2348


def test_a_release_key_is_spent_only_on_request(project):
    project.keygen("--release")
    project.use_key(project.key)
    project.write("prj.conf", "CONFIG_BUILD_OUTPUT_HEX=y", "CONFIG_BUILD_OUTPUT_BIN=n")
    assert "west hbs-sign --release" in project.build("--sysbuild", *APPLICATION_ONLY).stdout
    assert project.west("hbs-sign", check=False).returncode != 0
    assert not signed_files(project)
    assert project.leaves_used() == 0

    project.west("hbs-sign", "--release")
    project.west("build", *APPLICATION_ONLY)
    (image,) = signed_files(project)
    project.sign_tool("verify", "-k", project.key, image)

    project.write_program(2)
    project.west("build", *APPLICATION_ONLY)
    assert not signed_files(project)
    assert project.leaves_used() == 1


def test_a_build_needs_only_the_public_key(project):
    project.keygen()
    public, digest, signature = (project.source / name for name in ("key.pem", "digest", "sig"))
    project.sign_tool("getpub", "-k", project.key, "-e", "pem", "-o", public)
    project.use_key(public)
    project.write("prj.conf", "CONFIG_BUILD_OUTPUT_HEX=n")
    project.build("--sysbuild", *APPLICATION_ONLY, board="stm32f4_disco")
    assert not signed_files(project)

    project.west("hbs-sign", "--export-digest", digest)
    project.sign_tool("sign-file", "-k", project.key, "--tune", "8", digest, signature)
    project.west("hbs-sign", "--", "--fix-sig", signature)
    project.sign_tool("verify", "-k", public, project.output("zephyr.signed.bin"))


def test_an_encrypted_build_is_signed_offline_and_again_for_another_classical_key(project):
    project.keygen()
    public, classical, secret = (project.source / f"{name}.pem" for name in ("key", "ec", "enc"))
    project.sign_tool("getpub", "-k", project.key, "-e", "pem", "-o", public)
    for key in (classical, secret):
        project.sign_tool("keygen", "-t", "ecdsa-p256", "-k", key)
    hybrid = [
        "SB_CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y",
        f'SB_CONFIG_BOOT_SIGNATURE_KEY_FILE="{classical}"',
        "SB_CONFIG_BOOT_ENCRYPTION=y",
        f'SB_CONFIG_BOOT_ENCRYPTION_KEY_FILE="{secret}"',
    ]
    project.use_key(public, *hybrid)
    project.write("prj.conf", "CONFIG_BUILD_OUTPUT_HEX=y")
    project.build("--sysbuild", *APPLICATION_ONLY)

    project.west("hbs-sign", "--export-digest", project.source / "app.digest")
    for digest in project.source.glob("*.digest"):
        project.sign_tool("sign-file", "-k", project.key, digest, digest.with_suffix(".sig"))
    project.west("hbs-sign", "--", "--fix-sig", project.source / "app.sig")
    project.sign_tool("verify", "-k", public, "-k", classical, project.output("zephyr.signed.bin"))
    assert len(signed_files(project)) == 4
    assert project.leaves_used() == 2

    classical.unlink()
    project.sign_tool("keygen", "-t", "ecdsa-p256", "-k", classical)
    project.west("build", *APPLICATION_ONLY)
    assert not signed_files(project)


def test_a_build_without_the_module_keeps_its_signing_options_or_is_refused(project):
    project.keygen()
    counter = 'CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS="--security-counter \\"1234567\\""'
    project.write("prj.conf", "CONFIG_BOOTLOADER_MCUBOOT=y", counter)
    project.build("--no-sysbuild")
    project.west("hbs-sign", "-k", project.key, "--tune", "0")
    image = project.output("zephyr.signed.bin", image="")
    assert struct.pack("<HHI", SECURITY_COUNTER_TLV, 4, 1234567) in image.read_bytes()

    project.build("--no-sysbuild", "--cmake-only", "--", f"-D{EVERY_OUTPUT[1]}")
    assert "CONFIG_HBS_SIGN=y" in project.west("hbs-sign", "-k", project.key, check=False).stdout
    assert project.leaves_used() == 1


def test_both_west_commands_sign_a_build_that_does_not_use_the_module(project):
    project.keygen()
    project.write("prj.conf", "CONFIG_BOOTLOADER_MCUBOOT=y")
    project.build("--no-sysbuild")
    image = project.output("zephyr.signed.bin", image="")

    project.west("hbs-sign", "-k", project.key, "--tune", "8")
    project.sign_tool("verify", "-k", project.key, image)
    ours = image.read_bytes()
    image.unlink()

    tool = ["-t", "imgtool", "--tool-path", shutil.which("sign-tool")]
    project.west("sign", *tool, "--", "--key", project.key, "--tune", "8")
    assert image.read_bytes() == ours
    assert project.leaves_used() == 1


def test_the_development_key_is_made_once_and_announced(project):
    project.write(
        "sysbuild.conf",
        "SB_CONFIG_BOOT_HBS=y",
        'SB_CONFIG_BOOT_HBS_DEV_KEY_TYPE="xmss-sha2-10-192"',
    )
    tables = []
    for _ in range(2):
        log = project.build("--sysbuild", "--cmake-only", "--pristine").stdout
        assert "using the development key" in " ".join(log.split())
        tables.append((project.build_dir / "mcuboot/hbs/hbs_keys.c").read_text())
    assert tables[0] == tables[1]

"""The build's own lists: the factory's names only an owner, and the application carries list 2."""

from hbs_sign.keys.keyfile import read_public


def test_west_flash_programs_the_factory_list(device):
    boot = device.boot_build()
    assert boot.version == "1.0.0"
    assert "Trust list 2 is in force" in boot.console


def test_the_builds_key_needs_the_list_that_brings_it(device, signer):
    boot = device.boot(signer.sign(lists=[]))
    assert boot.version is None
    assert "The image was refused: untrusted key" in boot.console


def test_the_bootloader_holds_no_key(build):
    """So one file serves every product."""
    code = b"".join(build.bootloader_segments("zephyr.hex").values())
    factory = b"".join(build.bootloader_segments("hbs-trust.hex").values())
    owner = read_public(build.folder / "keys" / "owner.key").raw
    assert owner in factory
    assert owner not in code
    assert read_public(build.keys[0]).raw not in code + factory

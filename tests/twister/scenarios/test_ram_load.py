"""RAM load: the newest valid image is copied to RAM, and verified there."""

from harness import damage

VERSION_OFFSET = 20


def test_runs_the_newer_image_from_ram(device, old, new):
    boot = device.boot(old, new)
    assert (boot.version, boot.detail) == ("2.0.0", "at 0x20000000")


def test_falls_back_from_a_newer_forgery(device, old, new):
    boot = device.boot(old, damage.rehashed_payload(new))
    assert boot.version == "1.0.0"
    assert "Last refusal: bad signature (image 0, slot 1, version 2.0.0+0)" in boot.console


def test_does_not_load_over_the_bootloader(device, build, signer, old):
    """MCUboot copies an image before it verifies it, so the address must not reach its own RAM."""
    image = signer.sign("2.0.0", "--load-addr", build.config["SRAM_BASE_ADDRESS"])
    assert device.boot(old, damage.stock_image(image)).version == "1.0.0"


def test_refuses_a_header_that_changes_as_it_is_loaded(device, build, emulator, old, tmp_path):
    """External flash can answer each read differently. Only the last answer is hashed."""
    slot, genuine = build.slot(0).offset, tmp_path / "genuine.bin"
    genuine.write_bytes(old)
    restore = f"machine['sysbus.flashController'].Load('{genuine}', {slot})"
    copying = build.bootloader_function("boot_load_image_to_sram")
    emulator.monitor(f'cpu AddHook {copying} "{restore}"')
    try:
        boot = device.boot(damage.flip(old, VERSION_OFFSET))
    finally:
        emulator.monitor("pause; cpu RemoveAllHooks")
    assert boot.version is None
    assert "header changed" in boot.console

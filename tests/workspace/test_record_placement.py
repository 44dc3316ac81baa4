"""The record of a refusal stays out of RAM that is wiped, retained or loaded with an image."""

RETAINED_END_OF_RAM = """
/ {
    kept@2002ff00 {
        compatible = "zephyr,memory-region", "mmio-sram";
        reg = <0x2002ff00 0x100>;
        zephyr,memory-region = "Kept";
        data { compatible = "zephyr,retained-ram"; };
    };
};
&sram0 { reg = <0x20000000 0x2fc00>; };
"""


def configure(project, *settings):
    project.keygen()
    project.use_key(project.key, *settings)
    return " ".join(project.build("--sysbuild", "--cmake-only").stdout.split())


def records(project):
    return "recorder.c" in (project.build_dir / "mcuboot/build.ninja").read_text()


def test_ram_that_is_wiped(project):
    project.write("sysbuild/mcuboot.conf", "CONFIG_MCUBOOT_CLEANUP_RAM=y")
    assert "0x2002ffe0, since CONFIG_MCUBOOT_CLEANUP_RAM wipes" in configure(project)
    assert not records(project)


def test_ram_that_takes_an_image(project):
    project.write(
        "sysbuild/mcuboot.conf",
        "CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_START=0x20010000",
        "CONFIG_BOOT_IMAGE_EXECUTABLE_RAM_SIZE=131072",
    )
    output = configure(project, "SB_CONFIG_MCUBOOT_MODE_RAM_LOAD=y")
    assert "0x2002ffe0, since an image may be loaded there" in output
    assert not records(project)


def test_ram_that_only_the_application_retains(project):
    project.write("app.overlay", RETAINED_END_OF_RAM)
    assert "0x2002ffe0, since /kept@2002ff00 retains other data" in configure(project)
    assert records(project)

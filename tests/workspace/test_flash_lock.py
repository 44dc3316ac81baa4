"""A lock that cannot work stops the build, and a board can supply its own."""

from tests.workspace.project import run

LOCK = "SB_CONFIG_BOOT_HBS_LOCK=y", "SB_CONFIG_MCUBOOT_MODE_OVERWRITE_ONLY=y"
OTHER_CHIP = "nucleo_h753zi"


def test_a_chip_without_a_lock(project):
    project.keygen()
    project.use_key(project.key, *LOCK)
    result = project.build("--sysbuild", "--cmake-only", board=OTHER_CHIP, check=False)
    assert result.returncode != 0
    assert "cannot lock the flash of the stm32h753xx" in " ".join(result.stdout.split())


def test_a_lock_of_the_boards_own(project):
    project.keygen()
    project.use_key(project.key, *LOCK, "SB_CONFIG_BOOT_HBS_LOCK_CUSTOM=y")
    (project.source / "port").mkdir()
    project.write("port/zephyr/module.yml", "name: port", "build:", "  cmake: .")
    project.write("port/CMakeLists.txt", "zephyr_sources(lock.c)")
    project.write(
        "port/lock.c",
        "#include <hbs/chip.h>",
        'const char *volatile mark = "the lock of the port";',
        "bool hbs_chip_lock(uint32_t offset, uint32_t size) { return mark[offset] != 0; }",
    )
    module = f"-Dmcuboot_EXTRA_ZEPHYR_MODULES={project.source / 'port'}"
    project.build("--sysbuild", "--cmake-only", "--", module, board=OTHER_CHIP)
    run("cmake", "--build", project.build_dir / "mcuboot")
    assert b"the lock of the port" in project.output("zephyr.bin", "mcuboot").read_bytes()


def test_a_partition_that_the_lock_would_cover(project):
    """The K64F's regions are larger than its sectors."""
    project.keygen()
    project.use_key(project.key, *LOCK)
    project.write(
        "settings.overlay",
        "&boot_partition { reg = <0 0x1e000>; };",
        "&flash0 { partitions { settings@1e000 { HBS_PARTITION reg = <0x1e000 0x2000>; }; }; };",
    )
    overlay = f"-Dmcuboot_EXTRA_DTC_OVERLAY_FILE={project.source / 'settings.overlay'}"
    project.build("--sysbuild", "--cmake-only", "--", overlay)
    result = run("cmake", "--build", project.build_dir / "mcuboot", "-t", "app", check=False)
    assert result.returncode != 0
    assert "the lock would also cover settings@1e000" in result.stdout

"""Other processors than the Cortex-M4 boot, update and refuse with their own kernel."""

import pytest
from elftools.elf.elffile import ELFFile
from harness import damage

KERNELS = {
    "CPU_CORTEX_M0PLUS": "the Thumb-1 kernel",
    "CPU_CORTEX_M33": "the Thumb-2 kernels",
    "RISCV": "the RV32 kernel",
}


def test_the_build_reports_its_kernel_and_has_no_other(build):
    (kernel,) = (name for option, name in KERNELS.items() if build.has(option))
    assert f"mcuboot-hbs: SHA-256 uses {kernel}" in (build.folder / "build.log").read_text()
    with (build.folder / "mcuboot" / "zephyr" / "zephyr.elf").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab")
        # The portable function is weak. TinyCrypt's has the constants k256.
        assert symbols.get_symbol_by_name("hbs_sha256_blocks")[0]["st_info"]["bind"] == "STB_GLOBAL"
        assert not any(map(symbols.get_symbol_by_name, ["round_constants", "k256"]))


def test_swaps_and_reverts(device, emulator, old, new):
    assert device.boot(old, new).version == "2.0.0"
    # The virtual RISC-V board cannot reset itself.
    emulator.power_on()
    assert device.wait().version == "1.0.0"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(damage.changed_payload, "wrong hash"), (damage.changed_signature, "bad signature")],
)
def test_tells_the_application_why_it_refused_an_update(device, old, new, spoil, cause):
    boot = device.boot(old, spoil(new))
    assert boot.version == "1.0.0"
    assert f"Last refusal: {cause} (image 0, slot 1, version 2.0.0+0)" in boot.console

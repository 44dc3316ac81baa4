"""The boards' overlays give the released layout, whichever binding a board's partitions have."""

import subprocess
from pathlib import Path

import pytest
from devicetree import edtlib

ROOT = Path(__file__).resolve().parents[3]
KIB = 1024
MAPPED = "zephyr,mapped-partition"

STM32F4_BOARDS = ("stm32f4_disco", "nucleo_f429zi", "nucleo_f439zi")
FLASH_BASE = {"frdm_k64f": 0, **dict.fromkeys(STM32F4_BOARDS, 0x08000000)}
# Offsets, and sizes in KiB. Devices in the field have these, so they never change.
RELEASED = {
    "frdm_k64f": {
        "boot": (0, 128),
        "slot0": (0x20000, 384),
        "slot1": (0x80000, 384),
        "scratch": (0xE0000, 8),
        "storage": (0xE2000, 120),
    },
    "stm32f4_disco": {
        "boot": (0, 128),
        "slot0": (0x20000, 384),
        "slot1": (0x80000, 384),
        "scratch": (0xE0000, 128),
    },
    "nucleo_f429zi": {
        "boot": (0, 128),
        "slot0": (0x20000, 256),
        "slot1": (0x60000, 256),
        "scratch": (0xA0000, 128),
    },
    "nucleo_f439zi": {"boot": (0, 128), "slot0": (0x20000, 896), "slot1": (0x120000, 768)},
}
# What changes below the first slot with a trust list, and then with a first stage too.
STM32F4_WITH_A_LIST = {"trust": (0x4000, 32), "boot": (0xC000, 80)}
WITH_A_LIST = {
    "frdm_k64f": {"boot": (0, 112), "trust": (0x1C000, 16)},
    "stm32f4_disco": {"reset": (0, 16), **STM32F4_WITH_A_LIST},
    "nucleo_f429zi": {"reset": (0, 16), **STM32F4_WITH_A_LIST},
    "nucleo_f439zi": {"reset": (0, 16), **STM32F4_WITH_A_LIST},
}
WITH_A_FIRST_STAGE = {
    "frdm_k64f": {"first_stage": (0, 32), "boot": (0x8000, 80), "trust": (0x1C000, 16)},
    "stm32f4_disco": {"first_stage": (0, 16), **STM32F4_WITH_A_LIST},
    "nucleo_f429zi": {"first_stage": (0, 16), **STM32F4_WITH_A_LIST},
    "nucleo_f439zi": {"first_stage": (0, 16), **STM32F4_WITH_A_LIST},
}
# What a board has before the overlay. The sizes are arbitrary, so that none can pass by chance.
STOCK = {
    "frdm_k64f": {"boot": 0, "slot0": 0x10000, "slot1": 0x70000, "storage": 0xF0000},
    "stm32f4_disco": {},
    "nucleo_f429zi": {"boot": 0, "slot0": 0x20000, "slot1": 0x60000, "scratch": 0xA0000},
    "nucleo_f439zi": {"boot": 0, "slot0": 0x20000, "slot1": 0x120000},
}


def stock_tree(board, mapped):
    """A board as Zephyr describes it, with its flash mapped into the address space or not."""
    cells = "#address-cells = <1>; #size-cells = <1>;"
    base = FLASH_BASE[board]
    compatible = f'compatible = "{MAPPED}";' if mapped else ""
    partitions = "".join(
        f"{name}_partition: partition@{offset:x} {{\n{compatible}\nreg = <{offset} 4096>; }};\n"
        for name, offset in STOCK[board].items()
    )
    group = "ranges;" if mapped else 'compatible = "fixed-partitions";'
    return f"""/dts-v1/;
#define DT_SIZE_K(size) ((size) * 1024)
/ {{
    {cells}
    chosen {{ }};
    usart2: serial2 {{ }};
    usart3: serial3 {{ }};
    controller {{
        {cells} {"ranges;" if mapped else ""}
        flash0: flash@{base:x} {{
            reg = <{base} 0x200000>;
            {f"{cells} ranges = <0 {base} 0x200000>;" if mapped else ""}
            {f"partitions {{ {cells} {group} {partitions} }};" if partitions else ""}
        }};
    }};
}};
"""


def configure(
    folder, board, mapped, image, *later_overlays, snippet="", need_ranges=False, options=()
):
    """The devicetree of `image`, from the overlay that the module's own CMake writes for it."""
    stock, overlay, script = folder / "board.dts", folder / "image.overlay", folder / "run.cmake"
    stock.write_text(stock_tree(board, mapped))
    settings = "".join(f"set(SB_CONFIG_BOOT_HBS_{option} y)\n" for option in options)
    script.write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        f"set({image}_SNIPPET {snippet})\n"
        f"{settings}"
        f'include("{ROOT}/bootloader/mcuboot/sysbuild/partitions.cmake")\n'
        f'hbs_write_overlay("{overlay}" {image} "{ROOT}/boards/{board}/partitions.overlay"'
        f' {mapped or need_ranges} "{folder}")\n'
    )
    subprocess.run(["cmake", "-P", script], check=True)
    sources = [word for path in (stock, overlay, *later_overlays) for word in ("-include", path)]
    preprocess = ["cc", "-E", "-P", "-x", "assembler-with-cpp", "-nostdinc", "-undef", *sources]
    subprocess.run([*preprocess, "-o", folder / "final.dts", "-"], input=b"", check=True)
    return edtlib.EDT(str(folder / "final.dts"), [])


def layout(tree, base):
    """The nodes that Zephyr takes for partitions, each under exactly one of the two bindings."""
    return {
        node.labels[0].removesuffix("_partition"): (
            node.regs[0].addr - base,
            node.regs[0].size / KIB,
        )
        for node in tree.nodes
        if node.parent and (MAPPED in node.compats) != ("fixed-partitions" in node.parent.compats)
    }


both_bindings = pytest.mark.parametrize("mapped", [False, True], ids=["fixed", "mapped"])


@both_bindings
@pytest.mark.parametrize("board", RELEASED)
def test_no_partition_moves(tmp_path, board, mapped):
    tree = configure(tmp_path, board, mapped, "mcuboot")
    assert layout(tree, FLASH_BASE[board] if mapped else 0) == RELEASED[board]
    assert tree.chosen_node("zephyr,code-partition").labels == ["boot_partition"]


@both_bindings
@pytest.mark.parametrize("board", RELEASED)
@pytest.mark.parametrize(
    ("options", "changes"),
    [(["TRUST"], WITH_A_LIST), (["TRUST", "FIRST_STAGE"], WITH_A_FIRST_STAGE)],
)
def test_a_trust_list_moves_no_slot(tmp_path, board, mapped, options, changes):
    tree = configure(tmp_path, board, mapped, "mcuboot", options=options)
    assert layout(tree, FLASH_BASE[board] if mapped else 0) == RELEASED[board] | changes[board]


@pytest.mark.parametrize("board", RELEASED)
def test_a_board_that_lags_behind_its_zephyr(tmp_path, board):
    assert layout(configure(tmp_path, board, False, "app", need_ranges=True), 0) == RELEASED[board]


@both_bindings
@pytest.mark.parametrize("board", ["frdm_k64f", "stm32f4_disco"])
def test_a_later_overlay_can_add_partitions(tmp_path, board, mapped):
    tree = configure(
        tmp_path, board, mapped, "app", ROOT / "tests/twister/boot/overlays/two_images.overlay"
    )
    assert layout(tree, FLASH_BASE[board] if mapped else 0) == RELEASED[board] | {
        "slot0": (0x20000, 256),
        "slot2": (0x60000, 128),
        "slot1": (0x80000, 256),
        "slot3": (0xC0000, 128),
    }


@pytest.mark.parametrize(("snippet", "slot"), [("", "slot0"), ("slot1-partition", "slot1")])
def test_the_snippet_for_the_second_slot_keeps_its_effect(tmp_path, snippet, slot):
    tree = configure(tmp_path, "stm32f4_disco", False, "app", snippet=snippet)
    assert tree.chosen_node("zephyr,code-partition").labels == [f"{slot}_partition"]


def test_every_board_is_listed():
    assert {path.parent.name for path in ROOT.glob("boards/*/partitions.overlay")} == set(RELEASED)

"""What does not fit, or would lose data, is refused when the installer is made."""

from dataclasses import replace

import pytest

from tools.m4.migrations import K64F, STM32F429, layout, migration

# isort: split
from hbs_west import Refusal

CODE = bytes(8000)
F429 = {"boot": (0, 32), "slot0": (128, 256), "slot1": (384, 256), "scratch": (640, 128)}
K64F_NEW = {"boot": (0, 128), "slot0": (128, 384)}


@pytest.mark.parametrize(
    ("board", "changes", "words"),
    [
        ("frdm_k64f", {"application": bytes(415_000)}, "installs at most 421,888"),
        ("nucleo_f429zi", {"application": bytes(255_000)}, "installs at most 262,016"),
        ("nucleo_f429zi", {"old": layout(STM32F429, "move", **F429)}, "installs at most 0"),
        ("nucleo_f429zi", {"old": layout(STM32F429, "overwrite", **F429)}, "--fallback"),
        ("frdm_k64f", {"old": layout(STM32F429, "scratch", **F429)}, "different chips"),
        (
            "nucleo_f429zi",
            {"old": layout(STM32F429, "scratch", storage=(32, 32), **F429)},
            "erase the old partition storage, at 0x8000 to 0x10000",
        ),
        (
            "nucleo_f429zi",
            {"new": layout(STM32F429, "scratch", **F429 | {"boot": (0, 40)})},
            "not made of whole sectors",
        ),
        (
            "frdm_k64f",
            {"new": layout(K64F, "move", slot1=(512, 400), **K64F_NEW)},
            "erase the old partition storage",
        ),
        (
            "frdm_k64f",
            {"new": layout(K64F, "move", slot1=(896, 8), **K64F_NEW)},
            "lie in both the old and the new slot1",
        ),
        ("frdm_k64f", {"loaders": {0: b"\x01" * 64}}, "reserved entries"),
    ],
)
def test_refusal(board, changes, words):
    with pytest.raises(Refusal, match=words):
        replace(migration(board), **changes).body(CODE)


def test_erased_bytes_are_not_carried():
    plan = migration("frdm_k64f")
    padded = replace(plan, loaders={**plan.loaders, 0x8000: b"\xff" * 0x8000})
    assert padded.body(CODE) == plan.body(CODE)
    assert len(plan.body(CODE)) < len(CODE) + len(plan.application) + 1024

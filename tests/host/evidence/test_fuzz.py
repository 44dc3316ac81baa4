"""Short runs of each fuzz target from a fixed seed, and proof that their oracles bite."""

import pytest

from tools.fuzz.fuzz import Build, FuzzError, run, write_seeds
from tools.fuzz.seeds import TARGETS

RUNS = {
    "image": 3000,
    "boot": 3000,
    "lms": 500,
    "hss": 500,
    "xmss": 300,
    "xmssmt": 50,
    "slh-dsa": 80,
    "key": 1000,
    "trust": 500,
    "list": 500,
    "store": 3000,
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return Build(tmp_path_factory.mktemp("fuzz"))


@pytest.mark.parametrize("target", TARGETS)
def test_fuzzing_finds_nothing(build, tmp_path, target):
    write_seeds(target, tmp_path)
    program = build.link(target, tmp_path / "fuzzer")
    assert run(program, tmp_path, "-seed=1", f"-runs={RUNS[target]}") >= RUNS[target]


PLANTED = {
    "an unbound image": ("boot", "boot.c", "& IMAGE_F_ROM_FIXED) != 0", "| 1) != 0", "expected_if"),
    "any device": ("boot", "boot.c", "permit->device != target->device", "false", "may_jump"),
    "trailing bytes": ("lms", "verdict.c", "check->left != 0", "false", "accepted =="),
    "a rogue TLV": ("image", "image.c", "walk->type == TLV_END", "true", "accepted =="),
    "a read past the end": ("lms", "reader.c", "size > check->left", "false", "start <="),
    "a byte read twice": (
        "hss",
        "hss.c",
        "hbs_skip(check, size);",
        "hbs_read(check, lower, size);",
        "memchr",
    ),
    "a list by any key": ("trust", "list.c", "& role) != role", "& role) > role", "is_allowed"),
    "a key past the list": (
        "list",
        "list.c",
        "end > hbs_list_size(list)",
        "false",
        "overflow|allows",
    ),
    "a damaged record": (
        "store",
        "store.c",
        "return hbs_equal(",
        "return 1 | hbs_equal(",
        "list <",
    ),
    "a short key": (
        "key",
        "lms_sets.c",
        "size < HBS_LMS_KEY_ROOT",
        "false",
        "heap-buffer-overflow",
    ),
}


@pytest.mark.parametrize("bug", PLANTED)
def test_fuzzing_finds_a_planted_bug(build, plant, tmp_path, bug):
    target, name, right, wrong, symptom = PLANTED[bug]
    write_seeds(target, tmp_path)
    program = build.link(target, tmp_path / "fuzzer", replacement=plant(name, right, wrong))
    with pytest.raises(FuzzError, match=symptom):
        # A seed does not make libFuzzer repeat itself exactly. It stops at the first find.
        run(program, tmp_path, "-seed=1", "-runs=500000")

"""A short glitch campaign, and checks that the rig can find what it looks for."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.m4 import FIRMWARE
from tools.glitch import campaign as glitch
from tools.glitch.campaign import (
    CHILDREN,
    CLIMBING_CODE,
    EARLY,
    LEAF,
    LEAF_CODE,
    QUICK_HSS,
    QUICK_LMS,
    SUCCESSION_CODE,
    Target,
)
from tools.glitch.forgeries import images
from tools.glitch.skipping import Outcome, Rig
from tools.m4.build import build, image_elf
from tools.rigs.library import Patch

BOOTS = ("refused by the loader", "wrong slot", "changed load address", "staging slot")


@pytest.mark.parametrize(
    "target",
    [
        Target(QUICK_LMS, "fast", (), (*EARLY, "little-endian HBS_OK in the path")),
        Target(QUICK_LMS, "small", ("-O2", "-flto"), (*EARLY, "root wrong in its last word only")),
        Target(QUICK_HSS, "small", ("-O2", "-flto"), ("own lower tree",)),
        Target("slh-dsa-sha2-128-24", "fast", (), CHILDREN, within=CLIMBING_CODE),
        Target("slh-dsa-sha2-192-24", "fast", (), CHILDREN[:1], within=CLIMBING_CODE),
        Target(QUICK_LMS, "fast", (), BOOTS, check="boot"),
        Target(QUICK_LMS, "fast", ends=None, check="jump"),
        Target(QUICK_LMS, "small", ("-O2", "-flto"), ends=None, check="jump"),
    ],
    ids=str,
)
def test_no_single_skip_accepts_a_forgery(target):
    for name, tally in glitch.campaign(target):
        assert tally.breaches == [], name
        assert tally.outcomes[Outcome.REFUSED] > 20


def test_the_rig_breaks_an_unhardened_check():
    plan = images(QUICK_LMS)
    elf = build(["unhardened_check"], plan.keys, sources=[FIRMWARE / "unhardened.c"])
    rig = Rig(elf, replace(plan.genuine, entry="unhardened_check"))
    forgery = replace(plan.forgeries["replayed TLV area"], entry="unhardened_check")
    assert glitch.attack(rig, forgery, None).breaches


@pytest.mark.parametrize(
    ("check", "forgery", "line"),
    [
        ("boot", "wrong slot", "\tobject_to_candidate(check, candidate);\n"),
        ("jump", "other slot", "\tobject_to_jump(&check, permit, target);\n"),
    ],
    ids=["boot", "jump"],
)
def test_the_rig_breaks_an_objection_that_is_made_only_once(check, forgery, line):
    target = Target(QUICK_LMS, "fast", (), (forgery,), check=check)
    ((_, tally),) = glitch.campaign(target, [Patch("boot.c", 2 * line, line)])
    assert tally.breaches


def test_the_rig_resumes_faithfully_also_inside_it_blocks():
    plan = images(QUICK_LMS)
    rig = Rig(image_elf(plan.keys), plan.genuine)
    outcomes = Counter()

    def resume(moment):
        if moment.it_state or moment.address % 16 == 0:
            outcomes[bool(moment.it_state), rig.resume(moment, skip=False)] += 1

    assert rig.each_moment(plan.genuine, 2, resume)
    assert set(outcomes) == {(False, Outcome.ACCEPTED), (True, Outcome.ACCEPTED)}


TRUST_TARGETS = [
    Target(QUICK_LMS, "small", ("-O2",), ("forged list",), 2, "trust", ("hbs_adopt_list",)),
    Target(QUICK_LMS, "fast", (), LEAF, 1, "trust", LEAF_CODE),
    Target(
        QUICK_LMS, "fast", (), ("forged list", "older list, stored"), 1, "trust", SUCCESSION_CODE
    ),
]


@pytest.mark.parametrize("target", TRUST_TARGETS, ids=["list -O2", "leaf", "list"])
def test_no_single_skip_accepts_a_revoked_leaf_or_a_forged_list(target):
    for name, tally in glitch.campaign(target):
        assert tally.breaches == [], name
        assert tally.outcomes[Outcome.REFUSED] > 20


@pytest.mark.parametrize(
    ("forgery", "function", "patch"),
    [
        ("revoked leaf", "hbs_extend_leaf", ("list.c", "!= check->leaf[1]", "!= check->leaf[0]")),
        ("forged list", "hbs_adopt_list", ("succession.c", "*verdict == HBS_OK ?", "1 ?")),
        ("forged list, stored", "hbs_adopt_list", ("succession.c", "*verdict == HBS_OK ?", "1 ?")),
    ],
    ids=["one copy of the leaf", "one test of a list", "one test of a list to store"],
)
def test_the_rig_breaks_a_trust_check_that_is_made_only_once(forgery, function, patch):
    target = Target(QUICK_LMS, "fast", ("-w",), (forgery,), 2, "trust", (function,))
    ((_, tally),) = glitch.campaign(target, [Patch(*patch)])
    assert tally.breaches

"""A short glitch campaign, and checks that the rig can find what it looks for."""

from collections import Counter

import pytest

from hbs_sign.schemes.verifier import Result
from tests.m4 import FIRMWARE
from tools.glitch import campaign as glitch
from tools.glitch.campaign import EARLY, QUICK_HSS, QUICK_LMS, Target
from tools.glitch.forgeries import scenario
from tools.glitch.skipping import Outcome, Rig
from tools.m4.build import build, image_elf


@pytest.mark.parametrize(
    "target",
    [
        Target(QUICK_LMS, "fast", (), (*EARLY, "little-endian HBS_OK in the path")),
        Target(QUICK_LMS, "small", ("-O2", "-flto"), (*EARLY, "root wrong in its last word only")),
        Target(QUICK_HSS, "small", ("-O2", "-flto"), ("own lower tree",)),
    ],
    ids=str,
)
def test_no_single_skip_accepts_a_forgery(target):
    for name, tally in glitch.campaign(target):
        assert tally.breaches == [], name
        assert tally.outcomes[Outcome.REFUSED] > 50


def test_the_rig_breaks_an_unhardened_check():
    plan = scenario(QUICK_LMS)
    elf = build(["unhardened_check"], plan.keys, sources=[FIRMWARE / "unhardened.c"])
    rig = Rig(elf, plan.genuine, "unhardened_check")
    assert glitch.attack(rig, plan.forgeries["replayed TLV area"], None).breaches


def test_the_rig_resumes_faithfully_also_inside_it_blocks():
    plan = scenario(QUICK_LMS)
    rig = Rig(image_elf(plan.keys), plan.genuine)
    outcomes = Counter()

    def resume(moment):
        if moment.it_state or moment.address % 16 == 0:
            outcomes[bool(moment.it_state), rig.resume(moment, skip=False)] += 1

    assert rig.each_moment(plan.genuine, 2, resume) == Result.OK
    assert set(outcomes) == {(False, Outcome.ACCEPTED), (True, Outcome.ACCEPTED)}

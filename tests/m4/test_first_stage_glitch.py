"""A short glitch campaign on the first stage's own code. `make glitch` skips everywhere."""

from tools.glitch.first_stage import campaign
from tools.glitch.skipping import Outcome
from tools.rigs.library import Patch

OWN_CODE = ("stage_main", "require", "hbs_stage_boot", "judge", "object_to_version", "version_in")


def test_no_single_skip_starts_a_wrong_bootloader():
    for name, tally in campaign(["below the floor", "damaged"], OWN_CODE):
        assert tally.breaches == [], name
        assert tally.outcomes[Outcome.REFUSED] > 50


def test_the_rig_breaks_an_objection_that_is_made_only_once():
    line = "\tobject_to_version(copy, &boot->trust->store);\n"
    ((_, tally),) = campaign(["below the floor"], ["judge"], [Patch("stage.c", 2 * line, line)])
    assert tally.breaches

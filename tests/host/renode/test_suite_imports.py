"""The Twister suites need only the packages that docs/how-to/testing.md has a user install."""

import sys
from modulefinder import ModuleFinder

from tools.rigs.library import ROOT

SUITES = ROOT / "tests" / "twister"
OURS = {"hbs_sign", "hbs_west", "probe"}
ZEPHYRS = {"devicetree", "elftools", "intelhex", "pytest", "twister_harness", "yaml"}
SMPCLIENT = {"smp", "smpclient"}


def test_the_suites_import_no_package_of_the_developers_environment():
    finder = ModuleFinder([str(ROOT), str(SUITES)])
    for script in SUITES.rglob("*.py"):
        if script.parent.name != "harness":  # that package is followed from its importers
            finder.run_script(str(script))
    outside = {name.partition(".")[0] for name in finder.badmodules} - set(finder.modules)
    assert outside - sys.stdlib_module_names - OURS - ZEPHYRS == SMPCLIENT

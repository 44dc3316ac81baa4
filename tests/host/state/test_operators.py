"""The model of several users and machines: today's code passes it, and the release does not."""

import sys

import pytest

from tests.support import release
from tests.support.estate import DEAD_END, DESTRUCTION, REUSE, SIDE_EFFECT
from tests.support.operators import THEMES, explore

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="kills forked processes")


#: What must have happened in each theme, so that passing means something.
MILESTONES = {
    "takeovers": [
        ("recover --from-witness", 0),
        ("recover --from-witness", 7),
        ("recover --skip", 0),
    ],
    "parallel imports": [("winners", 1)],
    "read-only media": [("import", 4), ("import --allow-unmarked", 0)],
    "failed imports": [("import --cancel", 0), ("recover --yes", 0), ("merge", 0)],
    "failed moves": [("move", 4), ("move --resume", 0)],
    "everything": [("move --resume", 0), ("recover --yes", 0)],
}


@pytest.mark.parametrize("theme", THEMES)
def test_the_invariants_hold(theme, request):
    seeds = 100 if request.config.getoption("--tall") else 4
    seen = explore(theme, range(seeds), 25)
    assert [milestone for milestone in MILESTONES[theme] if not seen[milestone]] == []


@pytest.mark.parametrize(
    ("theme", "invariant"),
    [
        ("takeovers", REUSE),
        ("takeovers", SIDE_EFFECT),
        ("parallel imports", REUSE),
        ("read-only media", REUSE),
        ("failed imports", DESTRUCTION),
        ("failed moves", DEAD_END),
    ],
)
def test_the_model_finds_the_faults_of_the_release(theme, invariant, monkeypatch):
    monkeypatch.chdir(release.ROOT)
    found = release.released().python("-m", "tests.support.operators", theme, 0, 30, 20, invariant)
    assert found.out.partition("\n")[0] == invariant, found.err

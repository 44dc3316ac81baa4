"""A kill, an I/O error or a full disk at every write and sync point, SQLite's own included.

Signing meets all three at each point. The other operations meet one, or all three with --tall.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.state_sites import TWO_LEVELS
from tools.soak import campaign

HERE = Path(__file__).parent
OPERATIONS = ["Keygen", "Split", "Move", "Delegate", "Import", "Merge"]
OPERATIONS += ["RecoverFromReserve", "RecoverFromWitness"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="injects faults with LD_PRELOAD")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("no C compiler for the fault injector")
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, HERE / "faults.c", "-ldl"], check=True)
    return path


@pytest.fixture
def inject(library, tmp_path, request):
    def run(operation, *server_folder):
        thorough = request.config.getoption("--tall") or (operation, server_folder) == ("Sign", ())
        depth = "thorough" if thorough else "quick"
        module = "tests.host.state.fault_campaign"
        result = subprocess.run(
            [sys.executable, "-B", "-m", module, operation, tmp_path, depth, *server_folder],
            cwd=HERE.parents[2],
            env={**os.environ, "LD_PRELOAD": library, "HBS_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        summary = json.loads(result.stdout)
        assert 2 * summary["stopped"] > summary["trials"] > 20
        print(f"{operation}: {summary['trials']} faults")
        return "\n".join(summary["steps"])

    return run


def test_signing_survives_every_fault_and_syncs_in_the_right_order(inject):
    # A kill cannot show what a power cut would lose, so the order of the syncs is checked too.
    commit = [r"sync .*\.state$", r"unlink .*\.state-journal$", "sync .*/first$"]
    witness = ["sync .*/mcuboot-hbs/.", r"rename .*\.witness$", "sync .*/mcuboot-hbs$"]
    release = ["sync .*/out/.", "rename .*/result$", "sync .*/out$"]
    wanted = [*commit, *witness, "compute signature", *commit, *witness, *release]
    steps = iter(inject("Sign").splitlines())
    for pattern in wanted:
        assert any(re.match(pattern, step) for step in steps), pattern


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_survives_every_fault(inject, operation):
    assert "sync" in inject(operation)


def test_signing_survives_a_fault_at_every_message_to_postgresql(inject, server):
    assert "send server" in inject("Sign", server.folder)


def test_a_short_soak(make_site, tmp_path):
    # Two levels, so that the signers also race to build lower trees and to replace the cache.
    sizes = ["--signatures=60", "--signers=4", "--kills=15"]
    options = campaign.parse([f"--type={TWO_LEVELS}", *sizes])
    kills, images, outcomes = campaign.run(tmp_path, make_site("first").server, options)
    assert kills == 15
    assert outcomes["signed"] >= images >= 60

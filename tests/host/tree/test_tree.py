"""Tools are not tests, and a test run says what it lacked."""

import os
import re
import shutil
import subprocess
import sys

from tools.rigs.library import ROOT


def test_no_tool_imports_a_test():
    sources = [path for folder in ("tools", "demo") for path in (ROOT / folder).rglob("*.py")]
    pattern = re.compile(r"^\s*(from|import) tests\b", re.MULTILINE)
    assert sources
    assert [path for path in sources if pattern.search(path.read_text())] == []


def test_a_run_without_the_vectors_ends_by_saying_so(tmp_path):
    project = tmp_path / "project"
    for folder in ("tests/support", "tools/rigs"):
        shutil.copytree(ROOT / folder, project / folder)
    for file in ("tests/__init__.py", "tests/conftest.py", "tools/__init__.py"):
        shutil.copy(ROOT / file, project / file)
    (project / "tests/test_one.py").write_text("def test_one(): pass\n")

    def last_line():
        command = [sys.executable, "-m", "pytest", "-q", "tests"]
        environment = {name: value for name, value in os.environ.items() if name != "HBS_VECTORS"}
        output = subprocess.check_output(command, cwd=project, env=environment, text=True)
        return output.splitlines()[-1]

    assert last_line().startswith("The public test vectors were absent")
    (tmp_path / "shared/vectors").mkdir(parents=True)
    assert "1 passed" in last_line()

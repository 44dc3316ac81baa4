"""`make demo` on its own firmware and on a user's."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def demo(*arguments):
    command = [sys.executable, "-m", "demo", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_tuning_saves_cycles_and_what_is_changed_or_revoked_is_refused():
    result = demo()
    assert result.returncode == 0, result.stderr
    rows = re.findall(r"^(?:lms|xmss)\S+ +(?:none|2\^27) +\d+ +([\d,]+)", result.stdout, re.M)
    lms, tuned_lms, xmss, tuned_xmss = (int(cycles.replace(",", "")) for cycles in rows)
    assert tuned_lms < lms < tuned_xmss < xmss
    assert result.stdout.count("changed: refused") == 4
    boots = re.findall(r"(boots|KEY|REVOKED)\)? +stored list: (\d)", result.stdout)
    assert ", ".join(map(" ".join, boots)) == (
        "boots 1, boots 1, boots 1, boots 2, KEY 2, boots 3, REVOKED 3"
    )


def test_a_firmware_that_cannot_be_read_is_named(tmp_path):
    result = demo(tmp_path / "missing.bin")
    assert result.returncode != 0
    assert "missing.bin" in result.stderr
    assert "Traceback" not in result.stderr

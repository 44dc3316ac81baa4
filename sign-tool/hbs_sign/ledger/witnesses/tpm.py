"""TPM 2.0 counters, through tpm2-tools. They only rise, and no disk backup holds them."""

from __future__ import annotations

import os
import re
import secrets
import subprocess

from ...errors import StateError
from ...support.wording import option
from ..records import Counter

OWNER_PASSWORD_VARIABLE = "HBS_TPM_OWNER_PASSWORD"

# The owner's part of the TCG's registry of handles. A counter is found by the index in its ledger,
# so one that lies elsewhere works too.
_OWNER_INDEXES = range(0x01800000, 0x01C00000)
_TIMEOUT_SECONDS = 60


def check_present() -> None:
    _run("getcap", "handles-nv-index")


def define() -> Counter:
    """Make a new counter that anyone who can reach the TPM may read and raise."""
    taken = {int(name, 16) for name in _run("getcap", "handles-nv-index").split() if name != b"-"}
    index = secrets.choice(_OWNER_INDEXES)
    while index in taken:
        index = secrets.choice(_OWNER_INDEXES)
    password = os.fsencode(os.environ.get(OWNER_PASSWORD_VARIABLE, ""))
    _run(
        "nvdefine",
        hex(index),
        "--hierarchy=o",
        "--size=8",
        "--attributes=nt=counter|authread|authwrite|no_da",
        *(["--hierarchy-auth=file:-"] if password else []),
        stdin=password,
    )
    _run("nvincrement", hex(index))  # a counter has no value before this
    return Counter(index, read(index))


def read(index: int) -> int:
    value = _run("nvread", hex(index), "--size=8")
    if len(value) != 8:
        raise StateError(f"TPM counter {index:#x} gave no value")
    return int.from_bytes(value, "big")


def advance(counter: Counter) -> None:
    """Raise the counter by one, which must bring it to `counter.value`."""
    _run("nvincrement", hex(counter.index))
    if read(counter.index) != counter.value:
        raise StateError(f"something else is raising TPM counter {counter.index:#x}")


def outdate(index: int) -> None:
    """Raise a counter past the value that any ledger expects, even one that is a count ahead."""
    for _ in range(2):
        _run("nvincrement", hex(index))


def _run(tool: str, *arguments: str, stdin: bytes = b"") -> bytes:
    program = f"tpm2_{tool}"
    try:
        result = subprocess.run(
            [program, *arguments],
            input=stdin,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except OSError:
        raise StateError(f"a TPM witness needs {program}; install tpm2-tools") from None
    except subprocess.TimeoutExpired:
        raise StateError(f"the TPM did not answer {program}") from None
    if result.returncode != 0:
        causes = re.findall(r"^ERROR: (.+)", result.stderr.decode(errors="replace"), re.MULTILINE)
        raise StateError(
            f"cannot use the TPM witness ({program}: {causes[0] if causes else 'failed'}); check "
            f"TPM2TOOLS_TCTI, or if the TPM is gone, recover with {option('--witness')} user"
        )
    return result.stdout

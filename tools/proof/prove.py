"""Show with Frama-C's Eva that the verifier has no undefined behaviour.

See docs/reference/evidence.md.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.proof.obligations import ALL, Obligation
from tools.rigs.library import LIBRARY

PROOF = Path(__file__).resolve().parent

# As on a Cortex-M, int, long and pointers have 32 bits.
MACHINE = "gcc_x86_32"

# The sources are analysed as they are, but for these options. See unknown.c, lists.c and
# xmss_leaf.h.
OPTIONS_BY_FILE = {
    "image.c": "-Dhbs_read=read_each_size",
    "list.c": "-Dhbs_verify=verify_nothing",
    "reader.c": "-Dhbs_zero=zero_each_size",
    "xmss.c": "-include xmss_leaf.h",
}

# Checks that are off by default.
CHECKS = ("-warn-invalid-pointer", "-warn-signed-downcast", "-unspecified-access")

EVA = (
    *("-eva", "-eva-no-show-progress", "-eva-no-print", "-eva-msg-key=-initial-state"),
    *("-eva-split-limit=600", "-eva-stop-at-nth-alarm=1"),
    *("-eva-alloc-builtin=fresh", "-eva-no-alloc-returns-null"),
)

MAIN = """
void prove_{name}(size_t number);

void main{index}(void)
{{
    size_t number = any_size({first}, {last});

    /*@ split number; */
    prove_{name}(number);
    Frama_C_show_each_case(number);
}}
"""


class ProofError(Exception):
    """An obligation was not met. The text is what Eva said."""


def frama_c(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["frama-c", *arguments],
        cwd=folder,
        env={**os.environ, "PWD": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


class Prover:
    """Proves any of `obligations`. Each build of the verifier is parsed once, into `folder`."""

    def __init__(self, obligations: list[Obligation], folder: Path, verifier: Path = LIBRARY):
        self.obligations = obligations
        self.folder = folder.resolve()
        # Frama-C passes its paths to a shell and splits them at commas, so they are kept relative.
        shutil.copytree(verifier, self.folder / "hbs", ignore=shutil.ignore_patterns("runtime.c"))
        shutil.copytree(PROOF, self.folder / "proof", ignore=shutil.ignore_patterns("*.py*"))
        (self.folder / "proof" / "hbs_user_config.h").touch()  # the macros say it all
        self.builds = list(dict.fromkeys(obligation.macros for obligation in obligations))
        for macros in self.builds:
            self._parse(macros)

    def _parse(self, macros: tuple[str, ...]) -> None:
        mains = [
            MAIN.format(index=index, name=each.name, first=each.cases[0], last=each.cases[-1])
            for index, each in enumerate(self.obligations)
            if each.macros == macros
        ]
        (self.folder / "proof" / "main.c").write_text("".join(['#include "unknown.h"\n', *mains]))
        flags = ["-Ihbs/include", "-Ihbs/src", "-Iproof", *(f"-D{macro}" for macro in macros)]
        by_file = ",".join(f"hbs/src/{name}:{option}" for name, option in OPTIONS_BY_FILE.items())
        result = frama_c(
            self.folder,
            f"-machdep={MACHINE}",
            f"-cpp-extra-args={' '.join(flags)}",
            f"-cpp-extra-args-per-file={by_file}",
            *CHECKS,
            *sorted(str(source.relative_to(self.folder)) for source in self.folder.rglob("*.c")),
            f"-save=build{self.builds.index(macros)}",
        )
        if result.returncode != 0:
            raise ProofError(result.stdout)

    def prove(self, obligation: Obligation) -> str:
        """Return how many statements Eva reached, or raise ProofError."""
        result = frama_c(
            self.folder,
            f"-load=build{self.builds.index(obligation.macros)}",
            f"-main=main{self.obligations.index(obligation)}",
            *EVA,
            f"-eva-use-spec={','.join(obligation.contracts)}",
            *obligation.hints,
        )
        return judge(obligation, result.returncode, result.stdout)


def judge(obligation: Obligation, status: int, log: str) -> str:
    """Frama-C exits with 0 whatever it finds, so success is read from its log."""
    messages = re.split(r"\n(?=\[)", log)
    complaints = [text for text in messages if re.match(r"\[eva.*(Warning|Error)", text)]
    if complaints:
        raise ProofError("\n".join(complaints))
    reached = re.search(r"(\d+) statements reached \(out of (\d+)\)", log)
    unproved = re.search(r" [1-9]\d* (unknown|invalid) ", log)
    if status != 0 or not reached or unproved or " 0 alarms generated" not in log:
        raise ProofError("\n".join(messages[-5:]))
    finished = {int(number) for number in re.findall(r"show_each_case: \{(\d+)\}", log)}
    if missing := sorted(set(obligation.cases) - finished):
        raise ProofError(f"these cases never end, so nothing is shown for them: {missing}")
    return f"{reached[1]} of {reached[2]} statements reached"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = sorted({obligation.name for obligation in ALL})
    parser.add_argument("--only", action="append", choices=names, help="prove only this")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if not shutil.which("frama-c"):
        parser.error("frama-c is not installed; Debian has it in frama-c-base")

    def holds(obligation: Obligation) -> bool:
        try:
            coverage = prover.prove(obligation)
        except ProofError as error:
            print(f"FAILED {obligation}\n{error}", flush=True)
            return False
        print(f"proved {obligation}: {len(obligation.cases)} cases, {coverage}", flush=True)
        return True

    chosen = [obligation for obligation in ALL if obligation.name in (arguments.only or names)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        prover = Prover(chosen, Path(folder))
        results = list(pool.map(holds, chosen))
    print(f"{sum(results)} of {len(results)} obligations proved")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

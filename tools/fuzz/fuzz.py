"""Fuzz the verifier under ASan and UBSan, and report the lines reached.

See docs/reference/evidence.md.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.fuzz.seeds import TARGETS, seeds
from tools.rigs.library import LIBRARY, ROOT

FUZZ = Path(__file__).resolve().parent

SANITIZE = ("-O2", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
PROFILE = ("-O2", "-fprofile-instr-generate", "-fcoverage-mapping")

# Their branches do not depend on the data, so guidance from them would only cost time.
UNGUIDED = {"bytes.c", "sha256.c", "sha256_portable.c", "sha512.c", "shake.c", "xmss_hash.c"}


class FuzzError(Exception):
    """A target crashed. The text is the end of its report."""


def compile_source(source: Path, folder: Path, flags: tuple[str, ...]) -> Path:
    output = folder / f"{source.parent.name}-{source.stem}.o"
    guided = source.parent != FUZZ and source.name not in UNGUIDED and flags == SANITIZE
    guidance = ["-fsanitize=fuzzer-no-link"] if guided else []
    common = ["-DHBS_TRUST", f"-I{LIBRARY / 'include'}", f"-I{LIBRARY / 'src'}"]
    subprocess.run(["clang", *flags, *guidance, *common, "-c", source, "-o", output], check=True)
    return output


class Build:
    """The objects of the verifier and the harness, and the programs linked from them."""

    def __init__(self, folder: Path, flags: tuple[str, ...] = SANITIZE):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.flags = folder, flags
        self.library = {
            source.name: compile_source(source, folder, flags)
            for source in [*sorted(LIBRARY.glob("src/*.c")), FUZZ / "harness.c"]
        }
        self.mains = {
            name: compile_source(FUZZ / f"{name}.c", folder, flags) for name in {*TARGETS.values()}
        }

    def link(self, target: str, program: Path, replacement: Path | None = None) -> Path:
        """`replacement` takes the place of the verifier's source file of the same name."""
        library = dict(self.library)
        if replacement:
            library[replacement.name] = compile_source(replacement, program.parent, self.flags)
        objects = [self.mains[TARGETS[target]], *library.values()]
        subprocess.run(
            ["clang", *self.flags, "-fsanitize=fuzzer", *objects, "-o", program], check=True
        )
        return program


def write_seeds(target: str, folder: Path) -> None:
    """Add to the corpus in `folder`, which may be left from an earlier run."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    records = seeds(target)
    (folder / "genuine").write_bytes(b"".join(genuine.encode() for genuine, _ in records))
    for number, data in enumerate(data for _, inputs in records for data in inputs):
        (folder / "corpus" / f"seed-{number}").write_bytes(data)


def run(program: Path, folder: Path, *options: str) -> int:
    """Return the number of executions. An input that fails is left in `folder`."""
    result = subprocess.run(
        [program, "-max_len=65536", "-print_final_stats=1", *options, "corpus"],
        cwd=folder,
        env={**os.environ, "HBS_GENUINE": "genuine", "LLVM_PROFILE_FILE": "profile"},
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    executions = re.search(r"number_of_executed_units: (\d+)", result.stderr)
    if result.returncode != 0 or not executions:
        raise FuzzError(result.stderr[-6000:])
    return int(executions[1])


def report_coverage(work: Path, targets: list[str]) -> None:
    """Replay the corpora, and print the share of the verifier's lines that they reach."""
    build = Build(work / "profiled", PROFILE)
    for target in targets:
        program = build.link(target, build.folder / target)
        run(program, work / target, "-runs=0")
    merged = build.folder / "merged"
    profiles = [work / target / "profile" for target in targets]
    subprocess.run(["llvm-profdata", "merge", *profiles, "-o", merged], check=True)
    arguments = [str(program), f"-instr-profile={merged}", str(LIBRARY)]
    (work / "coverage.txt").write_bytes(subprocess.check_output(["llvm-cov", "show", *arguments]))
    summary = json.loads(
        subprocess.check_output(["llvm-cov", "export", "-summary-only", *arguments])
    )
    for kind in ("lines", "branches"):
        total = summary["data"][0]["totals"][kind]
        print(f"{total['covered']} of {total['count']} {kind} ({total['percent']:.1f}%)")
    print(f"Line by line: {work / 'coverage.txt'}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(TARGETS), help="fuzz only this")
    parser.add_argument("--seconds", type=int, default=90, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    targets = arguments.only or list(TARGETS)
    work = ROOT / "build" / "fuzz"
    build = Build(work / "sanitized")

    def survives(target: str) -> bool:
        folder = work / target
        write_seeds(target, folder)
        program = build.link(target, build.folder / target)
        try:
            executions = run(program, folder, f"-max_total_time={arguments.seconds}")
        except FuzzError as error:
            print(f"{error}\n{target}: FAILED; the input is in {folder}", flush=True)
            return False
        print(f"{target}: {executions:,} executions, no failure", flush=True)
        return True

    with ThreadPoolExecutor(arguments.jobs) as pool:
        if not all(list(pool.map(survives, targets))):
            return 1
    report_coverage(work, targets)
    return 0


if __name__ == "__main__":
    sys.exit(main())

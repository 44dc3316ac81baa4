"""The time and memory of sign-tool as a whole process."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tools.bench.measuring import Report, setting, table

KEYS = (
    ("lms-sha256-h10-w4",),
    ("lms-sha256-h15-w4",),
    ("lms-sha256-h20-w4",),
    ("xmss-sha2-16-256",),
    ("lms-sha256-h15-w4", "--compact"),
)
TALL_KEYS = (("xmss-sha2-20-256",), ("lms-sha256-h20-w4", "--compact"))
IMAGE = ("-v", "1.0.0", "-H", "0x200", "--pad-header", "-S", "0x60000")

# A child starts with its parent's peak memory, so a small process stands in between.
WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
sys.exit(status != 0)
"""


def sign_tool(*arguments: object) -> tuple[float, ...]:
    """The seconds and the peak megabytes of one command."""
    command = [
        sys.executable,
        "-c",
        WATCHER,
        sys.executable,
        "-m",
        "hbs_sign",
        *map(str, arguments),
    ]
    return tuple(map(float, subprocess.check_output(command).split()))


def signing(folder: Path, keys: Iterable[tuple[str, ...]]) -> Report:
    rows, firmware = [], folder / "app.bin"
    for number, (name, *flags) in enumerate(keys):
        key = folder / f"{number}.key"
        keygen, _ = sign_tool("keygen", "-t", name, "-k", key, *flags)
        runs = []
        for _ in range(9):
            firmware.write_bytes(os.urandom(256 << 10))
            runs.append(sign_tool("sign", "-k", key, "--tune", 0, *IMAGE, firmware, folder / "out"))
        times, memory = zip(*runs, strict=True)
        cache = (folder / f"{key.name}.cache").stat().st_size
        figures = f"{keygen:.1f}", f"{statistics.median(times):.2f}", f"{max(memory):.0f}"
        rows.append([" ".join([name, *flags]), *figures, f"{cache:,}"])
    headings = ["Key", "keygen, s", "sign, median s", "sign, MB", "Cache, bytes"]
    return table("Signing a 256 KiB image untuned", headings, rows)


def streaming(folder: Path) -> Report:
    rows, path = [], folder / "large"
    for megabytes in (1, 1000):
        with path.open("wb") as file:
            file.truncate(megabytes * 10**6)
        time, memory = sign_tool(
            "sign-file", "-k", folder / "0.key", "--tune", 20, path, folder / "s"
        )
        rows.append([f"{megabytes:,}", f"{time:.2f}", f"{memory:.0f}"])
    return table("sign-file --tune 20", ["File, MB", "Seconds", "Memory, MB"], rows)


def large_image(folder: Path) -> Report:
    """The memory that writing HEX takes, from either kind of input. The target is 300 MB."""
    binary, text = folder / "large.bin", folder / "large.hex"
    binary.write_bytes(os.urandom(63 << 20))
    sign = ("sign", "-k", folder / "0.key", "--tune", 0, *IMAGE, "-S", 1 << 27)
    runs = {
        "binary to HEX": sign_tool(*sign, "-x", 0x200, binary, text),
        "HEX to HEX": sign_tool(*sign, "--non-bootable", text, folder / "again.hex"),
    }
    rows = [[name, f"{time:.1f}", f"{memory:.0f}"] for name, (time, memory) in runs.items()]
    return table("Signing a 63 MiB image", ["Files", "Seconds", "Memory, MB"], rows)


def run(options: argparse.Namespace) -> Report:
    with (
        tempfile.TemporaryDirectory() as name,
        # An installed tool has its bytecode, whatever this shell says.
        setting(XDG_STATE_HOME=name, PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=name),
    ):
        keys = KEYS + TALL_KEYS if options.tall else KEYS
        return signing(Path(name), keys) | streaming(Path(name)) | large_image(Path(name))

"""Run every linter and the type checker over the files that git knows."""

from __future__ import annotations

import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# These include Zephyr's or MCUboot's headers, so clang-tidy cannot parse them outside a build.
NEEDS_ZEPHYR = (
    "boards/engines/psa.c",
    "boards/engines/zephyr_crypto.c",
    "app/",
    "bootloader/mcuboot/",
    "tests/twister/",
)

INCLUDES = [
    "-Iboards/chips/include",
    "-Iboards/engines/include",
    "-Ibootloader/hbs/include",
    "-Ibootloader/hbs/src",
    "-Isign-tool/native",
    f"-isystem{sysconfig.get_path('include')}",
]

# These files reach the code that the verifier has only on a Cortex-M, or only with a hash engine.
BACKEND_USERS = ("lms.c", "sha256.c", "sha512.c", "shake.c", "slh_dsa.c", "xmss_hash.c")
CORTEX_M4 = ["--target=thumbv7em-none-eabi", "-munaligned-access", "-ffreestanding"]

# A build takes these from the devicetree. Any values do for a linter.
STAGE_MACROS = (
    *("FLASH", "SIZE", "LOCKED_END", "STORE", "STORE_SIZE", "INSTALLED", "ROOM", "BACKUP"),
    *("UPDATE", "TRAILER", "SECTOR_SIZE", "TRIAL_SECONDS", "K64F_FSEC", "K64F_FOPT"),
)
FIRST_STAGE = ["-Ibootloader/first-stage/src", *(f"-DSTAGE_{name}=16" for name in STAGE_MACROS)]
INSTALLER = [f"-Ibootloader/installer/{name}" for name in ("include", "src")]
INSTALLER += ["-DINSTALLER_FLASH=0x8000000U"]


def tracked(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return subprocess.check_output(command, cwd=ROOT, text=True).splitlines()


def checks() -> list[list[str]]:
    python = [sys.executable, "-m"]
    commands = [
        [*python, "ruff", "check", "--quiet"],
        [*python, "ruff", "format", "--quiet", "--diff"],
        [*python, "mypy"],
        [str(Path(sysconfig.get_path("scripts"), "lint-imports")), "--no-cache"],
        ["clang-format", "--dry-run", "--Werror", *tracked("*.c", "*.h", "*.cl")],
    ]
    for source in tracked("*.c"):
        if source.startswith(
            ("boards/chips/", "boards/engines/stm32f4.c", "bootloader/first-stage/")
        ):
            flags = ["-std=c11", *CORTEX_M4, *INCLUDES, *FIRST_STAGE]
            commands.append(["clang-tidy", "--quiet", source, "--", *flags])
        elif source.startswith("bootloader/installer/") or source.endswith("firmware/battery.c"):
            flags = ["-std=c11", "-DHBS_TRUST", *CORTEX_M4, *INCLUDES, *INSTALLER]
            commands.append(["clang-tidy", "--quiet", source, "--", *flags])
        elif source == "tools/m4/firmware/user_mode.c":
            flags = ["-std=c11", "--target=riscv32", "-ffreestanding"]
            commands.append(["clang-tidy", "--quiet", source, "--", *flags])
        elif not source.startswith(NEEDS_ZEPHYR):
            flags = ["-std=c11", "-DHBS_TRUST", *INCLUDES]
            commands.append(["clang-tidy", "--quiet", source, "--", *flags])
    for name in BACKEND_USERS:
        flags = ["-std=c99", *CORTEX_M4, "-DHBS_SHA256_ENGINE", "-DHBS_SHA256_MESSAGES", *INCLUDES]
        commands.append(["clang-tidy", "--quiet", f"bootloader/hbs/src/{name}", "--", *flags])
    return commands


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode:
        print(f"$ {' '.join(command[:5])}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(passes, checks()))
    print(f"Lint: {results.count(False)} of {len(results)} checks failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

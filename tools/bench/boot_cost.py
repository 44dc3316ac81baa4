"""Count, in Renode, the instructions that real bootloaders spend validating a 256 KiB image.

Run it inside a west workspace, with renode on PATH:  python tools/bench/boot_cost.py
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "boards/renode"))
from probe import Probe  # noqa: E402

BOARD = "frdm_k64f"
SLOT_OFFSET, SLOT_SIZE, HEADER_SIZE = 0x10000, 420 * 1024, 0x400
IMAGE_SIZE = 256 * 1024
CLASSICAL = {"ecdsa-p256": "ECDSA_P256", "ed25519": "ED25519"}
BOOTLOADERS = [
    ("ecdsa-p256", "stock"),
    ("ed25519", "stock"),
    ("lms-sha256-h10-w4", "fast"),
    ("lms-sha256-h10-w4", "small"),
    ("xmss-sha2-10-256", "fast"),
]


def run(*command: object) -> str:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    return result.stdout


def sign_tool(*arguments: object) -> None:
    run(sys.executable, "-m", "hbs_sign", *arguments)


def build_bootloader(folder: Path, key: Path, key_type: str, profile: str) -> Path:
    """MCUboot in its default configuration, apart from the signature type."""
    if profile == "stock":
        options = [
            f"BOOT_SIGNATURE_TYPE_{CLASSICAL[key_type]}=y",
            f'BOOT_SIGNATURE_KEY_FILE="{key}"',
        ]
    else:
        options = ["BOOT_SIGNATURE_TYPE_NONE=y", "BOOT_HBS=y", f'BOOT_HBS_KEY_FILES="{key}"']
        options.append(f"HBS_PROFILE_{profile.upper()}=y")
    source = Path(run("west", "list", "-f", "{abspath}", "mcuboot").strip(), "boot/zephyr")
    if (folder / "build.ninja").exists():
        run("west", "build", "-d", folder)
    else:
        settings = [f"-DCONFIG_{option}" for option in options]
        run("west", "build", "-b", BOARD, "--no-sysbuild", "-d", folder, source, "--", *settings)
    return folder / "zephyr"


def signed_image(folder: Path, key: Path, tuning: Sequence[object]) -> bytes:
    """A valid vector table, an endless loop, and random bytes."""
    entry = SLOT_OFFSET + HEADER_SIZE + 8
    code = (0x2001_0000).to_bytes(4, "little") + (entry | 1).to_bytes(4, "little") + b"\xfe\xe7"
    (folder / "app.bin").write_bytes(code + random.Random(0).randbytes(IMAGE_SIZE - len(code)))
    options = ["-v", "1", "-H", HEADER_SIZE, "--pad-header", "-S", SLOT_SIZE, "--align", 8]
    sign_tool("sign", "-k", key, *tuning, *options, folder / "app.bin", folder / "signed.bin")
    return (folder / "signed.bin").read_bytes()


def address_of(elf: Path, name: str) -> int:
    with elf.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(symbols, SymbolTableSection)
        (symbol,) = symbols.get_symbol_by_name(name) or []
        return int(symbol["st_value"]) & ~1


def sample(probe: Probe, probes: Sequence[tuple[int, str]]) -> list[int]:
    """Boot, and return the value of each (address, expression) when the CPU first gets there."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(probes))]
        probe.halt()
        probe.monitor("cpu RemoveAllHooks")
        for file, (address, expression) in zip(files, probes, strict=True):
            record = f"f = open('{file}', 'a'); f.write(str({expression}) + ' '); f.close()"
            probe.monitor(f'cpu AddHook {address} "{record}"')
        probe.power_on()
        deadline = time.monotonic() + 120
        while not all(file.exists() and file.stat().st_size for file in files):
            if time.monotonic() > deadline:
                sys.exit("the image did not boot")
            time.sleep(0.1)
        probe.halt()
        return [int(file.read_text().split()[0]) for file in files]


def instructions_to_validate(probe: Probe, output: Path, image: bytes) -> int:
    probe.program({0: (output / "zephyr.bin").read_bytes(), SLOT_OFFSET: image}, erase_all=True)
    validate = address_of(output / "zephyr.elf", "bootutil_img_validate")
    (caller,) = sample(probe, [(validate, "self.GetRegister(14).RawValue")])
    stops = [validate, caller & ~1, SLOT_OFFSET + HEADER_SIZE + 8]
    start, end, _booted = sample(probe, [(stop, "self.ExecutedInstructions") for stop in stops])
    return end - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--build-dir", type=Path, default=ROOT / "build/boot-cost")
    folder = parser.parse_args().build_dir.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    builds = []
    for key_type, profile in BOOTLOADERS:
        key = folder / f"{key_type}.key"
        if not key.exists():
            sign_tool("keygen", "-t", key_type, "-k", key)
        output = build_bootloader(folder / f"{key_type}.{profile}", key, key_type, profile)
        tuning = [] if profile == "stock" else ["--tune", 24]
        builds.append((key_type, profile, output, signed_image(folder, key, tuning)))

    command = [sys.executable, str(ROOT / "boards/renode/emulator.py"), BOARD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as emulator:
        try:
            counts = [instructions_to_validate(Probe(BOARD), *build[2:]) for build in builds]
        finally:
            emulator.terminate()

    print("| Key | Verifier | Instructions | Of ECDSA's | Of Ed25519's | Bootloader, bytes |")
    print("|---|---|---:|---:|---:|---:|")
    for (key_type, profile, output, _), count in zip(builds, counts, strict=True):
        shares = " | ".join(f"{count / stock:.1%}" for stock in counts[:2])
        size = (output / "zephyr.bin").stat().st_size
        print(f"| {key_type} | {profile} | {count:,} | {shares} | {size:,} |")


if __name__ == "__main__":
    main()

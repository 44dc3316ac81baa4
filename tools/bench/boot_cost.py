"""Count, in Renode, the instructions that real bootloaders spend on a 256 KiB image.

Run it inside a west workspace, with renode on PATH:  python tools/bench/boot_cost.py
It fails if a figure passes its limit.
"""

from __future__ import annotations

import argparse
import hashlib
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "boards/renode"), str(ROOT / "sign-tool/west")]
from hbs_west.builds import Image  # noqa: E402
from probe import Probe  # noqa: E402

from hbs_sign.keys.keyfile import read_public  # noqa: E402
from hbs_sign.schemes.verifier import Result  # noqa: E402
from tools.m4.build import build  # noqa: E402
from tools.m4.meter import measure  # noqa: E402

HEADER_SIZE, IMAGE_SIZE = 0x400, 256 * 1024
TRAILER_MAGIC = bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")
CLASSICAL = {"ecdsa-p256": "ECDSA_P256", "ed25519": "ED25519"}
BOOT_SECONDS = 600

# What validation may add to the hash and the signature, and its share of ECDSA's with an engine.
MOST_OVERHEAD, MOST_WITH_ENGINE = 0.02, 0.05
ENGINE_CYCLES_PER_BLOCK = 66


@dataclass(frozen=True)
class Bootloader:
    key_type: str
    verifier: str
    board: str = "frdm_k64f"


BOOTLOADERS = {
    "ecdsa": Bootloader("ecdsa-p256", "stock"),
    "ed25519": Bootloader("ed25519", "stock"),
    "lms": Bootloader("lms-sha256-h10-w4", "fast"),
    "lms-small": Bootloader("lms-sha256-h10-w4", "small"),
    "xmss": Bootloader("xmss-sha2-10-256", "fast"),
    "lms-engine": Bootloader("lms-sha256-h10-w4", "engine", "nucleo_f439zi"),
}


@dataclass(frozen=True)
class Boot:
    """Instructions in bootutil_img_validate(), and from the reset to the application."""

    validating: int
    whole: int


def run(*command: object) -> str:
    result = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stdout + result.stderr)
    return result.stdout


def sign_tool(*arguments: object) -> None:
    run(sys.executable, "-m", "hbs_sign", *arguments)


def build_bootloader(folder: Path, key: Path, loader: Bootloader, more: Sequence[str]) -> Image:
    """MCUboot in its default configuration, apart from the signature type."""
    if loader.verifier == "stock":
        options = [
            f"BOOT_SIGNATURE_TYPE_{CLASSICAL[loader.key_type]}=y",
            f'BOOT_SIGNATURE_KEY_FILE="{key}"',
        ]
    else:
        options = ["BOOT_SIGNATURE_TYPE_NONE=y", "BOOT_HBS=y", f'BOOT_HBS_KEY_FILES="{key}"']
    if loader.verifier == "small":
        options.append("HBS_PROFILE_SMALL=y")
    elif loader.verifier == "engine":
        options += ["HBS_ENGINE_STM32F4=y", "BOOT_SWAP_USING_MOVE=y", "TICKLESS_KERNEL=n"]
        more = [*more, f"-DEXTRA_DTC_OVERLAY_FILE={ROOT}/boards/{loader.board}/partitions.overlay"]
    source = Path(run("west", "list", "-f", "{abspath}", "mcuboot").strip(), "boot/zephyr")
    if (folder / "build.ninja").exists():
        run("west", "build", "-d", folder)
    else:
        cmake = ["--", *more, *(f"-DCONFIG_{option}" for option in options)]
        run("west", "build", "-b", loader.board, "--no-sysbuild", "-d", folder, source, *cmake)
    return Image(folder.name, folder)


def slot(mcuboot: Image, number: int) -> range:
    offset, size = mcuboot.devicetree().label2node[f"slot{number}_partition"].props["reg"].val
    return range(offset, offset + size)


def entry_of(mcuboot: Image) -> int:
    return mcuboot.flash_address() + slot(mcuboot, 0).start + HEADER_SIZE + 8


def signed_image(mcuboot: Image, key: Path, version: int, tuning: Sequence[object]) -> bytes:
    """A valid vector table, an endless loop, and random bytes."""
    code = struct.pack("<IIH", 0x2001_0000, entry_of(mcuboot) | 1, 0xE7FE)
    source, output = mcuboot.folder / "app.bin", mcuboot.folder / "signed.bin"
    source.write_bytes(code + random.Random(version).randbytes(IMAGE_SIZE - len(code)))
    options = ["-v", version, "-H", HEADER_SIZE, "--pad-header", "-S", len(slot(mcuboot, 0))]
    sign_tool("sign", "-k", key, *tuning, *options, "--align", 8, source, output)
    return output.read_bytes()


def address_of(mcuboot: Image, name: str) -> int:
    with (mcuboot.output / "zephyr.elf").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(symbols, SymbolTableSection)
        (symbol,) = symbols.get_symbol_by_name(name) or []
        return int(symbol["st_value"]) & ~1


def sample(probe: Probe, addresses: Sequence[int], expression: str) -> list[list[int]]:
    """Boot as far as the last address, and return the values of `expression` at each of them."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(addresses))]
        probe.halt()
        probe.monitor("cpu RemoveAllHooks")
        for file, address in zip(files, addresses, strict=True):
            file.touch()
            record = f"f = open('{file}', 'a'); f.write(str({expression}) + ' '); f.close()"
            stop = "; self.IsHalted = True" if file == files[-1] else ""
            probe.monitor(f'cpu AddHook {address} "{record}{stop}"')
        probe.power_on()
        deadline = time.monotonic() + BOOT_SECONDS
        while not files[-1].stat().st_size:
            if time.monotonic() > deadline:
                sys.exit("the image did not boot")
            time.sleep(0.1)
        probe.halt()
        return [[int(word) for word in file.read_text().split()] for file in files]


def boots(probe: Probe, mcuboot: Image, old: bytes, new: bytes) -> tuple[Boot, Boot, int]:
    """A plain boot, one that swaps in an update, and the blocks that an engine had in the first."""
    flash = {0: (mcuboot.output / "zephyr.bin").read_bytes(), slot(mcuboot, 0).start: old}
    probe.program(flash, erase_all=True)
    validate = address_of(mcuboot, "bootutil_img_validate")
    (callers,) = sample(probe, [validate], "self.GetRegister(14).RawValue")
    stops = [address_of(mcuboot, "z_arm_reset"), validate, callers[0] & ~1, entry_of(mcuboot)]

    def boot(validations: int) -> Boot:
        resets, starts, ends, entries = sample(probe, stops, "self.ExecutedInstructions")
        if not len(starts) == len(ends) == validations:
            sys.exit(f"MCUboot validated {len(starts)} images, and not {validations}")
        return Boot(sum(ends) - sum(starts), entries[0] - resets[0])

    has_engine = mcuboot.has("CONFIG_HBS_ENGINE_STM32F4")
    if has_engine:
        probe.monitor("hash Repair")
    plain = boot(1)
    blocks = int(probe.monitor("hash Blocks").split()[-1], 16) if has_engine else 0

    update = slot(mcuboot, 1)
    sector = mcuboot.devicetree().label2node["flash0"].props["erase-block-size"].val
    start = update.start + sector * mcuboot.has("CONFIG_BOOT_SWAP_USING_OFFSET")
    probe.program({start: new, update.stop - len(TRAILER_MAGIC): TRAILER_MAGIC})
    return plain, boot(2), blocks


def hash_and_signature(key: Path, profile: str, image: bytes) -> int:
    """The instructions of the library alone, on an image in memory."""
    elf = build(["hash_in_pieces", "image_check"], [read_public(key)], profile)
    hashed, tlvs = image[: HEADER_SIZE + IMAGE_SIZE], image[HEADER_SIZE + IMAGE_SIZE :]
    hashing = measure(elf, "hash_in_pieces", bytearray(32), hashed, len(hashed), len(hashed))
    checking = measure(elf, "image_check", hashlib.sha256(hashed).digest(), tlvs, len(tlvs))
    if checking.result != Result.OK:
        sys.exit("the library refused the image")
    return hashing.instructions + checking.instructions


def report(folder: Path, name: str, more: Sequence[str], ecdsa: int | None) -> tuple[int, bool]:
    """Print a row. Returns the instructions of one validation, and whether they are too many."""
    loader = BOOTLOADERS[name]
    key = folder / f"{loader.key_type}.key"
    if not key.exists():
        sign_tool("keygen", "-t", loader.key_type, "-k", key)
    mcuboot = build_bootloader(folder / name, key, loader, more)
    tuning = [] if loader.verifier == "stock" else ["--tune", 24]
    old, new = (signed_image(mcuboot, key, version, tuning) for version in (1, 2))

    command = [sys.executable, str(ROOT / "boards/renode/emulator.py"), loader.board]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as emulator:
        try:
            plain, update, blocks = boots(Probe(loader.board), mcuboot, old, new)
        finally:
            emulator.terminate()

    note, too_many = "", False
    if loader.verifier == "engine":
        note = (
            f"and {blocks:,} blocks, or {blocks * ENGINE_CYCLES_PER_BLOCK:,} cycles, in the engine"
        )
        if ecdsa:
            note += f"; {plain.validating / ecdsa:.1%} of ECDSA's"
            too_many = plain.validating > MOST_WITH_ENGINE * ecdsa
    elif loader.verifier != "stock":
        overhead = plain.validating / hash_and_signature(key, loader.verifier, old) - 1
        note, too_many = f"{overhead:.2%} over hash and signature", overhead > MOST_OVERHEAD
    size = (mcuboot.output / "zephyr.bin").stat().st_size
    figures = (plain.validating, plain.whole, update.validating, update.whole, size)
    cells = " | ".join(f"{figure:,}" for figure in figures)
    print(f"| {loader.key_type} | {loader.verifier} | {cells} | {note} |", flush=True)
    return plain.validating, too_many


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-d", "--build-dir", type=Path, default=ROOT / "build/boot-cost")
    parser.add_argument("--only", action="append", choices=BOOTLOADERS)
    parser.add_argument("cmake_options", nargs="*", help="for every build, after --")
    args = parser.parse_args()
    folder = args.build_dir.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    print("| Key | Verifier | Validation | Boot | Update: validations | Update: boot | Bytes | |")
    print("|---|---|---:|---:|---:|---:|---:|---|")
    counts: dict[str, int] = {}
    missed = []
    for name in BOOTLOADERS:
        if not args.only or name in args.only:
            counts[name], too_many = report(folder, name, args.cmake_options, counts.get("ecdsa"))
            missed += [name] * too_many
    if missed:
        sys.exit(f"past the limit: {', '.join(missed)}")


if __name__ == "__main__":
    main()

"""Revoke a key and a release through ordinary updates, on an emulated Cortex-M4."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import hbs_sign
from hbs_sign.keys.anykey import load_public
from hbs_sign.schemes.verifier import Result
from tools.m4.build import build
from tools.m4.machine import Machine

KEY_TYPE = "lms-sha256-h5-w4"
PARTITION_SIZE = 0x4000
LIST = """\
product = "demo"
serial = {serial}

[[key]]
file = "owner.key"
may = ["trust"]

[[key]]
file = "{signer}.key"
may = ["images"]
{revoked}
"""


class Device:
    """Keeps its trust partition in a file from one boot to the next."""

    def __init__(self, factory_list: Path) -> None:
        self._partition = factory_list.with_name("partition.bin")
        hbs_sign.write_factory_list(factory_list, self._partition, size=PARTITION_SIZE)
        owner = load_public(factory_list.with_name("owner.key"))
        source = Path(__file__).with_name("device.c")
        self._elf = build(["demo_boot"], [owner], flags=["-DHBS_TRUST"], sources=[source])

    def boot(self, story: str, image: bytes, expected: Result, confirmed: bool = False) -> None:
        flash = bytearray(self._partition.read_bytes())
        arguments = (flash, len(flash), image, len(image), int(confirmed))
        result = Result(Machine(self._elf).call("demo_boot", *arguments))
        if result != expected:
            sys.exit(f"The device gave the wrong answer: {result.name}")
        self._partition.write_bytes(flash)
        serial = hbs_sign.show_trust(self._partition).lists[0].serial
        outcome = "boots" if result == Result.OK else f"refused ({result.name})"
        print(f"{story:<62}{outcome:<20}stored list: {serial}")


def show_revocation(folder: Path, firmware: Path, options: hbs_sign.ImageOptions) -> None:
    def write_list(serial: int, signer: str, revoked: str = "") -> Path:
        source = folder / f"trust-{serial}.toml"
        source.write_text(LIST.format(serial=serial, signer=signer, revoked=revoked))
        return source

    def release(key: str, version: str, *sources: Path) -> bytes:
        lists = [
            hbs_sign.sign_trust_list(
                folder / "owner.key", source, source.with_suffix(".bin")
            ).output
            for source in sources
        ]
        output, chosen = folder / f"{version}.bin", replace(options, version=version, trust=lists)
        hbs_sign.sign_image(
            folder / f"{key}.key", firmware, output, chosen, tuning=hbs_sign.Tuning()
        )
        return output.read_bytes()

    for name in ("owner", "old", "new"):
        hbs_sign.generate_key(folder / f"{name}.key", KEY_TYPE)
    device = Device(write_list(1, "old"))
    first = release("old", "1.0.0")
    device.boot("1.0.0, signed by the factory's key", first, Result.OK)

    second = release("new", "1.1.0", write_list(2, "new"))
    device.boot("That key leaks. 1.1.0 brings a list with a new key, on trial", second, Result.OK)
    device.boot("A revert to 1.0.0", first, Result.OK)
    device.boot("1.1.0 again, now confirmed", second, Result.OK, confirmed=True)
    device.boot("9.0.0, signed by the leaked key", release("old", "9.0.0"), Result.KEY)

    line = hbs_sign.find_leaves(folder / "new.key", versions=["1.1.0"]).line
    third = release("new", "1.1.1", write_list(3, "new", line))
    device.boot(f"1.1.0 has a flaw. 1.1.1 brings {line}", third, Result.OK, confirmed=True)
    device.boot("1.1.0, signed by that leaf", second, Result.REVOKED)

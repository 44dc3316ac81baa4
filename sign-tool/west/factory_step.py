"""Joins a bootloader's HEX file and that of its trust list. trust/bootloader.cmake calls this."""

from __future__ import annotations

import argparse
from pathlib import Path

from intelhex import IntelHex

#: The stack pointer and the processor's own exceptions. Zephyr moves to its whole table at once.
CORE_VECTORS_SIZE = 64


def lead_reset_to(bootloader: IntelHex, address: int) -> None:
    """Copy the first vectors to `address`, where the chip looks for them."""
    bootloader.puts(address, bootloader.gets(bootloader.minaddr(), CORE_VECTORS_SIZE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bootloader", type=Path)
    parser.add_argument("trust_list", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--reset-address",
        type=lambda text: int(text, 0),
        help="where the chip starts, if the bootloader lies elsewhere; this changes its file",
    )
    args = parser.parse_args()

    contents = IntelHex(str(args.bootloader))
    if args.reset_address is not None:
        lead_reset_to(contents, args.reset_address)
        contents.write_hex_file(str(args.bootloader))
    contents.merge(IntelHex(str(args.trust_list)))
    contents.write_hex_file(str(args.output))


if __name__ == "__main__":
    main()

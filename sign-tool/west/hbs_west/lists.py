"""Whether a new device would accept a key, given the lists that an image carries."""

from __future__ import annotations

import argparse
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import Refusal
from .keys import Key

#: What the build leaves in the bootloader's zephyr/ folder.
FACTORY_LIST = "hbs-trust.hex"


@dataclass(frozen=True)
class Claim:
    """The signed lists that an image carries, oldest first, and what it is signed as."""

    lists: Sequence[str] = ()
    right: str = "image:0"

    @classmethod
    def of(cls, options: Sequence[str]) -> Claim:
        """From options of `sign-tool sign`, which refuses whatever is wrong with them."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--trust", action="append", default=[])
        parser.add_argument("--role")
        parser.add_argument("--image-number", type=int, choices=range(8), default=0)
        named = parser.parse_known_args(options)[0]
        right = named.role if named.role == "bootloader" else f"image:{named.image_number}"
        return cls(named.trust, right)

    def fault(self, factory: Path, key: Key) -> str | None:
        # West loads this package to print its help, even where sign-tool is not installed.
        from hbs_sign.errors import SignToolError
        from hbs_sign.trust.reading import read_lists, read_signed_lists
        from hbs_sign.trust.rules import succession_fault

        try:
            first = in_force = read_lists(factory)[-1]
            carried = [each for path in self.lists for each in read_signed_lists(Path(path))]
        except SignToolError as error:
            raise Refusal(str(error), error.exit_code) from None
        for each in carried:
            if each.product == first.product and each.serial <= first.serial:
                # Only devices that left the factory earlier need it.
                continue
            if fault := succession_fault(in_force, each):
                return f"{each.name} does not follow {in_force.name}: {fault}"
            in_force = each
        key_hash = hashlib.sha256(key.public).digest()
        if in_force.find(key_hash) is None:
            return f"{in_force.name} does not name {key.name}"
        return in_force.refusal(key_hash, self.right)

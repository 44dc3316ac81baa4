"""Refuses a key that the factory's trust list would refuse. signing.cmake calls this."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from hbs_west import Refusal
from hbs_west.keys import read_key
from hbs_west.lists import Claim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factory", type=Path)
    parser.add_argument("key")
    args, options = parser.parse_known_args()
    try:
        fault = Claim.of(options).fault(args.factory, read_key(args.key))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except Refusal as refusal:
        sys.exit(str(refusal))
    if fault:
        sys.exit(
            f"a new device would not boot this image: {fault}. Sign with a key of the list, or "
            "carry the lists that bring this one in SB_CONFIG_BOOT_HBS_TRUST_LISTS."
        )


if __name__ == "__main__":
    main()

"""What a build runs. signing.cmake and sysbuild/merged_hex.cmake call this."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from hbs_west import Refusal
from hbs_west.builds import Build
from hbs_west.keys import is_public
from hbs_west.merged_hex import refresh_merged_hex
from hbs_west.recipe import Recipe
from hbs_west.signing import Signing, classical_key_of

import hbs_sign
from hbs_sign.errors import SignToolError
from hbs_sign.keys.keyfile import is_key_file, is_release
from hbs_sign.support.address import is_remote


def reason_not_to_sign(recipe: Recipe) -> str:
    """Empty if the build has all that it needs, and may use it."""
    key, classical = Path(recipe.key), classical_key_of(recipe)
    lacks_classical = classical is not None and is_public(classical)
    if not (is_key_file(key) or is_remote(recipe.key)):
        if lacks_classical:
            return "the build has only the public keys. Sign with `west hbs-sign -k KEY -k KEY`."
        return "the build has only the public key. Sign with `west hbs-sign -k KEY`."
    if lacks_classical:
        return "the build has only the public classical key. Sign with `west hbs-sign -k KEY`."
    if hbs_sign.key_status(recipe.key).release if is_remote(recipe.key) else is_release(key):
        return "a build does not spend a release key. Run `west hbs-sign --release`."
    return ""


def sign(path: Path) -> None:
    recipe = Recipe.read(path)
    classical = recipe.for_stock_bootloader()
    if not classical.is_signed():
        classical.remove_outputs()
    if recipe.is_signed():
        return
    recipe.remove_outputs()
    if reason := reason_not_to_sign(recipe):
        print(f"Not signed: {reason}")
    else:
        Signing(recipe).run()


def list_deferred(path: Path) -> None:
    if reason_not_to_sign(Recipe.read(path)):
        print(path)


def merge(folder: Path) -> None:
    refresh_merged_hex(Build.around(folder))


def main() -> int:
    steps: dict[str, Callable[[Path], None]] = {
        "sign": sign,
        "list-deferred": list_deferred,
        "merge": merge,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("path", type=Path, help="a recipe; for merge, the sysbuild folder")
    args = parser.parse_args()
    try:
        steps[args.step](args.path)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except (Refusal, SignToolError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())

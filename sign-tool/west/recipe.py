"""Run the signing commands of one Zephyr image. The build calls this, and so does `west hbs-sign`.

A recipe is a text file with one word to a line: the key, the bits of tuning, then the commands
that Zephyr would have run. Each starts with COMMAND and has <imgtool> for imgtool's path.
"""

from __future__ import annotations

import argparse
import hashlib
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hbs_sign.errors import InputError, SignToolError
from hbs_sign.keys.keyfile import is_key_file, is_release

IMGTOOL = "<imgtool>"
KEY_OPTIONS = ("--key", "--encrypt")
SIGN_TOOL = [sys.executable, "-m", "hbs_sign"]


@dataclass(frozen=True)
class Recipe:
    path: Path
    key: Path
    tune: str
    commands: list[list[str]]

    @classmethod
    def read(cls, path: Path) -> Recipe:
        key, tune, *words = path.read_text(encoding="utf-8").splitlines()
        commands: list[list[str]] = []
        for word in words:
            if word == "COMMAND":
                commands.append([])
            elif word:
                commands[-1].append(word)
        return cls(path, Path(key), tune, commands)

    @property
    def signings(self) -> list[list[str]]:
        """The commands that call imgtool. Each ends with its input and its output."""
        return [command for command in self.commands if IMGTOOL in command]

    @property
    def outputs(self) -> list[Path]:
        return [Path(command[-1]) for command in self.signings]

    @property
    def stamp(self) -> Path:
        """Holds the fingerprint of what the signed files were made from."""
        return self.path.with_suffix(".stamp")

    def fingerprint(self) -> str:
        sources = [self.path, self.key]
        for command in self.signings:
            sources.append(Path(command[-2]))
            sources += [Path(value) for name, value in pairwise(command) if name in KEY_OPTIONS]
        return "".join(
            hashlib.sha256(path.read_bytes()).hexdigest() for path in sources if path.is_file()
        )

    def is_signed(self) -> bool:
        return (
            all(path.exists() for path in [self.stamp, *self.outputs])
            and self.stamp.read_text() == self.fingerprint()
        )

    def remove_outputs(self) -> None:
        """Keep `west flash` from flashing an older build."""
        for path in [self.stamp, *self.outputs]:
            path.unlink(missing_ok=True)

    def sign(self, options: list[str], signatures: Sequence[Path] = ()) -> None:
        """Run every command. `signatures` were made elsewhere, for --fix-sig."""
        for path in (self._file_for(one, given) for one in self.signings for given in signatures):
            if not path.is_file():
                raise InputError(f"there is no signature {path}; each exported digest needs one")
        for command in self.commands:
            if IMGTOOL in command:
                fixed = [f"--fix-sig={self._file_for(command, given)}" for given in signatures]
                command = _sign_tool(command, [*options, *fixed], command[-1])
            subprocess.run(command, check=True)
        self.stamp.write_text(self.fingerprint())

    def export_digests(self, options: list[str], output: Path) -> None:
        commands = {self._file_for(command, output): command for command in self.signings}
        for path, command in commands.items():
            print(f"Writing {path}", flush=True)
            export = _sign_tool(command, [*options, "--vector-to-sign", "digest"], str(path))
            subprocess.run(export, check=True)

    def _file_for(self, command: list[str], path: Path) -> Path:
        """An encrypted image has a digest of its own. For app.sig, it has app.encrypted.sig."""
        if "--encrypt" in command:
            return path.with_name(f"{path.stem}.encrypted{path.suffix}")
        return path


def _sign_tool(command: list[str], options: list[str], output: str) -> list[str]:
    """sign-tool's form of a command that calls imgtool."""
    *arguments, source, _ = command[command.index(IMGTOOL) + 1 :]
    return [*SIGN_TOOL, *arguments, *options, source, output]


def sign_in_build(recipe: Recipe, options: list[str]) -> None:
    if recipe.is_signed():
        return
    recipe.remove_outputs()
    if not is_key_file(recipe.key):
        print("Not signed: the build has only the public key. Sign with `west hbs-sign -k KEY`.")
    elif is_release(recipe.key):
        print("Not signed: a build does not spend a release key. Run `west hbs-sign --release`.")
    else:
        recipe.sign(options)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("--requested", action="store_true", help="a person asked, not the build")
    parser.add_argument("--key", type=Path)
    parser.add_argument("--tune")
    parser.add_argument("--export-digest", type=Path)
    parser.add_argument("--fix-sig", type=Path, action="append", default=[])
    args, passed_on = parser.parse_known_args()

    recipe = Recipe.read(args.recipe)
    options = ["--key", str(args.key or recipe.key), "--tune", args.tune or recipe.tune, *passed_on]
    try:
        if args.export_digest:
            recipe.export_digests(options, args.export_digest)
        elif args.requested:
            recipe.sign(options, args.fix_sig)
        else:
            sign_in_build(recipe, options)
    except subprocess.CalledProcessError as error:
        return error.returncode
    except SignToolError as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())

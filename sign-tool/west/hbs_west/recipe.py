"""The signing commands of one Zephyr image, and whether their outputs are up to date.

A recipe is a text file with one word to a line: the key, the bits of tuning, then the commands that
Zephyr would have run. Each starts with COMMAND and has <imgtool> for imgtool's path. <dir> stands
for the recipe's folder, and a line that starts with <extra> holds CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS
as CMake has it. A command that starts with <merge> joins HEX files into the last one that it names.
"""

from __future__ import annotations

import hashlib
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from . import BAD_INPUT, Refusal

IMGTOOL = "<imgtool>"
MERGE = "<merge>"
#: How many words after each of these options a file is named.
FILE_OPTIONS = {"-k": 1, "--key": 1, "-E": 1, "--encrypt": 1, "--trust": 1, "--custom-tlv-file": 2}

_QUOTED = r"""\\.|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?"""


def split_extra_arguments(text: str) -> list[str]:
    """The words that imgtool gets from CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS in a stock build.

    They are split twice. CMake's separate_arguments() goes first, and takes Kconfig's \\" for a
    literal quote. CMake then escapes only the spaces in each word, and the shell splits again.
    """

    def unquote(piece: re.Match[str]) -> str:
        inner = piece[0] if piece[0][0] == "\\" else piece[0][1:].removesuffix(piece[0][0])
        return re.sub(r"\\(.)", r"\1", inner)

    words = re.findall(rf"""(?:{_QUOTED}|[^\s'"\\])+""", text)
    line = " ".join(re.sub(_QUOTED, unquote, word).replace(" ", "\\ ") for word in words)
    try:
        return shlex.split(line)
    except ValueError:
        raise Refusal("CONFIG_MCUBOOT_EXTRA_IMGTOOL_ARGS has an unclosed quote") from None


@dataclass(frozen=True)
class Recipe:
    #: The image's zephyr/ folder, where the build runs the commands.
    folder: Path
    #: The build's hash-based key; empty if it has none.
    key: str
    tune: str
    commands: list[list[str]]
    #: Holds the fingerprint of what the signed files were made from.
    stamp: Path | None = None

    @classmethod
    def read(cls, path: Path) -> Recipe:
        if not path.is_file():
            raise Refusal(f"{path} is missing; run `west build` again", BAD_INPUT)
        key, tune, *lines = path.read_text(encoding="utf-8").splitlines()
        folder = path.parent.resolve()
        commands: list[list[str]] = []
        for line in filter(None, lines):
            if line == "COMMAND":
                commands.append([])
            elif line.startswith("<extra>"):
                commands[-1] += split_extra_arguments(line.removeprefix("<extra>"))
            else:
                commands[-1].append(line.replace("<dir>", str(folder)))
        for command in commands:
            for index in _file_indexes(command):
                command[index] = str(folder / command[index])
        return cls(folder, key, tune, commands, path.with_suffix(".stamp"))

    @property
    def signings(self) -> list[list[str]]:
        """The commands that call imgtool. Each ends with its input and its output."""
        return [command for command in self.commands if IMGTOOL in command]

    @property
    def outputs(self) -> list[Path]:
        return [Path(command[-1]) for command in [*self.signings, *self.merges]]

    @property
    def merges(self) -> list[list[str]]:
        return [command for command in self.commands if command[0] == MERGE]

    def for_stock_bootloader(self) -> Recipe:
        """Makes zephyr.classical.signed.bin and its like, with the same image hashes."""
        commands = []
        for *words, output in self.signings:
            if "--max-size" in words and "--max-sectors" in words:
                # signing.cmake puts these two together, and imgtool knows only the second.
                start = words.index("--max-size")
                if words[start + 2] == "--max-sectors":
                    del words[start : start + 4]
            name = Path(output).name.replace(".", ".classical.", 1)
            commands.append([*words, str(Path(output).with_name(name))])
        stamp = self.stamp and self.stamp.with_suffix(".classical.stamp")
        return replace(self, key="", commands=commands, stamp=stamp)

    def with_format(self, kind: str, wanted: bool | None, output: Path | None) -> Recipe:
        """Leave out the bin or the hex files, or give the first of them another name."""
        matching = [command for command in self.signings if command[-1].endswith(f".{kind}")]
        if (wanted or output) and not matching:
            raise Refusal(f"the build makes no {kind}; set CONFIG_BUILD_OUTPUT_{kind.upper()}=y")
        commands = self.commands
        if wanted is False:
            commands = [command for command in commands if command not in matching]
        elif output:
            commands = [[*c[:-1], str(output)] if c is matching[0] else c for c in commands]
        return self if commands == self.commands else replace(self, commands=commands, stamp=None)

    def is_signed(self) -> bool:
        return (
            self.stamp is not None
            and all(path.exists() for path in [self.stamp, *self.outputs])
            and self.stamp.read_text() == self._fingerprint()
        )

    def mark_signed(self) -> None:
        if self.stamp:
            self.stamp.write_text(self._fingerprint())

    def remove_outputs(self) -> None:
        """Keep an older build from being flashed or shipped."""
        for path in filter(None, [self.stamp, *self.outputs]):
            path.unlink(missing_ok=True)

    def _fingerprint(self) -> str:
        sources = [Path(self.key)]
        for command in self.signings:
            sources += [Path(command[index]) for index in (-2, *_file_indexes(command))]
        for _, *parts, _ in self.merges:
            sources += map(Path, parts)
        words = repr((self.tune, self.commands)).replace(str(self.folder), "").encode()
        contents = [path.read_bytes() for path in sources if path.is_file()]
        contents += [self.key.encode()] if self.key.startswith("https://") else []
        return "".join(hashlib.sha256(data).hexdigest() for data in [words, *contents])


def _file_indexes(command: list[str]) -> list[int]:
    if IMGTOOL not in command:
        return []
    found = (at + FILE_OPTIONS[word] for at, word in enumerate(command) if word in FILE_OPTIONS)
    return [index for index in found if index < len(command) - 2]

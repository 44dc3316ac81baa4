"""Turning a recipe and a person's options into calls of sign-tool."""

from __future__ import annotations

import argparse
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from . import BAD_INPUT, Refusal
from .builds import Build
from .keys import SIGN_TOOL, Key, read_key
from .lists import Claim
from .merged_hex import merge
from .recipe import IMGTOOL, MERGE, Recipe
from .trust import Bootloader

#: The folder, beside the signed files, that keeps an external signer's answers.
SIGNER_CACHE = "hbs-signatures"
# sign-tool gets these as they are, but they bear on what else it gets.
NOTED = (
    *("--fix-sig-pubkey", "--signer-command", "--signer-cache", "--scheme", "--passphrase-file"),
    *("--tune-time", "--tune-steps"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(message)


def take_options(words: Sequence[str], *options: str) -> tuple[argparse.Namespace, list[str]]:
    """The values of each option as a list, and the words that remain."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    for names in options:
        parser.add_argument(*names.split(), action="append", default=[])
    return parser.parse_known_args(words)


def classical_key_of(recipe: Recipe) -> str | None:
    """The classical key in the build's configuration. As in imgtool, the last one counts."""
    keys: list[str] = take_options(recipe.signings[0], "--key -k")[0].key
    return keys[-1] if keys else None


class Signing:
    """What `options`, which are sign-tool's and --export-digest, ask of one image."""

    def __init__(
        self, recipe: Recipe, options: Sequence[str] = (), *, classical_only: bool = False
    ) -> None:
        if not recipe.signings:
            raise Refusal("there is neither a bin nor a hex file to sign")
        self.recipe = recipe
        self.classical_only = classical_only
        self.asked, self.passed_on = take_options(
            options, "--key -k", "--tune", "--fix-sig", "--export-digest", "--trust"
        )
        self.noted = take_options([*recipe.signings[0], *self.passed_on], *NOTED)[0]

        self.given = [self._read(name) for name in self.asked.key]
        for classical, kind in ((False, "hash-based"), (True, "classical")):
            if len({key.public for key in self.given if key.is_classical == classical}) > 1:
                raise Refusal(f"-k names two {kind} keys, but an image has one such signature")
        if classical_only:
            self.given = [key for key in self.given if key.is_classical]
        #: The keys that a person named. Each takes the place of the build's key of its kind.
        self.named = [*self.given, *map(self._read, self.noted.fix_sig_pubkey)]
        kinds = {key.is_classical for key in self.named}
        self.hash_based_default = None if False in kinds or classical_only else recipe.key
        self.classical_default = None if True in kinds else classical_key_of(recipe)

    @property
    def lacks_key(self) -> bool:
        """Whether nothing names a key of the kind that was asked for."""
        if self.classical_only:
            return not self.named and not self.classical_default
        return self.hash_based_default == ""

    @property
    def is_for_one_image(self) -> bool:
        return bool(self.asked.export_digest or self.asked.fix_sig)

    @property
    def is_dry_run(self) -> bool:
        return "--dry-run" in self.passed_on

    def check_trust(self, bootloader: Bootloader | None) -> list[str]:
        """Refuse keys with which the image would not boot. Returns warnings."""
        if bootloader is None:
            return [
                f"the build has no bootloader to show that {key.name} is trusted; see --bootloader"
                for key in self.named
                if not self._is_the_builds(key)
            ]
        # A bootloader that checks no classical signature is not troubled by the build's.
        classical = None if bootloader.needs_classical is False else self.classical_default
        defaults = filter(None, (self.hash_based_default, classical))
        claim = Claim.of([*self._with_asked_lists(self.recipe.signings[0]), *self.passed_on])
        return bootloader.check([*self.named, *map(self._read, defaults)], claim)

    def run(self, *, quiet: bool = False) -> None:
        output = subprocess.DEVNULL if quiet else None
        if self.asked.export_digest:
            digests = {_file_for(c, self.asked.export_digest[-1]): c for c in self.recipe.signings}
            for path, command in digests.items():
                if not quiet:
                    print(f"Writing {path}", flush=True)
                export = self._sign_tool(command, ["--vector-to-sign", "digest"], str(path))
                subprocess.run(export, check=True, stdout=output)
            return

        for command in self.recipe.signings:
            for path in self._signatures(command):
                if not path.is_file():
                    message = f"there is no signature {path}; each exported digest needs one"
                    raise Refusal(message, BAD_INPUT)
        for command in self.recipe.signings if self.is_dry_run else self.recipe.commands:
            if IMGTOOL in command:
                fixed = [f"--fix-sig={path}" for path in self._signatures(command)]
                sign = self._sign_tool(command, fixed, command[-1])
                subprocess.run(sign, check=True, stdout=output)
            elif command[0] == MERGE:
                merge([Path(name) for name in command[1:-1]], Path(command[-1]))
            else:
                subprocess.run(command, check=True, stdout=output, cwd=self.recipe.folder)
        if not self.is_dry_run:
            self.recipe.mark_signed()

    def _read(self, name: str) -> Key:
        # The build's key says what it is, and may be of another scheme than a raw one.
        options = [f"--scheme={scheme}" for scheme in self.noted.scheme if name != self.recipe.key]
        return read_key(name, tuple(options), *self.noted.passphrase_file[-1:])

    def _is_the_builds(self, key: Key) -> bool:
        own = classical_key_of(self.recipe) if key.is_classical else self.recipe.key
        return own is not None and Path(own).is_file() and self._read(own).public == key.public

    def _signatures(self, command: list[str]) -> list[Path]:
        return [_file_for(command, name) for name in self.asked.fix_sig]

    def _sign_tool(self, command: list[str], more: list[str], output: str) -> list[str]:
        """sign-tool's form of a command that calls imgtool."""
        *arguments, source, _ = command[command.index(IMGTOOL) + 1 :]
        arguments = self._with_asked_lists(take_options(arguments, "--key -k")[1])
        keys = [self.hash_based_default, self.classical_default, *(k.name for k in self.given)]
        arguments += [f"--key={key}" for key in keys if key]
        arguments += self._image_name()
        if self.noted.signer_command and not self.noted.signer_cache:
            # The files of one image share a digest, and each call would cost the signer a leaf.
            arguments.append(f"--signer-cache={self.recipe.folder / SIGNER_CACHE}")
        return [*SIGN_TOOL, *arguments, *self._tuning(), *self.passed_on, *more, source, output]

    def _with_asked_lists(self, words: list[str]) -> list[str]:
        """The lists that a person named take the place of the build's."""
        if not self.asked.trust:
            return words
        return [*take_options(words, "--trust")[1], *(f"--trust={f}" for f in self.asked.trust)]

    def _image_name(self) -> list[str]:
        """A key's policy must tell a build's several images apart, such as those for two slots."""
        images = Build.around(self.recipe.folder.parent).images
        signed = [image for image in images if image.has("CONFIG_BOOTLOADER_MCUBOOT")]
        own = [image.name for image in signed if image.output == self.recipe.folder]
        return [f"--image-name={name}" for name in own if len(signed) > 1]

    def _tuning(self) -> list[str]:
        if self.asked.tune:
            return ["--tune", self.asked.tune[-1]]
        # A search ends at its first limit, so the build's would cut these two short.
        has_limit = self.noted.tune_time or self.noted.tune_steps
        in_token = any(key.name.lower().startswith("pkcs11:") for key in self.given)
        searches = not (self.classical_only or self.noted.signer_command or in_token)
        return ["--tune", self.recipe.tune] if searches and not has_limit else []


def _file_for(command: list[str], name: str) -> Path:
    """An encrypted image has a digest of its own. For app.sig, it has app.encrypted.sig."""
    path = Path(name)
    if take_options(command, "--encrypt -E")[0].encrypt:
        return path.with_name(f"{path.stem}.encrypted{path.suffix}")
    return path

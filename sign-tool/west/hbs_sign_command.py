"""The `west hbs-sign` command. Through an alias it is `west sign` too."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from west.commands import Verbosity, WestCommand, extension_commands

# West loads this file by its path, and not as part of a package.
sys.path.append(str(Path(__file__).resolve().parent))

from hbs_west import Refusal
from hbs_west.builds import Build, Image, is_build
from hbs_west.command import new_parser, reporting_failures, require_sign_tool
from hbs_west.derived import derive_recipe
from hbs_west.first_stage import pending_recipe, signing_beside
from hbs_west.keys import read_key
from hbs_west.merged_hex import refresh_merged_hex
from hbs_west.recipe import Recipe
from hbs_west.signing import Signing, take_options
from hbs_west.trust import OVERRIDE, Bootloader

DESCRIPTION = """\
Sign the images of a build with a hash-based key. The slot size, alignment, header size and
version come from the build, and `west flash` then flashes what was signed.
Options after -- go to `sign-tool sign`."""
EXAMPLES = """\
examples:
  west hbs-sign --release
  west hbs-sign -d build -k ~/keys/spare.key --tune 28
  west hbs-sign -k ~/keys/product.key -k ~/keys/ecdsa.pem --release
  west hbs-sign -k ~/keys/ecdsa.pem --classical-only
  west hbs-sign -k ~/keys/new.key --trust trust-2.bin --release
  west hbs-sign --export-digest app.digest

After `west config alias.sign hbs-sign`, this command is `west sign` too."""


class HbsSign(WestCommand):
    def __init__(self) -> None:
        # An unknown option may be meant for one of the other tools of Zephyr's `west sign`.
        super().__init__(
            "hbs-sign", "sign a build with a hash-based key", DESCRIPTION, accepts_unknown_args=True
        )

    def do_add_parser(self, parser_adder: Any) -> argparse.ArgumentParser:
        parser = new_parser(self, parser_adder, EXAMPLES)
        add = parser.add_argument
        add("-d", "--build-dir", type=Path, help="default: build, or else the current folder")
        add("--domain", help="sign only this image of a sysbuild")
        add(
            "-k",
            "--key",
            action="append",
            default=[],
            help="use this key for the build's key of its kind; twice for a hybrid image",
        )
        add(
            "--trust",
            action="append",
            default=[],
            metavar="LIST",
            help="carry this signed trust list in place of the build's; repeat it, oldest first",
        )
        add("--tune", metavar="BITS", help="default: the build's tuning")
        add("--tune-time", metavar="SECONDS", help="tune for this long instead")
        add("--tune-device", choices=("cpu", "gpu"), help="where to tune; default: cpu")
        add("--release", action="store_true", help="allow spending a leaf of a release key")
        add("--dry-run", action="store_true", help="make every check, but sign nothing")
        add(
            "--bootloader",
            type=Path,
            metavar="PATH",
            help="the MCUboot that must trust the keys, as a build folder or a bin, hex or ELF "
            "file; default: the build's",
        )
        add(OVERRIDE, action="store_true", help="sign even if the bootloader would refuse the keys")
        add("options", nargs="*", help="more options for sign-tool")

        add = parser.add_mutually_exclusive_group().add_argument
        add("--export-digest", metavar="FILE", help="sign nothing; write the digest to sign")
        add(
            "--classical-only",
            action="store_true",
            help="write zephyr.classical.signed.* for a stock MCUboot; spends no leaf",
        )

        add = parser.add_argument_group("as in Zephyr's west sign").add_argument
        add("-t", "--tool", help="any but imgtool is handed to Zephyr's command")
        add("-p", "--tool-path", help="ignored, since sign-tool signs")
        add("-f", "--force", action="store_true", help="ignored")
        add("-q", "--quiet", dest="silent", action="store_true", help="print only what is wrong")
        for kind, letter in (("bin", "-B"), ("hex", "-H")):
            add(f"--{kind}", action=argparse.BooleanOptionalAction, help=f"sign the {kind} files")
            add(letter, f"--s{kind}", type=Path, metavar="FILE", help=f"name the signed {kind}")
        return parser

    def do_run(self, args: argparse.Namespace, unknown: list[str]) -> None:
        with reporting_failures(self):
            if self.is_for_zephyr(args):
                self.run_zephyrs_command(args)
            elif unknown:
                raise Refusal(f"unknown option {unknown[0]}; put those of sign-tool after --")
            else:
                self.sign(args)

    def sign(self, args: argparse.Namespace) -> None:
        require_sign_tool()
        folder = self.build_folder(args)
        build = Build.around(folder)
        images = images_to_sign(build, folder, args.domain)
        signings = {image.name: plan(image, args) for image in images}
        if len(images) > 1 and (
            args.sbin or args.shex or signings[images[0].name].is_for_one_image
        ):
            raise Refusal(
                f"each image has its own files; choose --domain from {', '.join(signings)}"
            )

        if (loader := build.bootloader) and loader.has_first_stage and loader not in images:
            signings |= self.beside(loader, signings[images[0].name], build.images_in(folder), args)

        # Every image is checked before the first is signed.
        if not args.allow_untrusted_key:
            bootloader = bootloader_to_check(build, args)
            warnings = [text for one in signings.values() for text in one.check_trust(bootloader)]
            for warning in dict.fromkeys(warnings):
                self.wrn(warning)

        quiet = args.silent or self.verbosity < Verbosity.INF
        report = self.dbg if quiet else self.inf
        try:
            for name, signing in signings.items():
                report(f"Signing {name}")
                sys.stdout.flush()
                signing.run(quiet=quiet)
        finally:
            dry_run = signings[images[0].name].is_dry_run
            for path in () if dry_run else refresh_merged_hex(build):
                report(f"Merged {path}")

    def beside(
        self, loader: Image, application: Signing, asked: list[Image], args: argparse.Namespace
    ) -> dict[str, Signing]:
        """The signing of MCUboot for its first stage, if the whole build is to be signed."""
        in_part = args.domain or args.classical_only or args.sbin or args.shex
        if in_part or application.is_for_one_image or loader not in asked:
            return {}
        if (recipe := pending_recipe(loader)) is None:
            return {}
        if signing := signing_beside(recipe, application, args):
            return {loader.name: signing}
        self.wrn(
            f"{loader.name} is not signed, since no key at hand may sign bootloaders; "
            f"run `west hbs-sign --domain {loader.name} -k KEY`"
        )
        return {}

    def build_folder(self, args: argparse.Namespace) -> Path:
        usual = [Path(name) for name in ("build", ".", self.config.get("build.dir-fmt")) if name]
        candidates = [args.build_dir] if args.build_dir else usual
        for folder in filter(is_build, candidates):
            return Path(folder)
        raise Refusal(
            f"{candidates[0]} is not a build folder; run `west build`, or name one with -d"
        )

    def is_for_zephyr(self, args: argparse.Namespace) -> bool:
        """Whether Zephyr's `west sign` is meant. Some boards' builds call that."""
        as_alias = typed_command()[0] == "sign"
        tool = args.tool or (self.config.get("sign.tool") if as_alias else None)
        if tool != "imgtool":
            return tool is not None
        if not as_alias or args.key or args.classical_only:
            return False
        build = Build.around(self.build_folder(args))
        if build.is_sysbuild or build.images[0].recipe_file:
            return False
        named = take_options(args.options, "--key -k", "--fix-sig-pubkey", "--scheme")[0]
        keys = [*named.key, *named.fix_sig_pubkey]
        return not named.scheme and all(read_key(key).is_classical for key in keys)

    def run_zephyrs_command(self, args: argparse.Namespace) -> None:
        listed = extension_commands(self.config, self.manifest).values()
        spec = next((spec for specs in listed for spec in specs if spec.name == "sign"), None)
        if spec is None:
            raise Refusal("that tool needs Zephyr's `west sign`, which this workspace lacks")
        command = spec.factory()
        command.verbosity = self.verbosity
        parser = command.add_parser(argparse.ArgumentParser(prog="west").add_subparsers())
        theirs = parser.parse_args(typed_command()[1:], argparse.Namespace(verbose=args.verbose))
        command.run(theirs, [], self.topdir, manifest=self.manifest, config=self.config)


def typed_command() -> list[str]:
    """The command's name as it was typed, before west replaced an alias, and its arguments."""
    words = sys.argv[1:]
    starts = (at for at, word in enumerate(words) if word in ("sign", "hbs-sign"))
    return words[next(starts, 0) :] or ["hbs-sign"]


def images_to_sign(build: Build, folder: Path, domain: str | None) -> list[Image]:
    images = [
        image
        for image in build.images_in(folder)
        if domain in (None, image.name) and image.has("CONFIG_BOOTLOADER_MCUBOOT")
    ]
    if not images:
        asked = (image for image in build.images_in(folder) if domain in (None, image.name))
        images = [image for image in asked if image.has_first_stage]
    if not images:
        image = f"image named {domain}" if domain else "image"
        raise Refusal(f"{folder} has no {image} with CONFIG_BOOTLOADER_MCUBOOT=y")
    return images


def plan(image: Image, args: argparse.Namespace) -> Signing:
    recipe = Recipe.read(image.recipe_file) if image.recipe_file else derive_recipe(image)
    if args.classical_only:
        recipe = recipe.for_stock_bootloader()
    recipe = recipe.with_format("bin", args.bin, args.sbin).with_format("hex", args.hex, args.shex)

    options = [*args.options, *["--release"] * args.release, *(f"--key={k}" for k in args.key)]
    options += [f"--trust={path}" for path in args.trust]
    options += ["--dry-run"] * args.dry_run
    for name in ("tune", "tune_time", "tune_device", "export_digest"):
        if value := getattr(args, name):
            options.append(f"--{name.replace('_', '-')}={value}")
    signing = Signing(recipe, options, classical_only=args.classical_only)
    if signing.lacks_key:
        kind = "classical" if args.classical_only else "hash-based"
        raise Refusal(f"{image.name} was built without a {kind} key; name one with -k")
    return signing


def bootloader_to_check(build: Build, args: argparse.Namespace) -> Bootloader | None:
    if args.bootloader:
        return Bootloader.read(args.bootloader)
    bootloader = Bootloader.of(build.bootloader) if build.bootloader else None
    # One without a classical key says nothing about the key of the older devices.
    if bootloader and args.classical_only and not bootloader.needs_classical:
        return None
    return bootloader

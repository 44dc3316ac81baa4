"""The `west hbs-installer` command."""

from __future__ import annotations

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from west.commands import WestCommand

# West loads this file by its path, and not as part of a package.
sys.path.append(str(Path(__file__).resolve().parent))

from hbs_west import BAD_KEY, Refusal
from hbs_west.builds import Image
from hbs_west.command import new_parser, reporting_failures, require_sign_tool
from hbs_west.installer.gathering import bootloader_in, compile_for, gather, verify
from hbs_west.installer.options import signing_options
from hbs_west.keys import SIGN_TOOL, read_key
from hbs_west.signing import take_options
from hbs_west.trust import Bootloader

DESCRIPTION = """\
Make an image that the fleet's old MCUboot accepts, and that replaces it with this build's
bootloader and application. It is written to installer/installer.signed.bin in the build folder.
Options after -- go to `sign-tool sign`."""
EXAMPLES = """\
examples:
  west hbs-installer --old-build build-old -k ~/keys/ecdsa.pem
  west hbs-installer --old-build build-old -k rsa.pem --hook battery.c -- --security-counter 7"""


class HbsInstaller(WestCommand):
    def __init__(self) -> None:
        super().__init__("hbs-installer", "make an image that replaces an old MCUboot", DESCRIPTION)

    def do_add_parser(self, parser_adder: Any) -> argparse.ArgumentParser:
        parser = new_parser(self, parser_adder, EXAMPLES)
        add = parser.add_argument
        add("-d", "--build-dir", type=Path, default=Path("build"), help="the new build, signed")
        add(
            "--old-build",
            type=Path,
            required=True,
            metavar="DIR",
            help="a build of the MCUboot that the devices have, alone or in a sysbuild",
        )
        add("-k", "--key", help="the fleet's key; without it, the image is left unsigned")
        add(
            "--hook",
            type=Path,
            action="append",
            default=[],
            metavar="FILE",
            help="C source with the product's own check, as <hbs/installer.h> describes",
        )
        add(
            "--fallback",
            type=Path,
            metavar="IMAGE",
            help="a signed old application, to return to where MCUboot overwrites",
        )
        add("--version", help="the installer's; default: the fallback's, or else the application's")
        add("options", nargs="*", help="more options for sign-tool")
        return parser

    def do_run(self, args: argparse.Namespace, unknown: list[str]) -> None:
        with reporting_failures(self):
            self.make(args)

    def make(self, args: argparse.Namespace) -> None:
        require_sign_tool()
        build, new = bootloader_in(args.build_dir)
        folder = build.folder / "installer"
        body, signed = folder / "installer.bin", folder / "installer.signed.bin"
        # An installer of an earlier build must not pass for this one.
        for path in (body, signed):
            path.unlink(missing_ok=True)

        old = bootloader_in(args.old_build)[1]
        migration = gather(old, build, args.fallback)
        options = signing_options(old, migration, args.version, args.options)
        if args.key:
            self.check_key(old, args)
        if migration.old.partitions["slot1"] not in migration.known:
            self.wrn("the old MCUboot shows no table of partitions for the installer to check")
        encrypts = take_options(args.options, "--encrypt -E")[0].encrypt
        if not encrypts and any(image.has("CONFIG_BOOT_ENCRYPT_IMAGE") for image in (old, new)):
            self.wrn(
                "the installer is not encrypted, and shows the application and any key in the new "
                "MCUboot; keep it secret, or add `-- --encrypt KEY`"
            )

        folder.mkdir(exist_ok=True)
        code = compile_for(new, migration.new, folder / "installer.elf", args.hook)
        body.write_bytes(migration.body(code))
        options += [str(body), str(signed)]
        if not args.key:
            self.inf(f"Sign it with: imgtool sign --key KEY {shlex.join(options)}")
            return
        subprocess.run([*SIGN_TOOL, "sign", f"--key={args.key}", *options], check=True)
        size, limit = signed.stat().st_size, migration.old.image_limit
        self.inf(f"Wrote {signed}, {size:,} of at most {limit:,} bytes")

    def check_key(self, old: Image, args: argparse.Namespace) -> None:
        files = take_options(args.options, "--passphrase-file")[0].passphrase_file
        key = read_key(args.key, passphrase_file=files[-1] if files else None)
        if old.has("CONFIG_BOOT_HBS") or not key.is_classical:
            raise Refusal(
                "-k takes the ECDSA, Ed25519 or RSA key of a stock MCUboot; for any other "
                "bootloader, leave it out and sign the file as an image for that bootloader",
                BAD_KEY,
            )
        trusted = Bootloader.of(old).classical
        if not trusted:
            self.wrn(f"{old.folder} does not show whether it trusts {key.name}")
        elif key.public not in trusted:
            raise Refusal(f"the old MCUboot in {old.folder} does not trust {key.name}", BAD_KEY)
        if args.fallback:
            verify(args.fallback, [args.key])

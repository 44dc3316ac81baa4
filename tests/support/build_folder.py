"""The files that signing reads from a build folder, and a west that has only our command."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.firmware import BASE_ADDRESS, IMAGE, firmware, hex_text
from tests.support.tool import ok

WEST_FILES = Path(__file__).resolve().parents[2] / "sign-tool/west"


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, input="")


def succeed(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def tool(*arguments):
    return ok(*arguments).out


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


class Keys:
    """`product`, `spare` and `stranger` are hash-based; `ecdsa` and `other` are classical."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("product", "spare", "stranger", "ecdsa", "other"):
            kind = "ecdsa-p256" if name in ("ecdsa", "other") else "lms-sha256-h10-w1"
            tool("keygen", "-t", kind, "-k", self.private(name))
            tool("getpub", "-k", self.private(name), "-e", "pem", "-o", self.public(name))
        trusted = ["-k", self.public("product"), "-k", self.public("spare")]
        tool("keytable", *trusted, "--out-dir", folder / "hbs")
        self.ecdsa_source = succeed(
            python("-m", "imgtool.main", "getpub", "-k", self.public("ecdsa"))
        )

    def private(self, name):
        return self.folder / f"{name}.key"

    def public(self, name):
        return self.folder / f"{name}.pem"

    def options(self, *names):
        return [word for name in names for word in ("-k", self.private(name))]

    def used(self, name="product"):
        return json.loads(tool("status", "-k", self.private(name), "--json"))["used"]


class Workspace:
    """Its build has only public keys. The bootloader trusts product, spare and perhaps ecdsa."""

    def __init__(self, top, keys, hybrid=False, images=("app",)):
        self.top, self.keys, self.build = top, keys, top / "build"
        shutil.copytree(WEST_FILES, top / "module/sign-tool/west")
        write(top / ".west/config", "[manifest]", "path = module")
        manifest = "manifest: {self: {west-commands: sign-tool/west/west-commands.yml}}"
        write(top / "module/west.yml", manifest)

        names = ["mcuboot", *images]
        domains = [{"name": name, "build_dir": str(self.build / name)} for name in names]
        listing = {"build_dir": str(self.build), "domains": domains, "flash_order": names}
        write(self.build / "domains.yaml", json.dumps(listing))
        write(self.build / "CMakeCache.txt")

        kind = "ECDSA_P256" if hybrid else "NONE"
        settings = ["MCUBOOT=y", "BOOT_HBS=y", f"BOOT_SIGNATURE_TYPE_{kind}=y"]
        self.configure("mcuboot", settings, hex_file="zephyr.hex")
        self.file("zephyr.hex", "mcuboot").write_text(hex_text((0x0800_0000, b"bootloader")))
        shutil.copytree(keys.folder / "hbs", self.build / "mcuboot/hbs")
        write(self.file("autogen-pubkey.c", "mcuboot"), keys.ecdsa_source)
        for name in images:
            signed = {
                f"{x}_file": str(self.file(f"zephyr.signed.{x}", name)) for x in ("hex", "bin")
            }
            self.configure(name, ["BOOTLOADER_MCUBOOT=y", "HBS_SIGN=y"], **signed)
            self.write_recipe(*["--key", keys.public("ecdsa")] * hybrid, image=name)
            self.link(name)

    def configure(self, image, settings, **files):
        write(self.build / image / "CMakeCache.txt", f"CMAKE_CACHEFILE_DIR:X={self.build / image}")
        settings = [*settings, 'BOARD_TARGET="board/soc"']
        write(self.file(".config", image), *(f"CONFIG_{line}" for line in settings))
        write(self.file("runners.yaml", image), json.dumps({"config": files}))

    def write_recipe(self, *options, image="app", key=None):
        words = [key or self.keys.public("product"), 4]
        for kind in ("bin", "hex"):
            words += ["COMMAND", "python", "<imgtool>", "sign"]
            words += ["--max-size", 0x10000, "--max-sectors", 1, *IMAGE, *options]
            words += [f"<dir>/zephyr.{kind}", f"<dir>/zephyr.signed.{kind}"]
        write(self.file("hbs-sign.recipe", image), *words)

    def link(self, image="app", seed=""):
        program = firmware(seed=f"{self.top}{image}{seed}")
        self.file("zephyr.bin", image).write_bytes(program)
        self.file("zephyr.hex", image).write_text(hex_text((BASE_ADDRESS, program)))

    def file(self, name, image="app"):
        return self.build / image / "zephyr" / name

    def signed(self):
        return sorted(path.name for path in self.build.glob("*/zephyr/*.signed.*"))

    def west(self, *arguments, cwd=None):
        return python("-m", "west", *arguments, cwd=cwd or self.top)

    def sign(self, *arguments):
        return self.west("hbs-sign", *arguments)

    def build_step(self):
        return python(WEST_FILES / "build_step.py", "sign", self.file("hbs-sign.recipe"))

    def verify(self, *names, file="zephyr.signed.bin"):
        keys = [word for name in names for word in ("-k", self.keys.public(name))]
        tool("verify", *keys, self.file(file))

"""Make keys and images with sign-tool."""

import itertools
import random

from hbs_west.signing import take_options

from hbs_sign.cli import main
from hbs_sign.keys.keyfile import read_public


class RefusedError(Exception):
    pass


def sign_tool(*arguments):
    if status := main([str(word) for word in arguments]):
        raise RefusedError(f"sign-tool exited with {status}")


class Signer:
    """Signs the build's application again, with the build's own options."""

    def __init__(self, build, folder):
        self.build = build
        self.folder = folder
        self._numbers = itertools.count()

    def new_path(self, suffix):
        return self.folder / f"{next(self._numbers)}{suffix}"

    def new_key(self, like=None, kind=None):
        path = self.new_path(".key")
        sign_tool("keygen", "--type", kind or read_public(like).type.name, "--key", path)
        return path

    def sign(
        self,
        version="1.0.0",
        *options,
        key=None,
        firmware=None,
        tune=8,
        classical_key=None,
        lists=None,
    ):
        source, output = self.new_path(".bin"), self.new_path(".signed.bin")
        source.write_bytes(firmware or self.build.output("zephyr.bin"))
        defaults = self.build.sign_options()
        if classical_key:
            defaults[defaults.index("--key") + 1] = classical_key
        if lists is not None:
            defaults = take_options(defaults, "--trust")[1] + [f"--trust={path}" for path in lists]
        ours = ["--key", key or self.build.keys[0], "--tune", tune, "--version", version]
        sign_tool("sign", *defaults, *ours, *options, source, output)
        return output.read_bytes()

    def firmware(self, size):
        """The application, filled up to `size` bytes with data that differs for each size."""
        application = self.build.output("zephyr.bin")
        return application + random.Random(size).randbytes(size - len(application))

    def sign_to_size(self, size, version, *options):
        """An image of exactly `size` bytes, TLVs included."""
        overhead = len(self.sign(version, *options)) - len(self.build.output("zephyr.bin"))
        # The length of an ECDSA signature varies, so this can take a few tries.
        for build_number in range(40):
            firmware = self.firmware(size - overhead)
            image = self.sign(f"{version}+{build_number}", *options, firmware=firmware)
            if len(image) == size:
                return image
            overhead = len(image) - len(firmware)
        raise AssertionError(f"no image came out at {size} bytes")

"""What a fleet has before it moves: stock MCUboot with ECDSA, in the board's own layout."""

import subprocess
from pathlib import Path

from hbs_west.builds import Build
from hbs_west.installer.layout import Layout

from .signer import sign_tool

APPLICATION = Path(__file__).parents[1] / "stock"


def build_stock(board, folder):
    """Returns the sysbuild's folder and the fleet's key."""
    folder.mkdir(parents=True, exist_ok=True)
    build, key = folder / "build", folder / "ecdsa.pem"
    if not key.exists():
        sign_tool("keygen", "--key", key, "--type", "ecdsa-p256")
    options = [f'-DSB_CONFIG_BOOT_SIGNATURE_KEY_FILE="{key}"', "-Dmcuboot_CONFIG_TICKLESS_KERNEL=n"]
    if board == "nucleo_f429zi":
        # Its slots have two sectors each, which is too few for the default, swap using move.
        options.append("-DSB_CONFIG_MCUBOOT_MODE_SWAP_SCRATCH=y")
    command = ["west", "build", "--build-dir", build]
    if not (build / "build.ninja").exists():
        command += ["--board", board, "--sysbuild", APPLICATION, "--", *options]
    subprocess.run(command, cwd=APPLICATION, check=True)
    return build, key


class Stock:
    def __init__(self, board, folder):
        self.build, self.key = build_stock(board, folder)
        self._mcuboot = Build.around(self.build).bootloader
        partitions = Layout.of(self._mcuboot, "old").partitions
        self.first_slot, self.second_slot = partitions["slot0"], partitions["slot1"]

    def segments(self):
        """What the factory programmed, by offset in flash."""
        application = self.build / "stock" / "zephyr" / "zephyr.signed.bin"
        return {
            0: (self._mcuboot.output / "zephyr.bin").read_bytes(),
            self.first_slot.start: application.read_bytes(),
        }

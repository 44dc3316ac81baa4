"""The west runner hbs-renode.

`west simulate` starts an emulated board and boots every image of the build in it.
`west flash --runner hbs-renode` programs one that is already running.
"""

import argparse
import contextlib
import subprocess
import sys
from pathlib import Path
from typing import Any

from intelhex import IntelHex
from runners.core import RunnerCaps, RunnerConfig, ZephyrBinaryRunner

# West loads this file by its path, and not as part of a package.
HERE = Path(__file__).resolve().parent
sys.path += [str(HERE), str(HERE.parents[1] / "sign-tool/west")]

from hbs_west.builds import Build, Image  # noqa: E402
from probe import Probe  # noqa: E402


def read_segments(image: Image, files: dict[str, Path]) -> dict[int, bytes]:
    """The contents of an image's hex file, or else of its bin file, by offset in flash."""
    path = files.get("hex") or files.get("bin")
    if path is None:
        raise RuntimeError(f"{image.folder} has neither a hex nor a bin file")
    if not path.is_file():
        raise RuntimeError(f"{path} does not exist")
    if "hex" not in files:
        return {image.flash_offset(): path.read_bytes()}
    contents = IntelHex(str(path))
    base = image.flash_address()
    # For an image that runs from RAM, Zephyr may write offsets and not addresses.
    if contents.minaddr() < base:
        base = 0
    return {start - base: contents.gets(start, end - start) for start, end in contents.segments()}


class HbsRenodeRunner(ZephyrBinaryRunner):
    def __init__(self, cfg: RunnerConfig, args: argparse.Namespace) -> None:
        super().__init__(cfg)
        self.args = args
        self.build = Path(cfg.build_dir).resolve()
        self.probe = Probe(self.build_conf["CONFIG_BOARD"])

    @classmethod
    def name(cls) -> str:
        return "hbs-renode"

    @classmethod
    def capabilities(cls) -> RunnerCaps:
        return RunnerCaps(commands={"flash", "simulate"}, erase=True)

    @classmethod
    def do_add_parser(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--pty", action="store_true", help="put the serial port on a pty, for an SMP client"
        )

    @classmethod
    def do_create(cls, cfg: RunnerConfig, args: argparse.Namespace) -> "HbsRenodeRunner":
        return cls(cfg, args)

    def do_run(self, command: str, **kwargs: Any) -> None:
        named = {"hex": self.cfg.hex_file, "bin": self.cfg.bin_file}
        files = {kind: Path(name) for kind, name in named.items() if name}
        segments = read_segments(Image(self.build.name, self.build), files)
        if command == "simulate":
            self.simulate(segments)
        else:
            self.boot(segments)

    def boot(self, segments: dict[int, bytes]) -> None:
        self.probe.program(segments, erase_all=bool(self.args.erase))
        self.probe.power_on()

    def simulate(self, segments: dict[int, bytes]) -> None:
        self.require("renode")
        if self.probe.is_running():
            raise RuntimeError(f"an emulated {self.probe.board} is already running")
        for image in Build.around(self.build).flashed:
            if image.folder != self.build:
                segments |= read_segments(image, image.flashed_files())
        options = ["--pty"] if self.args.pty else []
        self.logger.info("Starting Renode. Ctrl-C stops it.")
        command = [sys.executable, str(HERE / "emulator.py"), self.probe.board, *options]
        with subprocess.Popen(command) as emulator, contextlib.suppress(KeyboardInterrupt):
            try:
                self.boot(segments)
                emulator.wait()
            finally:
                emulator.terminate()

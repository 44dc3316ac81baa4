"""The device under test. A scenario cannot tell a board from an emulator through it."""

import logging
import re
import subprocess
import time
from dataclasses import dataclass

from intelhex import IntelHex

from .port import TIMEOUT

logger = logging.getLogger(__name__)

FLASH_TIMEOUT = 300
RUNNING = re.compile(r"Running version (\S+), (.*)\r\n")
NOTHING_BOOTABLE = "Unable to find bootable image"
JUMP_REFUSED = "The jump was refused"
TRAILER_MAGIC = bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")
IMAGE_OK = b"\x01" + b"\xff" * 7


@dataclass(frozen=True)
class Boot:
    """How a start ended. `version` is None if MCUboot found nothing to boot."""

    version: str | None
    detail: str
    console: str


def trailer(slot, permanent=False):
    """What marks the image in `slot` as an update to try, or to keep."""
    data = IMAGE_OK + TRAILER_MAGIC if permanent else TRAILER_MAGIC
    return {slot.end - len(data): data}


class WestFlash:
    """Programs with `west flash` and the runner of the hardware map."""

    def __init__(self, command, build):
        self.command = command
        self.build = build

    def flash_build(self):
        subprocess.run(self.command, check=True, timeout=FLASH_TIMEOUT)

    def flash(self, segments):
        contents = IntelHex()
        for offset, data in segments.items():
            contents.puts(int(self.build.config["FLASH_BASE_ADDRESS"], 0) + offset, data)
        path = self.build.folder / "scenario.hex"
        contents.write_hex_file(str(path))
        west, flash, *options = self.command
        ours = ["--domain", "mcuboot", "--erase", "--hex-file", path]
        subprocess.run([west, flash, *ours, *options], check=True, timeout=FLASH_TIMEOUT)


class DirectFlash(WestFlash):
    """Programs an emulator without starting west, which takes longer than most tests."""

    def __init__(self, command, build, probe):
        super().__init__(command, build)
        self.probe = probe

    def flash(self, segments):
        self.probe.program(segments, erase_all=True)
        self.probe.power_on()


class Device:
    def __init__(self, build, port, programmer):
        self.build = build
        self.port = port
        self.programmer = programmer

    def boot(self, primary=None, update=None, *, permanent=False, more=None):
        """Erase the chip, program MCUboot and these images, and start it."""
        segments = {0: self.build.bootloader, **(more or {})}
        if primary:
            segments[self.build.slot(0).offset] = primary
        if update:
            segments[self.build.update_offset()] = update
            segments |= trailer(self.build.slot(1), permanent)
        return self.boot_flash(segments)

    def boot_flash(self, segments):
        self.port.read()
        self.programmer.flash(segments)
        return self.wait()

    def boot_build(self):
        """Program the build's own files, as a user does."""
        # With an empty slot, nothing can run before the last image has been flashed.
        assert self.boot().version is None
        self.programmer.flash_build()
        return self.wait(until_running=True)

    def restart(self):
        """Have the test application reset the chip."""
        self.port.write(b"~")
        return self.wait()

    def wait(self, until_running=False):
        """Watch the console until an application runs or MCUboot gives up."""
        console = ""
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            console += self.port.read()
            if match := RUNNING.search(console):
                return self._ended(match[1], match[2], console)
            if not until_running and self._gave_up(console):
                return self._ended(None, "", console)
            time.sleep(0.02)
        raise AssertionError(f"the device neither booted nor refused to:\n{console}")

    def _gave_up(self, console):
        if self.build.has("MCUBOOT_SERIAL"):
            # Serial recovery has the UART, so MCUboot logs nothing. It answers SMP instead.
            return self.port.answers()
        return NOTHING_BOOTABLE in console or JUMP_REFUSED in console

    def _ended(self, version, detail, console):
        logger.debug("console:\n%s", console)
        return Boot(version, detail, console)

"""A product with trust lists: its keys, lists and releases, and one device that takes them."""

import json
import re
from dataclasses import dataclass, field

from intelhex import IntelHex

from . import journal
from .device import IMAGE_OK, TRAILER_MAGIC, trailer
from .signer import sign_tool

KEY_TYPE = "lms-sha256-h10-w4"
RIGHTS = {
    "owner": ["trust"],
    "heir": ["trust"],
    "product": ["images"],
    "successor": ["images"],
    "radio": ["image:1"],
}
IN_FORCE = re.compile(r"Trust list (\d+) is in force")


@dataclass
class Release:
    """An application, signed when it is first needed for a slot."""

    fleet: "Fleet"
    version: str
    key: str
    lists: tuple
    options: tuple
    images: dict = field(default_factory=dict)

    def image(self, slot=0):
        if slot not in self.images:
            build, options, firmware = self.fleet.build, self.options, None
            if slot:
                firmware = build.output("zephyr.bin", image="slot1")
                options = (*options, "--rom-fixed", build.slot(1).offset)
            self.images[slot] = self.fleet.signer.sign(
                self.version,
                *options,
                key=self.fleet.key(self.key),
                lists=self.lists,
                firmware=firmware,
                tune=0,
            )
        return self.images[slot]


class Fleet:
    """None of its keys was known when the bootloader was built."""

    def __init__(self, build, signer):
        self.build, self.signer, self.keys = build, signer, {}

    def key(self, name):
        if name not in self.keys:
            self.keys[name] = self.signer.new_key(kind=KEY_TYPE)
        return self.keys[name]

    def source(self, serial, *names, product="sensor", **lines):
        """The TOML of a list with these keys. NAME_line is a further line for the key NAME."""
        text = f'product = "{product}"\nserial = {serial}\n'
        for name in names:
            text += f'[[key]]\nfile = "{self.key(name)}"\n'
            text += f"may = {json.dumps(RIGHTS.get(name, ['images']))}\n"
            text += lines.get(f"{name}_line", "") + "\n"
        path = self.signer.new_path(".toml")
        path.write_text(text)
        return path

    def signed(self, serial, *names, by="owner", **more):
        source, path = self.source(serial, *names, **more), self.signer.new_path(".list")
        sign_tool("trust", "sign", "--key", self.key(by), source, path)
        return path

    def factory(self, source):
        """The bootloader and the factory's list, by offset in flash."""
        store, path = self.build.partition("trust"), self.signer.new_path(".hex")
        address = int(self.build.config["FLASH_BASE_ADDRESS"], 0) + store.offset
        sign_tool("trust", "factory", source, path, "--address", address, "--size", store.size)
        return self.build.bootloader_segments("zephyr.hex") | {
            store.offset: IntelHex(str(path)).tobinstr()
        }

    def release(self, version, key="product", *lists, options=()):
        return Release(self, version, key, lists, tuple(options))


class Unit:
    """An emulated device. Between starts, this writes its slots as an application would."""

    def __init__(self, device, emulator):
        self.device, self.emulator, self.build = device, emulator, device.build
        self.in_place = self.build.has("BOOT_DIRECT_XIP")
        self.flash = self.console = None
        self.running_slot = 0

    @property
    def has_trials(self):
        if self.in_place:
            return self.build.has("BOOT_DIRECT_XIP_REVERT")
        return not self.build.has("BOOT_UPGRADE_ONLY")

    def manufacture(self, factory, application, radio=None):
        segments = {**factory, self.build.slot(0).offset: application.image()}
        if self.in_place and self.has_trials:
            segments |= trailer(self.build.slot(0), permanent=True)
        if radio:
            segments[self.build.slot(2).offset] = radio.image()
        return self._start(segments)

    def offer(self, release, number=0, *, permanent=False):
        """Upload an update of image `number`, and mark it."""
        slot = 1 - self.running_slot if self.in_place else 2 * number + 1
        partition = self.build.slot(slot)
        self.write(partition.offset, b"\xff" * partition.size)
        self.write(self.build.update_offset(slot), release.image(slot if self.in_place else 0))
        self.write(*trailer(partition, permanent).popitem())

    def confirm(self, number=0):
        if self.has_trials:
            end = self.build.slot(self.running_slot if self.in_place else 2 * number).end
            self.write(end - len(TRAILER_MAGIC) - len(IMAGE_OK), IMAGE_OK)

    def write(self, offset, data):
        self.flash = self.flash[:offset] + data + self.flash[offset + len(data) :]

    def restart(self, flash=None):
        """The version that runs, and the serial of the list in force."""
        return self._start({0: flash or self.flash})

    def update(self, release, number=0):
        """Take an update through its trial, and start once more."""
        self.offer(release, number)
        self.restart()
        self.confirm(number)
        return self.restart()

    def assert_refuses(self, release, cause, number=0):
        self.offer(release, number, permanent=True)
        version, serial = self.restart()
        assert f"Last refusal: {cause} (image {number}, " in self.console
        assert f"version {release.version}+0)" in self.console
        assert version not in (None, release.version)
        return serial

    def record_restart(self, path):
        """The flash before a start, and the operations during it."""
        before = self.flash
        self.device.port.read()
        self.emulator.program({0: before}, erase_all=True)
        with self.emulator.journal(path):
            self.emulator.power_on()
            self._note(self.device.wait())
        return before, journal.read_journal(path)

    def _start(self, segments):
        return self._note(self.device.boot_flash(segments))

    def _note(self, boot):
        self.emulator.halt()
        self.flash, self.console = self.emulator.read_flash(), boot.console
        second = int(self.build.config["FLASH_BASE_ADDRESS"], 0) + self.build.slot(1).offset
        self.running_slot = int(boot.detail == f"at {second:#x}")
        serial = IN_FORCE.search(boot.console)
        return boot.version, serial and int(serial[1])

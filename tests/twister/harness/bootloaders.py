"""New MCUboots for a device with a first stage, and the steps that take them there over SMP."""

import contextlib
import time

from hbs_west.recipe import IMGTOOL, Recipe
from smpclient.requests.image_management import ImageStatesWrite
from smpclient.requests.os_management import ResetWrite
from smpclient.requests.statistics_management import GroupData

from .device import RUNNING, Boot
from .signer import sign_tool

ATTEMPTS = 3
GREETING, NEW_GREETING = "Starting bootloader", "Starting new loader"
KEPT = "The new bootloader is kept"
#: Renode's pacing stretches a second that a board spends in a loop to half a minute.
ROLLBACK_TIMEOUT = 400

#: For each way to fail, the function whose start is replaced, and the Thumb code put there.
FAULTS = {
    "crashes": ("boot_go", "00de"),  # udf
    "hangs": ("boot_go", "30bf fde7"),  # wfi, in a loop
    "refuses everything": ("hbs_trust_boot_check", "0020 7047"),  # return 0
}


class Bootloaders:
    """Signs the build's MCUboot again, with a greeting that tells it from the first."""

    def __init__(self, build, signer):
        self.build, self.signer = build, signer
        recipe = Recipe.read(build.folder / "mcuboot" / "zephyr" / "hbs-sign.recipe")
        command = recipe.signings[0]
        self.key, self.options = recipe.key, command[command.index(IMGTOOL) + 2 : -2]
        self.version = self.options[self.options.index("--version") + 1]

    def firmware(self, fault=None):
        code = bytearray(self.build.output("zephyr.bin", image="mcuboot"))
        assert code.count(GREETING.encode()) == 1
        if fault:
            function, patch = FAULTS[fault][0], bytes.fromhex(FAULTS[fault][1])
            base = int(self.build.config["FLASH_BASE_ADDRESS"], 0)
            at = (
                self.build.bootloader_function(function)
                - base
                - self.build.partition("boot").offset
            )
            code[at : at + len(patch)] = patch
        return code.replace(GREETING.encode(), NEW_GREETING.encode())

    def sign(self, version, *options, fault=None, key=None, firmware=None):
        source, output = self.signer.new_path(".bin"), self.signer.new_path(".signed.bin")
        source.write_bytes(firmware or self.firmware(fault))
        ours = ["--key", key or self.key, "--tune", 0, "--version", version]
        sign_tool("sign", *self.options, *ours, *options, source, output)
        return output.read_bytes()


def installed_version(device):
    fields = device.port.request(GroupData(name="bootloader")).fields
    return "{major}.{minor}.{revision}+{build}".format(**fields)


def offer(device, image):
    """Upload an application or a bootloader, and mark it for the next start."""
    device.port.upload(image)
    device.port.request(ImageStatesWrite(hash=device.port.images()[1].hash, confirm=False))


def reset(device):
    """Reset over SMP, and wait through any number of starts for an application."""
    device.port.read()
    device.port.request(ResetWrite())
    return wait_for_application(device)


def wait_for_application(device):
    console, deadline = "", time.monotonic() + ROLLBACK_TIMEOUT
    while not (match := RUNNING.search(console)):
        assert time.monotonic() < deadline, f"no application started:\n{console}"
        time.sleep(0.02)
        console += device.port.read()
    return Boot(match[1], match[2], console)


@contextlib.contextmanager
def long_steps(probe):
    """Let the emulator, if it is at hand, reach a watchdog's limit in few of its paced steps."""
    if probe:
        probe.monitor('pause; emulation SetGlobalQuantum "0.05"; start')
    yield
    if probe:
        probe.monitor('pause; emulation SetGlobalQuantum "0.005"; start')


def takes_a_new_mcuboot(device, bootloaders, version):
    """`version` has a build number, as in 3.0.0+0. The application is left running."""
    offer(device, bootloaders.sign(version))
    boot = reset(device)
    assert (boot.console.count(NEW_GREETING), boot.console.count(KEPT)) == (2, 1), boot.console
    assert installed_version(device) == version
    return boot


def survives_a_bad_mcuboot(device, bootloaders, version, fault="hangs", probe=None):
    before = installed_version(device)
    offer(device, bootloaders.sign(version, fault=fault))
    with long_steps(probe):
        boot = reset(device)
    starts = boot.console.count(NEW_GREETING) + boot.console.count(GREETING)
    assert (starts, boot.console.count(KEPT)) == (ATTEMPTS + 1, 0), boot.console
    assert installed_version(device) == before
    return boot

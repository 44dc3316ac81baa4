"""The device's serial port, which carries both its console and SMP. Stock smpclient owns it."""

import asyncio
import contextlib
import logging
import os
import subprocess

from smp.header import Header
from smpclient import SMPClient
from smpclient.generics import success
from smpclient.requests.image_management import ImageStatesRead
from smpclient.requests.os_management import MCUMgrParametersRead
from smpclient.transport.serial import SMPSerialTransport

# In seconds: for one answer or one start, for a whole upload, and for a sign of life.
TIMEOUT = 120
UPLOAD_TIMEOUT = 900
PING_TIMEOUT = 0.25
# MCUboot does not report its buffer's size. This much fits its default of eight lines.
RECOVERY_BUFFER = 512

# Twister logs at the debug level, at which smpclient prints every packet.
for name in ("smp", "smpclient", "asyncio"):
    logging.getLogger(name).setLevel(logging.CRITICAL)


@contextlib.contextmanager
def serial_path(device_config):
    """The path of the port in the hardware map, starting its `serial_pty` program if it has one."""
    if not device_config.serial_pty:
        yield device_config.serial
        return
    master, slave = os.openpty()
    command = device_config.serial_pty.replace(",", " ").split()
    with subprocess.Popen(command, stdin=master, stdout=master) as program:
        try:
            yield os.ttyname(slave)
        finally:
            program.terminate()
            os.close(master)
            os.close(slave)
            try:
                program.wait(TIMEOUT)
            finally:
                program.kill()


class Port:
    def __init__(self, path, baud):
        self._path = path
        self._loop = asyncio.new_event_loop()
        self._transport = SMPSerialTransport(baudrate=baud, write_timeout=TIMEOUT)
        self._client = SMPClient(self._transport, path, timeout_s=TIMEOUT)
        self._run(self._transport.connect(path, TIMEOUT))

    def close(self):
        self._run(self._transport.disconnect())
        self._loop.close()

    def read(self):
        """The console text that has come since the last call."""
        return self._run(self._transport.read_serial()).decode(errors="replace")

    def write(self, data):
        with open(os.open(self._path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK), "wb") as port:
            port.write(data)

    def request(self, request):
        response = self._run(self._client.request(request))
        # MCUboot answers a reset with "rc: 0", which smpclient takes for an error.
        assert success(response) or getattr(response, "rc", None) == 0, response
        return response

    def answers(self):
        """Whether an SMP server answers at once. A late answer counts at the next call."""

        async def ask():
            request = MCUMgrParametersRead()
            await self._transport.send(request.BYTES)
            return request.header.sequence

        async def answer():
            frame = await self._transport.receive()
            return Header.loads(frame[: Header.SIZE]).sequence

        async def drain():
            last = await ask()
            while await answer() != last:
                pass

        self._run(ask())
        try:
            self._run(answer(), PING_TIMEOUT)
        except asyncio.TimeoutError:
            return False
        # Leave no answer on its way, which the next start would take for its own.
        self._run(drain())
        return True

    def images(self):
        """The images that the server lists, by slot."""
        return {image.slot: image for image in self.request(ImageStatesRead()).images}

    def upload(self, image):
        async def upload():
            parameters = await self._client.request(MCUMgrParametersRead())
            size = parameters.buf_size if success(parameters) else RECOVERY_BUFFER
            self._transport.initialize(size)
            async for _ in self._client.upload(image, first_timeout_s=TIMEOUT):
                pass

        self._run(upload(), UPLOAD_TIMEOUT)

    def _run(self, job, seconds=TIMEOUT):
        return self._loop.run_until_complete(asyncio.wait_for(job, seconds))

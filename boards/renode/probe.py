"""The debug probe of a board that emulator.py runs."""

import contextlib
import hashlib
import os
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

END = "endOfReply"
START_SECONDS = 20
# The first reply also waits for Renode to start.
REPLY_SECONDS = 170


class EmulatorError(RuntimeError):
    pass


def receive_until(connection: socket.socket, mark: str, seconds: float) -> str:
    """Read until `mark` has come or the other end closes. Raises TimeoutError after `seconds`."""
    deadline = time.monotonic() + seconds
    received = b""
    while mark.encode() not in received:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        connection.settimeout(left)
        if not (data := connection.recv(4096)):
            break
        received += data
    return received.decode(errors="replace")


def private_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"hbs-renode-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise EmulatorError(f"{folder} is not private to this user")
    return folder


def socket_path(board: str) -> Path:
    """Where the emulator of `board` listens. Each user and each checkout has its own."""
    checkout = hashlib.sha256(bytes(Path(__file__).resolve())).hexdigest()[:8]
    return private_folder() / f"{board}-{checkout}.socket"


class Probe:
    """Offsets count from the start of flash."""

    def __init__(self, board: str) -> None:
        self.board = board

    def monitor(self, command: str) -> str:
        """Run a command in Renode's monitor and return what it printed."""
        with self._connect() as connection:
            try:
                connection.sendall(f"{command}\n".encode())
                reply = receive_until(connection, END, REPLY_SECONDS)
            except TimeoutError:
                raise EmulatorError(
                    f"the emulated {self.board} did not answer {command!r} "
                    f"within {REPLY_SECONDS} seconds"
                ) from None
            except ConnectionError:
                reply = ""
        if not reply.endswith(END):
            raise EmulatorError(reply or f"the emulated {self.board} has stopped")
        return reply.removesuffix(END)

    def is_running(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(START_SECONDS)
            return connection.connect_ex(str(socket_path(self.board))) == 0

    def halt(self) -> None:
        self.monitor("pause")

    def power_on(self) -> None:
        """Start from reset, with nothing kept in RAM."""
        # Renode halts a processor that finds no vector table, and a reset alone leaves it so.
        self.monitor("pause; cpu IsHalted false; machine Reset; sram ZeroAll; start")

    def program(self, segments: Mapping[int, bytes], *, erase_all: bool = False) -> None:
        """Halt, erase the sectors that `segments` touch or all of them, and write."""
        self.halt()
        if erase_all:
            self.monitor("flashController EraseAll")
        for offset, data in segments.items():
            self.monitor(f"flashController EraseRange {offset} {len(data)}")
        for offset, data in segments.items():
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(data)
                self.monitor(f'flashController Load "{file.name}" {offset}')

    def read_flash(self) -> bytes:
        """The flash, and after it 16 bytes of settings: the option bytes, or the swap's state."""
        with tempfile.NamedTemporaryFile() as file:
            self.monitor(f'flashController Save "{file.name}"')
            return file.read()

    @contextlib.contextmanager
    def journal(self, path: Path) -> Iterator[None]:
        """Log every erase and program operation to `path` meanwhile."""
        self.monitor(f'flashController StartJournal "{path}"')
        try:
            yield
        finally:
            self.monitor("flashController StopJournal")

    def halves_are_swapped(self) -> bool:
        """Whether the last reset started the upper block or the second bank."""
        return "True" in self.monitor("flashController HalvesAreSwapped")

    def take_violations(self) -> int:
        """How often the firmware broke the rules of its flash since the last call."""
        count = int(self.monitor("flashController Violations").split()[-1], 16)
        self.monitor("flashController Violations 0")
        return count

    def _connect(self) -> socket.socket:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(START_SECONDS)
            if connection.connect_ex(str(socket_path(self.board))) == 0:
                return connection
            connection.close()
            time.sleep(0.1)
        raise EmulatorError(f"no emulated {self.board} is running; `west simulate` starts one")

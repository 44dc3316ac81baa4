"""An emulated board, with erased flash and its serial port on standard input and output.

It waits for `west flash --runner hbs-renode`, as a board waits for its debug probe. It opens a
pty and a Unix socket that only the user can reach, and no network port.
"""

import argparse
import contextlib
import fcntl
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import tty
from collections.abc import Iterator
from pathlib import Path

from monitor import Renode, StoppedError
from probe import END, EmulatorError, receive_until, socket_path

BOARDS = Path(__file__).resolve().parent.parent
REQUEST_SECONDS = 30
CHECK_SECONDS = 0.5


@contextlib.contextmanager
def claim(board: str) -> Iterator[socket.socket]:
    """Listen for probes, unless this board is already being emulated."""
    path = socket_path(board)
    with path.with_suffix(".lock").open("w") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EmulatorError(f"an emulated {board} is already running") from None
        path.unlink(missing_ok=True)
        listener.bind(str(path))
        listener.listen()
        try:
            yield listener
        finally:
            path.unlink()


def join_models(path: Path) -> Path:
    """Renode compiles one file at a time, and the models depend on each other."""
    sources = sorted((BOARDS / "renode" / "models").glob("*.cs"))
    path.write_text("".join(f'#line 1 "{file.name}"\n{file.read_text()}' for file in sources))
    return path


def create_machine(renode: Renode, board: str, serial: Path) -> None:
    renode.start_log()
    for command in (
        f'include "{join_models(serial.with_name("models.cs"))}"',
        f'mach create "{board}"',
        f'machine LoadPlatformDescription "{BOARDS / board / "platform.repl"}"',
        'emulation SetGlobalQuantum "0.005"',
        "machine KeepPace",
        f'emulation CreateUartPtyTerminal "serial" "{serial}"',
        "connector Connect console serial",
    ):
        renode.run(command)


def relay(source: int, sink: int) -> None:
    with contextlib.suppress(OSError):
        while select.select([source], [], []) and (data := os.read(source, 4096)):
            while data:
                data = data[os.write(sink, data) :]


def attach_to_stdio(serial: Path) -> None:
    port = os.open(serial, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(port)
    for ends in ((port, sys.stdout.fileno()), (sys.stdin.fileno(), port)):
        threading.Thread(target=relay, args=ends, daemon=True).start()


def answer(connection: socket.socket, renode: Renode) -> None:
    """Pass on a probe's one command. A reply that lacks the end mark is an error message."""
    command = receive_until(connection, "\n", REQUEST_SECONDS).strip()
    if not command:
        return
    connection.settimeout(REQUEST_SECONDS)
    try:
        connection.sendall((renode.run(command) + END).encode())
    except EmulatorError as error:
        with contextlib.suppress(OSError):
            connection.sendall(str(error).encode())
        if isinstance(error, StoppedError):
            raise


def serve(listener: socket.socket, renode: Renode) -> None:
    """Answer probes until Renode stops. One that stalls or goes away is dropped."""
    listener.settimeout(CHECK_SECONDS)
    while True:
        renode.check()
        with contextlib.suppress(ConnectionError, TimeoutError), listener.accept()[0] as connection:
            answer(connection, renode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    boards = sorted(path.parent.name for path in BOARDS.glob("*/platform.repl"))
    parser.add_argument("board", choices=boards)
    parser.add_argument("--pty", action="store_true", help="leave the serial port on a pty")
    args = parser.parse_args()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    with (
        claim(args.board) as listener,
        tempfile.TemporaryDirectory(prefix="hbs-renode-") as folder,
        contextlib.closing(Renode(Path(folder))) as renode,
    ):
        serial = Path(folder) / "serial"
        create_machine(renode, args.board, serial)
        if args.pty:
            print(f"The serial port of {args.board} is {serial.resolve()}", flush=True)
        else:
            attach_to_stdio(serial)
        serve(listener, renode)


if __name__ == "__main__":
    try:
        main()
    except EmulatorError as error:
        sys.exit(f"error: {error}")

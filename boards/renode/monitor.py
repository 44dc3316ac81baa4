"""A Renode process, driven through its monitor."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from probe import END, EmulatorError, private_folder, receive_until

COMMAND_SECONDS = 120
EXIT_SECONDS = 30
# The monitor has no echo command, but it does name a command that it does not know.
END_OF_REPLY = f"No such command or device: {END}"
ERROR_MARKS = (
    "There was an error",
    "Could not find file",
    "No such command",
    "Errors during compilation",
)
# A run is short, and by default .NET spends much of it on profiling and compiling code again.
DOTNET_SETTINGS = {
    "DOTNET_TieredPGO": "0",
    "DOTNET_TC_CallCountThreshold": "0x400",
    "DOTNET_EnableWriteXorExecute": "0",
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
    "DOTNET_gcConcurrent": "0",
}


class StoppedError(EmulatorError):
    """Renode has exited or hung, and takes no more commands."""


class Renode:
    """Its log goes to a file: on the console, a log line could land in the middle of a reply."""

    def __init__(self, folder: Path) -> None:
        program = shutil.which("renode")
        if program is None:
            raise EmulatorError("renode is not on PATH")
        config = folder / "config"
        config.write_text(
            f"[general]\nhistory-path = {folder / 'history'}\ncompiler-cache-enabled = True\n"
        )
        # Renode finds a compiled model by its source alone, so each installation needs a cache.
        cache = private_folder() / f"cache-{Path(program).stat().st_ctime_ns}"
        cache.mkdir(exist_ok=True)
        folders = {"TMPDIR": str(folder), "XDG_CONFIG_HOME": str(cache)}
        self._log = folder / "log"
        self._log_position = 0
        self._console, far_end = socket.socketpair()
        options = ["--console", "--disable-gui", "--hide-log", "--plain", "--config", str(config)]
        with far_end:
            self.process = subprocess.Popen(
                [program, *options],
                stdin=far_end.fileno(),
                stdout=far_end.fileno(),
                start_new_session=True,
                env={**DOTNET_SETTINGS, **os.environ, **folders},
            )

    def start_log(self) -> None:
        """Pass Renode's error messages on to standard error from now on."""
        self.run(f'logFile "{self._log}" true; logLevel 3')

    def run(self, command: str) -> str:
        """Run a monitor command and return what it printed."""
        try:
            self._console.settimeout(COMMAND_SECONDS)
            self._console.sendall(f"{command}\n{END}\n".encode())
            reply = receive_until(self._console, END_OF_REPLY, COMMAND_SECONDS)
        except TimeoutError:
            raise StoppedError(
                f"Renode did not answer {command!r} within {COMMAND_SECONDS} seconds"
            ) from None
        except ConnectionError:
            reply = ""
        finally:
            self._show_log()
        text, ended, _ = reply.partition(END_OF_REPLY)
        lines = map(str.strip, text.splitlines())
        output = "\n".join(line for line in lines if line and not line.endswith((command, END)))
        if not ended:
            raise StoppedError(f"Renode stopped during {command!r}\n{output}".strip())
        if any(mark in output for mark in ERROR_MARKS):
            raise EmulatorError(output)
        return output

    def check(self) -> None:
        """Show what Renode has logged, and fail if it has exited."""
        self._show_log()
        if (status := self.process.poll()) is not None:
            raise StoppedError(f"Renode stopped with status {status}")

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait(EXIT_SECONDS)
        self._console.close()

    def _show_log(self) -> None:
        with contextlib.suppress(FileNotFoundError), self._log.open(errors="replace") as log:
            log.seek(self._log_position)
            sys.stderr.write(log.read())
            self._log_position = log.tell()

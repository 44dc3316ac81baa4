"""Having another program sign, such as the client of an HSM."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ..errors import OutputError, SignerError, UsageError
from ..keys.anykey import HashBasedKey
from ..keys.result import SignResult
from ..ledger.external import ExternalLog
from ..support.files import write_atomically
from ..support.inputs import SMALL_FILE_LIMIT
from ..support.message import Message
from ..support.outputs import check_output
from ..support.wording import option
from .external import Ask, ExternalSigner
from .fixed import FixedSigner
from .use import KeyUse


class CommandSigner(ExternalSigner):
    """Runs a command that reads the message on standard input and prints its signature.

    `cache` is a folder of earlier answers, so that one digest costs the token one leaf. The command
    line may hold a PIN, so no message quotes more of it than the program.
    """

    def __init__(self, key: HashBasedKey, command: str, cache: Path | None, use: KeyUse) -> None:
        if key.private:
            raise UsageError(
                f"{option('--signer-command')} takes a public key, but {key.path} is private"
            )
        super().__init__(key.public, use)
        self._command = command
        self._cache = cache

    def connect(self) -> contextlib.AbstractContextManager[Ask]:
        return contextlib.nullcontext(self._run)

    def recall(self, log: ExternalLog, message: Message) -> SignResult | None:
        stored = self._stored_path(message)
        if stored and stored.exists():
            return FixedSigner(self.public, stored).issue(message)
        return None

    def keep(self, message: Message, result: SignResult) -> None:
        if stored := self._stored_path(message):
            write_atomically(stored, result.detached)

    def _stored_path(self, message: Message) -> Path | None:
        if self._cache is None:
            return None
        try:
            self._cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"cannot create {self._cache}: {error.strerror}") from None
        path = self._cache / f"{self.public.hash.hex()[:16]}-{message.sha256().hex()}.sig"
        check_output(path)
        return path

    def _run(self, message: bytes) -> bytes:
        import shlex
        import subprocess

        try:
            words = shlex.split(self._command, posix=os.name != "nt")
            program = words[0]
        except (ValueError, IndexError):
            raise UsageError(
                f"{option('--signer-command')} is empty or has an unclosed quote"
            ) from None
        arguments = self._command if os.name == "nt" else words  # Windows programs do the splitting
        try:
            process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise SignerError(f"cannot run the signer {program}: {error.strerror}") from None
        assert process.stdin and process.stdout
        with process:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(message)
            answer = process.stdout.read(SMALL_FILE_LIMIT + 1)
            if len(answer) > SMALL_FILE_LIMIT:
                process.kill()
                raise SignerError(f"the signer {program} printed far more than a signature")
        if process.returncode:
            raise SignerError(f"the signer {program} failed with exit code {process.returncode}")
        return answer

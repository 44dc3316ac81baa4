"""The sources of a signature: a private key here, a file made elsewhere, or a command."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import OutputError, SignerError, UsageError, VerificationError
from ..keys import detached
from ..keys.result import SignResult
from ..schemes import Progress, PublicKey, Signature, Tuning
from ..schemes.tuning import COUNTER_SIZE
from ..support.files import write_atomically
from ..support.inputs import SMALL_FILE_LIMIT, read_limited
from ..support.message import Message
from ..support.outputs import check_output, key_paths


class SignatureSource(ABC):
    public: PublicKey

    def blank(self, message: Message) -> Signature:
        """A signature of the size that sign() will return, at no cost."""
        return blank_signature(self.public, tuned=False)

    @abstractmethod
    def sign(self, message: Message, version: str | None, outputs: Sequence[Path]) -> SignResult:
        """Sign, unless one of `outputs` would destroy a file of the signer's."""


def blank_signature(public: PublicKey, tuned: bool) -> Signature:
    counter = bytes(COUNTER_SIZE) if tuned and public.type.stateful else None
    return Signature(bytes(public.type.signature_size), counter)


@dataclass
class KeySigner(SignatureSource):
    """Signs through the service, which accounts for each leaf."""

    public: PublicKey
    path: Path
    tuning: Tuning
    passphrase: Callable[[], bytes] | None = None
    state: str | None = dataclasses.field(default=None, repr=False)
    release: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if not self.public.type.stateful:
            self.tuning = Tuning()
        self.tuning.check(self.public.type)

    def blank(self, message: Message) -> Signature:
        return blank_signature(self.public, self.tuning.enabled)

    def sign(self, message: Message, version: str | None, outputs: Sequence[Path]) -> SignResult:
        from ..ledger.openkey import OpenKey
        from ..ledger.signing import sign

        with OpenKey(self.path, passphrase=self.passphrase, state=self.state) as key:
            for output in outputs:
                check_output(output, key.owned_paths)
            return sign(
                key,
                message,
                self.tuning,
                version=version,
                release=self.release,
                progress=self.progress,
            )

    def sign_file(self, file: Path, output: Path, *protected: Path | None) -> SignResult:
        message = Message(file)
        message.open().close()
        check_output(output, [*key_paths(self.path), file, *protected])
        result = self.sign(message, None, [output])
        write_atomically(output, result.detached)
        return result


@dataclass
class FixedSigner(SignatureSource):
    """Hands over a signature that was made elsewhere, if it is valid."""

    public: PublicKey
    path: Path

    def __post_init__(self) -> None:
        self._data = read_limited(self.path)

    def blank(self, message: Message) -> Signature:
        return detached.verified(self.public, message, self._data, f"the signature {self.path}")

    def sign(self, message: Message, version: str | None, outputs: Sequence[Path]) -> SignResult:
        return SignResult.of(self.public, message, self.blank(message))


@dataclass
class CommandSigner(SignatureSource):
    """Runs a command that reads the message on standard input and prints its signature.

    The command line may hold a PIN, so no message quotes more of it than the program.
    """

    public: PublicKey
    command: str = dataclasses.field(repr=False)
    #: A folder of earlier answers, so that one digest costs the token one leaf.
    cache: Path | None = None

    def sign(self, message: Message, version: str | None, outputs: Sequence[Path]) -> SignResult:
        stored = self._stored_path(message)
        if stored and stored.exists():
            result = FixedSigner(self.public, stored).sign(message, version, outputs)
            return dataclasses.replace(result, reused=True)
        answer = self._run(b"".join(message.chunks()))
        try:
            signature = detached.verified(self.public, message, answer, "the signer's answer")
        except VerificationError as error:
            raise SignerError(str(error)) from None
        result = SignResult.of(self.public, message, signature)
        if stored:
            write_atomically(stored, result.detached)
        return result

    def _stored_path(self, message: Message) -> Path | None:
        if self.cache is None:
            return None
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"cannot create {self.cache}: {error.strerror}") from None
        path = self.cache / f"{self.public.hash.hex()[:16]}-{message.sha256().hex()}.sig"
        check_output(path)
        return path

    def _run(self, message: bytes) -> bytes:
        import shlex
        import subprocess

        try:
            words = shlex.split(self.command, posix=os.name != "nt")
            program = words[0]
        except (ValueError, IndexError):
            raise UsageError("--signer-command is empty or has an unclosed quote") from None
        arguments = self.command if os.name == "nt" else words  # Windows programs do the splitting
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

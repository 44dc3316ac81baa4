"""The verifier's C under ASan and UBSan, in a process that checks every read it makes."""

import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support.trust_device import Builds
from tools.rigs.library import LIBRARY

VERIFY, VERIFY_INTERNAL, IMAGE_CHECK, IMAGE_VERIFY, BOOT_CHECK, MAY_JUMP = range(6)


@dataclass(frozen=True)
class Answer:
    result: Result
    reads: int
    unread: int
    output: bytes


def field(data):
    return b"\xff" * 4 if data is None else struct.pack("<I", len(data)) + bytes(data)


def location(place):
    return field(place.header) + struct.pack("<II", place.device, place.offset)


class Sanitized:
    """The harness aborts on a read out of range, a byte read twice, or any sanitizer report."""

    def __init__(self, program):
        self.program = program
        self.process = None

    def close(self):
        if self.process:
            self.process.communicate()
            self.process = None

    def ask(self, request, keys, message, counter, data, failing_read, more=b""):
        if not self.process:
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self.process = subprocess.Popen([self.program], **pipes)
        parts = [struct.pack("<III", request, len(keys), failing_read)]
        for key in keys:
            parts += [struct.pack("<I", key.scheme), field(key.raw), field(key.parameters)]
        parts += [field(message), field(counter), field(data), more]
        self.process.stdin.write(b"".join(parts))
        self.process.stdin.flush()
        if not (line := self.process.stdout.readline()):
            report = self.process.communicate()[1].decode()
            self.process = None
            pytest.fail(report)
        result, reads, unread, output = line.decode().split(" ")
        return Answer(Result(int(result)), int(reads), int(unread), bytes.fromhex(output))

    def verify(self, key, message, signature, counter=None, *, internal=False, failing_read=0):
        request = VERIFY_INTERNAL if internal else VERIFY
        return self.ask(request, [key], message, counter, signature, failing_read)

    def check_image(self, keys, digest, tlvs, *, failing_read=0):
        return self.ask(IMAGE_CHECK, keys, digest, None, tlvs, failing_read)

    def verify_image(self, keys, image, *, failing_read=0):
        return self.ask(IMAGE_VERIFY, keys, b"", None, image, failing_read)

    def check_boot(self, keys, candidate, permit, *, failing_read=0):
        """The answer's output is the permit afterwards."""
        facts = (candidate.slot_kind, candidate.loader_result, candidate.loader_success)
        more = location(candidate.location) + struct.pack("<III", *facts)
        more += field(candidate.hashed_header) + field(permit)
        digest, tlvs = candidate.digest, candidate.tlvs
        return self.ask(BOOT_CHECK, keys, digest, None, tlvs, failing_read, more)

    def may_jump(self, permit, target):
        return self.ask(MAY_JUMP, [], b"", None, b"", 0, location(target) + field(permit)).result


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    program = tmp_path_factory.mktemp("verifier") / "harness"
    subprocess.run(
        [
            *("cc", "-std=c99", "-O1", "-g", "-Wall", "-Wextra", "-pedantic", "-Werror"),
            *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
            *(f"-I{LIBRARY / 'include'}", f"-I{LIBRARY / 'src'}", "-o", program),
            *LIBRARY.glob("src/*.c"),
            Path(__file__).with_name("harness.c"),
        ],
        check=True,
    )
    harness = Sanitized(program)
    yield harness
    harness.close()


@pytest.fixture(scope="session")
def trust_builds(tmp_path_factory):
    return Builds(tmp_path_factory.mktemp("trust"))


@pytest.fixture
def library(trust_builds):
    return trust_builds.genuine

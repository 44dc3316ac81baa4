"""No wait of the emulator or its probe is endless. A small program stands in for Renode."""

import contextlib
import importlib
import os
import socket
import sys
import tempfile
import threading
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[3] / "boards" / "renode"
BOARD = "frdm_k64f"
SHORT = 0.2

STAND_IN = """
import sys, time

log = sys.stdout
for line in sys.stdin:
    command = line.strip()
    if command.startswith("logFile") and "--hide-log" in sys.argv:
        log = open(command.split('"')[1], "w")
    elif command == "endOfReply":
        print("No such command or device: e", end="")
        print("12:00:00.0 [ERROR] flash: a log line", file=log, flush=True)
        print("ndOfReply")
    elif command == "hang":
        time.sleep(600)
    elif command == "babble":
        while True:
            print("more")
    elif command == "crash":
        sys.exit(3)
    elif command == "wrong":
        print("There was an error executing it")
    else:
        print("(monitor)", command)
        print(command.upper())
    sys.stdout.flush()
"""


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    # A socket's path must be short, and pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield importlib.import_module


@pytest.fixture
def renode(load, tmp_path, monkeypatch):
    script, program = tmp_path / "stand_in.py", tmp_path / "renode"
    script.write_text(STAND_IN)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with contextlib.closing(load("monitor").Renode(tmp_path)) as started:
        started.start_log()
        yield started


@pytest.fixture
def server(load, renode):
    """The emulator's loop in a thread. Yields a function that waits for its last error."""
    emulator, endings = load("emulator"), []

    def serve():
        try:
            emulator.serve(listener, renode)
        except emulator.StoppedError as error:
            endings.append(str(error))

    def ending():
        thread.join(60)
        return endings[0]

    with emulator.claim(BOARD) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield ending
        renode.process.kill()
        ending()


@pytest.fixture
def probe(load):
    return load("probe").Probe(BOARD)


def test_a_log_line_cannot_split_a_reply(renode, capsys):
    assert renode.run("first") == "FIRST"
    assert renode.run("second") == "SECOND"
    assert "[ERROR] flash: a log line" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["hang", "babble"])
def test_a_reply_that_never_ends_stops_the_emulator(load, server, probe, monkeypatch, command):
    monkeypatch.setattr(load("monitor"), "COMMAND_SECONDS", SHORT)
    with pytest.raises(RuntimeError, match=f"Renode did not answer '{command}' within"):
        probe.monitor(command)
    assert "did not answer" in server()


def test_a_crash_reaches_the_probe(server, probe):
    with pytest.raises(RuntimeError, match="Renode stopped during 'crash'"):
        probe.monitor("crash")
    assert "Renode stopped" in server()


def test_the_emulator_ends_when_an_idle_renode_does(server, renode):
    renode.process.kill()
    assert server() == "Renode stopped with status -9"


def test_a_failed_command_does_not_stop_the_emulator(server, probe):
    with pytest.raises(RuntimeError, match="There was an error"):
        probe.monitor("wrong")
    assert probe.monitor("next") == "NEXT"


def test_a_silent_probe_does_not_block_the_next(load, server, probe, monkeypatch):
    monkeypatch.setattr(load("emulator"), "REQUEST_SECONDS", 1)
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(str(load("probe").socket_path(BOARD)))
        assert probe.monitor("next") == "NEXT"


def test_the_probe_gives_up_on_a_silent_emulator(load, probe, monkeypatch):
    monkeypatch.setattr(load("probe"), "REPLY_SECONDS", SHORT)
    with load("emulator").claim(BOARD), pytest.raises(RuntimeError, match="did not answer 'pause'"):
        probe.halt()


def test_the_probe_gives_up_without_an_emulator(load, probe, monkeypatch):
    monkeypatch.setattr(load("probe"), "START_SECONDS", SHORT)
    with pytest.raises(RuntimeError, match=f"no emulated {BOARD} is running"):
        probe.halt()

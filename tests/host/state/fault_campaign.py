"""Runs one operation again and again, with a fault at each write and sync point in turn.

test_faults.py starts this with faults.c preloaded. After each fault, the scenario does what the
messages tell a user to do, and checks that no leaf is in two places.
"""

import ctypes
import json
import os
import shutil
import signal
import sys
import traceback
from pathlib import Path
from unittest import mock

from hbs_sign.ledger.exports import ExportFile
from hbs_sign.schemes import PrivateKey, verifier
from hbs_sign.support.message import Message
from tests.support.state_sites import TWO_LEVELS, Site
from tools.rigs.sites import SMALL

OFF, TRACE, KILL, FAIL_ONCE, DISK_FULL = range(5)
EVERY_LEAF = set(range(32))
CRASHED = 99


class Scenario:
    """Leaf 0 is used before the fault, so that starting again at 0 would show."""

    key_type = SMALL

    def __init__(self, root, server):
        self.site, self.other = Site(root, "first", server), Site(root, "second", server)
        self.output = root / "out" / "result"
        self.output.parent.mkdir()
        self.prepare()

    def prepare(self):
        self.site.create(self.key_type).sign()


class Sign(Scenario):
    def prepare(self):
        super().prepare()
        (self.site.folder / "file").write_bytes(b"release")

    def act(self):
        return self.site.run("sign-file", self.site.folder / "file", self.output)

    def check(self, succeeded):
        assert self.output.exists() or not succeeded
        free = self.site.free()
        assert free in (EVERY_LEAF - {0}, EVERY_LEAF - {0, 1})
        for path in self.output.parent.iterdir():  # whole under a temporary name, at worst
            verifier.verify(self.site.public, Message(b"release"), path.read_bytes())
            assert 1 not in free
            assert self.site.sign(b"release").reused
        assert self.site.leaf() == min(free)


class Keygen(Scenario):
    def prepare(self):
        pass

    def act(self):
        return self.site.run("keygen", "-t", SMALL)

    def check(self, succeeded):
        made = self.site.key.exists()
        assert made or not succeeded
        assert self.act().code == (4 if made else 0)
        assert self.site.leaf() == 0


class Split(Scenario):
    command = ("split", "--leaves", 8)
    given = frozenset(range(24, 32))

    def act(self):
        return self.site.run(*self.command, "-o", self.output)

    def check(self, succeeded):
        status, free = self.site.status(), self.site.free()
        assert self.output.exists() or not succeeded
        assert list(self.output.parent.iterdir()) in ([], [self.output])
        if self.given <= free:
            assert not self.output.exists()
            return
        assert not self.given & free
        if any("`resume`" in warning for warning in status.warnings):
            self.site.do(*self.command, "--resume", "-o", self.output)
        assert ExportFile(self.output).export.leaves.to_json() == [
            [min(self.given), max(self.given)]
        ]


class Move(Split):
    command = ("move",)
    given = frozenset(range(1, 32))


class Delegate(Split):
    key_type = TWO_LEVELS
    command = ("delegate", "--name", "sensors")
    given = frozenset(range(992, 1024))


class Import(Scenario):
    def prepare(self):
        super().prepare()
        self.site.split(8, self.output)

    def act(self):
        return self.other.run("import", self.output)

    def check(self, succeeded):
        # Exactly one of two rival takers may end up with the leaves.
        merged = self.site.run("merge", self.output).code == 0
        self.act()
        imported = self.other.run("status").code == 0
        assert merged != imported
        assert imported or not succeeded
        assert merged or self.other.leaf() == 24


class Merge(Import):
    def act(self):
        return self.site.run("merge", self.output)

    def check(self, succeeded):
        imported = self.other.run("import", self.output).code == 0
        self.act()
        assert self.site.free() == set(range(1, 24 if imported else 32))
        assert not (imported and succeeded)


class RecoverFromReserve(Scenario):
    left = frozenset(range(24, 32))

    def prepare(self):
        super().prepare()
        self.site.split(8, self.output)
        self.site.ledger.write_bytes(b"garbage" * 999)

    def act(self):
        return self.site.run("recover", self.output)

    def check(self, succeeded):
        if not succeeded:
            self.act()
        assert self.site.free() == self.left
        assert self.site.leaf() == min(self.left)


class RecoverFromWitness(RecoverFromReserve):
    left = frozenset(range(1, 32))

    def prepare(self):
        backup = self.site.create().back_up()
        self.site.sign()
        self.site.restore(backup)

    def act(self):
        return self.site.run("recover", "--from-witness")


SCENARIOS = [Sign, Keygen, Split, Move, Delegate, Import, Merge]
SCENARIOS += [RecoverFromReserve, RecoverFromWitness]


def variable(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(None), f"hbs_fault_{name}")


def under_fault(scenario, mode, point=0):
    """The command's exit code. A failure must come as one line, and not as a traceback."""
    variable("calls").value, variable("point").value, variable("mode").value = 0, point, mode
    try:
        result = scenario.act()
    finally:
        variable("mode").value = OFF
    assert result.code == 0 or result.err.splitlines()[-1].startswith("Error: ")
    return result.code


def killed(scenario, point):
    """Returns whether the command got to its end before it got to the point."""
    if (pid := os.fork()) == 0:
        try:
            os._exit(under_fault(scenario, KILL, point))
        except BaseException:
            traceback.print_exc()
            os._exit(CRASHED)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code == 0


def trace(scenario):
    """The points of a run without faults, with a line where a signature is computed."""
    buffer = (ctypes.c_char * (1 << 17)).in_dll(ctypes.CDLL(None), "hbs_fault_trace")
    real = PrivateKey.sign

    def noted(*arguments):
        buffer.value += b"compute signature\n"
        return real(*arguments)

    with mock.patch.object(PrivateKey, "sign", noted):
        assert under_fault(scenario, TRACE) == 0
    scenario.check(True)
    return buffer.value.decode().splitlines()


def scenarios(kind, folder, server):
    """The scenario, in its starting state each time. Files are quicker to copy than to make."""
    root, template = folder / "root", folder / "template"
    while True:
        shutil.rmtree(root, ignore_errors=True)
        if template.exists():
            shutil.copytree(template, root)
        else:
            root.mkdir()
            scenario = kind(root, server)
            if server is None:
                shutil.copytree(root, template)
        yield scenario


def modes_at(point, step, thorough, server):
    """Every kind of fault if `thorough`; otherwise the kinds take turns."""
    if server and step != "send server":
        return []  # the points in files are the same as without a server
    modes = [KILL, FAIL_ONCE] if server else [KILL, FAIL_ONCE, DISK_FULL]
    return modes if thorough else [modes[point % len(modes)]]


def main(name, folder, depth, server_folder=None):
    server = None
    if server_folder:
        from tools.rigs.postgres import Server

        server = Server(Path(server_folder))
    kind = next(kind for kind in SCENARIOS if kind.__name__ == name)
    fresh = scenarios(kind, Path(folder), server)
    steps = trace(next(fresh))
    points = [step for step in steps if step != "compute signature"]
    trials = stopped = 0
    for point, step in enumerate(points):
        for mode in modes_at(point, step, depth == "thorough", server):
            scenario = next(fresh)
            try:
                if mode == KILL:
                    succeeded = killed(scenario, point)
                else:
                    succeeded = under_fault(scenario, mode, point) == 0
                scenario.check(succeeded)
            except BaseException:
                print(f"fault mode {mode} at point {point}: {step}", file=sys.stderr)
                raise
            trials, stopped = trials + 1, stopped + (not succeeded)
    print(json.dumps({"steps": steps, "trials": trials, "stopped": stopped}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""One key among several users and machines, and the truth about it, which sign-tool cannot see.

It uses only the command line and version 1 of the stored formats, so it runs any release.
"""

import contextlib
import copy
import importlib
import importlib.util
import json
import os
import shutil
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.support import mishaps, tool

REUSE = "a leaf signed twice"
DEAD_END = "the advice leads nowhere"
DESTRUCTION = "the advice destroys the last copy of some leaves"
SIDE_EFFECT = "a refused command changed something"


class Violation(AssertionError):
    """An invariant does not hold. The first argument says which."""


class Actor(NamedTuple):
    machine: str
    user: str

    @property
    def in_container(self):
        return self.machine.startswith("container")


#: They all use the one key folder, which travels between the two machines.
OPERATORS = [Actor("desk", "alice"), Actor("desk", "root"), Actor("laptop", "alice")]


@dataclass
class Truth:
    signed: set = field(default_factory=set)
    #: The exports that no ledger has ever committed.
    untaken: set = field(default_factory=set)
    taken: set = field(default_factory=set)
    read_only: set = field(default_factory=set)
    #: For an export, who last tried to take it, and with which command.
    attempts: dict = field(default_factory=dict)
    #: The commands of the exports that were interrupted.
    interrupted: list = field(default_factory=list)
    #: Who last changed the folder's ledger, and whether their witness saw leaves left in it.
    keeper: Actor = OPERATORS[0]
    recoverable: bool = True
    #: The exports that were begun in all, and those that the folder's ledger knows of.
    exported: int = 0
    exported_in_copy: int = 0
    stale: bool = False
    backups: list = field(default_factory=list)
    serial: int = 0


class Estate:
    """Each machine's disk appears at the same path, and only while that machine runs."""

    def __init__(self, root, only=None):
        self._only = only
        self.root, self.truth, self.history = root, Truth(), []
        self.folder, self.media, self.disk = root / "folder", root / "media", root / "disk"
        self.running = None
        for folder in (self.folder, self.media, root / "machines", root / "backups"):
            folder.mkdir(parents=True)
        assert self.run(OPERATORS[0], "keygen", "-t", "lms-sha256-192-h10-w1").code == 0

    def violated(self, invariant, *details):
        if self._only in (None, invariant):
            raise Violation(invariant, *details)

    def fresh(self, name):
        self.truth.serial += 1
        return f"{name}{self.truth.serial}"

    def key(self, actor):
        return (self.disk if actor.in_container else self.folder) / "p.key"

    def _switch(self, machine):
        if self.running:
            self.disk.rename(self.root / "machines" / self.running)
        if machine:
            (self.root / "machines" / machine).mkdir(exist_ok=True)
            (self.root / "machines" / machine).rename(self.disk)
        self.running = machine

    @contextlib.contextmanager
    def acting_as(self, actor):
        package = "ledger" if importlib.util.find_spec("hbs_sign.ledger") else "state"
        host = importlib.import_module(f"hbs_sign.{package}.host")
        identity = b"one image" if actor.in_container else actor.machine.encode()
        before = self.running
        self._switch(actor.machine)
        home = {"XDG_STATE_HOME": str(self.disk / actor.user), "LOGNAME": actor.user}
        try:
            with (
                mock.patch.dict(os.environ, home),
                mock.patch.object(host, "_installation_id", lambda: identity),
                mishaps.read_only(self.truth.read_only),
            ):
                yield
        finally:
            self._switch(before)

    def run(self, actor, command, *arguments, mishap=None, killed_at=None):
        """Run a command, and learn from the files what it really did."""
        words = (command, "-k", self.key(actor), *arguments)
        with self.acting_as(actor):
            ledger = Path(f"{self.key(actor)}.state")
            files, head = self._files(), _head(ledger)
            if killed_at is None:
                with mishap or contextlib.nullcontext():
                    outcome = tool.run(*words)
            else:
                mishaps.killed_at_sync(killed_at, lambda: tool.run(*words))
                outcome = tool.Outcome(mishaps.KILLED, b"", "")
            shown = " ".join(map(str, words)).replace(f"{self.root}/", "")
            self.history.append(f"{actor.user}@{actor.machine}: {shown} -> {outcome.code}")
            self.history += outcome.err.replace(f"{self.root}/", "").splitlines()
            undisturbed = mishap is None and killed_at is None
            if outcome.code and undisturbed and self._files() != files:
                self.violated(SIDE_EFFECT)
            self._learn(actor, ledger, head, trusted=outcome.code == 0 or "--resume" in outcome.err)
        if not (undisturbed or actor.in_container or command in ("split", "move")):
            self.truth.recoverable = False
        return outcome

    def _files(self):
        # A user who learns of a recovery keeps a notice of it, even if the command is refused.
        files = mishaps.files_under(self.folder, self.media, self.disk)
        harmless = (".superseded", ".cache", "-journal")
        return {path: data for path, data in files.items() if not path.name.endswith(harmless)}

    def _learn(self, actor, ledger, before, trusted):
        truth = self.truth
        truth.untaken |= set(self.media.glob("*.export")) - truth.taken
        imported = {row[0] for row in _query(ledger, "subject", "WHERE event = 'imported'")}
        for export in list(truth.untaken):
            if json.loads(export.read_text().partition("\n")[0])["id"] in imported:
                truth.untaken.remove(export)
                truth.taken.add(export)
        head = _head(ledger)
        if head != before and head and not actor.in_container:
            state = head["state"]
            truth.keeper, truth.stale, truth.exported_in_copy = actor, False, truth.exported
            unwritten = state["unfinished"] and state["standing"] == "moved"
            truth.recoverable = trusted and bool(state["free"] or unwritten)

    def sign(self, actor):
        message, signature = self.root / "message", self.root / "signature"
        message.write_text(self.fresh("release "))
        outcome = self.run(actor, "sign-file", message, signature)
        if outcome.code == 0:
            leaf = int.from_bytes(signature.read_bytes()[:4], "big")
            if leaf in self.truth.signed:
                self.violated(REUSE, leaf)
            self.truth.signed.add(leaf)
        return outcome

    def honest_skip(self):
        """The least number that `--skip` can truthfully be given, or None if there is none."""
        head = _head(self.folder / "p.key.state")
        if not head or self.truth.exported_in_copy != self.truth.exported:
            return None
        free = [leaf for first, last in head["state"]["free"] for leaf in range(first, last + 1)]
        return max((n + 1 for n, leaf in enumerate(free) if leaf in self.truth.signed), default=0)

    def forget_witnesses(self, actors):
        for actor in actors:
            shutil.rmtree(self.root / "machines" / actor.machine / actor.user, ignore_errors=True)
            self.truth.recoverable &= actor != self.truth.keeper

    @contextlib.contextmanager
    def what_if(self):
        """Whatever happens in this block is undone afterwards."""
        saved = shutil.copytree(self.root, self.root.with_name("saved"))
        truth, length = copy.deepcopy(self.truth), len(self.history)
        self.history.append("What if:")
        yield
        shutil.rmtree(self.root)
        saved.rename(self.root)
        self.truth, self.history[length:] = truth, []


def _query(ledger, column, condition):
    if not ledger.exists():
        return []
    with contextlib.closing(sqlite3.connect(ledger)) as connection:
        with contextlib.suppress(sqlite3.Error):
            return connection.execute(f"SELECT {column} FROM hbs_records {condition}").fetchall()
        return []


def _head(ledger):
    rows = _query(ledger, "body", "ORDER BY number DESC LIMIT 1")
    return json.loads(rows[0][0]) if rows else None

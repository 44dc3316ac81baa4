"""A real PostgreSQL server of our own, which listens only on a socket in its own folder."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg


def find_programs() -> Path | None:
    """The folder of the server's programs, or None if it is not installed."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    return Path(initdb).resolve().parent if initdb else None


class Server:
    """Signers connect as `signer`, a role with no special rights."""

    PORT = 5432  # only part of the socket's name

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data = folder / "data"
        self._databases: set[str] = set()

    def run(self, program: str, *arguments: object) -> bytes:
        if not (programs := find_programs()):
            raise FileNotFoundError("PostgreSQL is not installed")
        return self.run_as_owner(programs / program, *arguments)

    def run_as_owner(self, *command: object) -> bytes:
        # PostgreSQL refuses to run as root.
        return subprocess.run(
            list(map(str, command)),
            user="nobody" if os.geteuid() == 0 else None,
            cwd=self.folder,
            env={
                "PATH": os.defpath,
                "PGHOST": str(self.folder),
                "PGPORT": str(self.PORT),
                "PGUSER": "admin",
            },
            check=True,
            capture_output=True,
        ).stdout

    def start(self, settings: str = "") -> None:
        options = f"-c listen_addresses= -k {self.folder} {settings}"
        self.run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "stop", "-w", "-D", self.data, "-m", mode)

    def url(self, database: str, folder: Path | None = None) -> str:
        """The URL of a database, which is made on first use."""
        if database not in self._databases:
            with contextlib.suppress(psycopg.errors.DuplicateDatabase):
                self.execute("postgres", f"CREATE DATABASE {database} OWNER signer")
            self._databases.add(database)
        host = quote(str(folder or self.folder), safe="")
        return f"postgresql://signer@{host}:{self.PORT}/{database}"

    def connect(self, database: str) -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(
            host=str(self.folder), port=self.PORT, user="admin", dbname=database, autocommit=True
        )

    def execute(
        self, database: str, statement: str, values: Sequence[object] | None = None
    ) -> list[tuple[Any, ...]] | None:
        with self.connect(database) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None


@contextlib.contextmanager
def running_server() -> Iterator[Server]:
    # Not under pytest's folder: another user must reach it, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="hbs-pg-") as name:
        server = Server(Path(name))
        if os.geteuid() == 0:
            shutil.chown(name, "nobody")
        server.run("initdb", "-D", server.data, "-U", "admin", "-A", "trust", "-N", "-E", "UTF8")
        server.start()
        try:
            server.execute("postgres", "CREATE ROLE signer LOGIN")
            yield server
        finally:
            with contextlib.suppress(subprocess.CalledProcessError):
                server.stop("immediate")

"""A real PostgreSQL server of the tests' own, which listens only on a socket in its own folder."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psycopg


def find_programs():
    """The folder of the server's programs, or None if it is not installed."""
    candidates = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [
        shutil.which("initdb")
    ]
    return Path(candidates[-1]).resolve().parent if candidates[-1] else None


class Server:
    """Signers connect as `signer`, a role with no special rights."""

    PORT = 5432  # only part of the socket's name

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self._databases = set()

    def run(self, program, *arguments):
        return self.run_as_owner(find_programs() / program, *arguments)

    def run_as_owner(self, *command):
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

    def start(self, settings=""):
        options = f"-c listen_addresses= -k {self.folder} {settings}"
        self.run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        self.run("pg_ctl", "stop", "-w", "-D", self.data, "-m", mode)

    def url(self, database, folder=None):
        """The URL of a database, which is made on first use."""
        if database not in self._databases:
            with contextlib.suppress(psycopg.errors.DuplicateDatabase):
                self.execute("postgres", f"CREATE DATABASE {database} OWNER signer")
            self._databases.add(database)
        host = quote(str(folder or self.folder), safe="")
        return f"postgresql://signer@{host}:{self.PORT}/{database}"

    def connect(self, database):
        return psycopg.connect(
            host=str(self.folder), port=self.PORT, user="admin", dbname=database, autocommit=True
        )

    def execute(self, database, statement, values=None):
        with self.connect(database) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None


@contextlib.contextmanager
def running_server():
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

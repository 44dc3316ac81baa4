"""A scratch site on each back end in turn, for the campaigns."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.rigs.environment import forget_user_settings
from tools.rigs.postgres import Server, running_server

BACKENDS = ("sqlite", "postgresql")


@contextlib.contextmanager
def scratch(backend: str) -> Iterator[tuple[Path, Server | None]]:
    """A temporary folder, and a server of our own if the back end needs one."""
    forget_user_settings()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hbs-soak-")))
        server = None
        if backend == "postgresql":
            server = stack.enter_context(running_server())
        yield folder, server

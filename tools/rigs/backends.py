"""A scratch site on each back end in turn, for the campaigns."""

import contextlib
import tempfile
from pathlib import Path

from tools.rigs.environment import forget_user_settings

BACKENDS = ("sqlite", "postgresql")


@contextlib.contextmanager
def scratch(backend):
    """A temporary folder, and a server of our own if the back end needs one."""
    forget_user_settings()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hbs-soak-")))
        server = None
        if backend == "postgresql":
            from tools.rigs.postgres import running_server

            server = stack.enter_context(running_server())
        yield folder, server

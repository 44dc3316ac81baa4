"""What must not reach sign-tool when a test or a benchmark runs it."""

from __future__ import annotations

import os

_HARMLESS = ("HBS_VECTORS", "HBS_GPU", "HBS_KERNEL", "HBS_THREADS")


def user_settings() -> list[str]:
    """The variables that could name a user's real ledger, database or passphrase."""
    return [
        name for name in os.environ if name.startswith(("HBS_", "PG")) and name not in _HARMLESS
    ]


def forget_user_settings() -> None:
    for name in user_settings():
        del os.environ[name]

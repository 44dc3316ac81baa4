"""Signing a Zephyr build. The scripts beside this package are its ways in.

It calls sign-tool's command line, so it loads in any Python that runs west.
"""

# These are sign-tool's exit codes for the same faults.
BAD_USAGE, BAD_INPUT, BAD_KEY = 2, 3, 5


class Refusal(Exception):
    """A request that is not carried out. The message is one line."""

    def __init__(self, message: str, exit_code: int = BAD_USAGE) -> None:
        super().__init__(message)
        self.exit_code = exit_code

"""What this module's west commands share: the form of their help, and of their failures."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from west.commands import WestCommand

from . import Refusal
from .keys import SIGN_TOOL


def new_parser(command: WestCommand, parser_adder: Any, examples: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = parser_adder.add_parser(
        command.name,
        help=command.help,
        description=command.description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    return parser


@contextlib.contextmanager
def reporting_failures(command: WestCommand) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        command.die(refusal, exit_code=refusal.exit_code)
    except subprocess.CalledProcessError as error:
        if error.cmd[: len(SIGN_TOOL)] != SIGN_TOOL:
            raise
        # sign-tool has said why, and its command line may hold a signer's PIN.
        sys.exit(error.returncode)


def require_sign_tool() -> None:
    if not importlib.util.find_spec("hbs_sign"):
        module = Path(__file__).resolve().parents[3]
        raise Refusal(f'sign-tool is not installed: {sys.executable} -m pip install "{module}"')

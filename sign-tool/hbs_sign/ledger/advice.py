"""Advice that several of the ledger's errors give, in the words of whoever called."""

from __future__ import annotations

from ..support.wording import command


def recovery_help() -> str:
    return command("recover --help", "recover_key")


def recover_with(options: str, arguments: str) -> str:
    """One form of recovery, such as "--from-witness" or, in Python, "from_witness=True"."""
    return command(f"recover {options}", "recover_key").replace("()", f"({arguments})")


def last_resorts() -> str:
    """What is left when no witness can bring a ledger back."""
    return (
        f"recover from a reserve with {recover_with('EXPORT', 'export')}; without one, put the "
        f"ledger's newest copy in its place and run {recover_with('--skip N', 'skip=N')}; with "
        "neither, its leaves are gone"
    )

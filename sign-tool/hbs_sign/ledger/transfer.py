"""The result of any command that adds leaves to a ledger or takes them away."""

from __future__ import annotations

from dataclasses import dataclass

from ..support.ranges import Leaves


@dataclass(frozen=True)
class Transfer:
    export: str | None
    leaves: Leaves
    remaining: int
    warnings: list[str]

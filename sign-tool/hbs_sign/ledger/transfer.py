"""The result of any command that adds leaves to a ledger or takes them away."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..support.ranges import Leaves


@dataclass(frozen=True)
class Transfer:
    """Leaves that were given up, taken or recovered."""

    #: The ID of the export that carries them, if one does.
    export: str | None
    #: The first and the last leaf of each range.
    leaves: list[list[int]]
    #: The signatures that the ledger can make afterwards.
    remaining: int
    warnings: list[str]
    count: int
    #: Risks that come with this kind of step, and that sign-tool cannot watch over.
    notes: list[str]

    @classmethod
    def of(
        cls,
        export: str | None,
        leaves: Leaves,
        remaining: int,
        warnings: list[str],
        notes: Sequence[str] = (),
    ) -> Transfer:
        return cls(export, leaves.to_json(), remaining, warnings, leaves.count, list(notes))

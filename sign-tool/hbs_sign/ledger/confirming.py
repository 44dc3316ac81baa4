"""Asking for the operator's word, where no evidence can settle a question."""

from __future__ import annotations

from collections.abc import Callable

from ..errors import UsageError
from ..support.wording import option

#: The answer to whatever is asked, or a function that is given the question and answers it.
Confirm = bool | Callable[[str], bool]


def require(confirm: Confirm, question: str) -> None:
    if not (confirm(question) if callable(confirm) else confirm):
        raise UsageError(f"{question} Confirm with {option('--yes', 'confirm')}")

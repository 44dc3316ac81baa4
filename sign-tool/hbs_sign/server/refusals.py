"""The server's own reasons to refuse a request, and the HTTP status of every failure."""

from __future__ import annotations

from .. import errors
from ..keys.protocol import Refusal
from ..operations.serving import QuotaError
from ..support.wording import without_passwords


class UnidentifiedError(errors.PolicyError):
    """The caller has not proved who it is."""


class TooManyError(errors.PolicyError):
    """The caller is over its rate, or has too many requests under way."""


class TooLargeError(errors.InputError):
    """The request is over the limit on size."""


class TooSlowError(errors.InputError):
    """The request did not arrive in time."""


class IssuerError(errors.SignerError):
    """An issuer's keys cannot be had, so its tokens cannot be checked."""


_STATUS: dict[type, int] = {
    errors.UsageError: 400,
    errors.InputError: 400,
    UnidentifiedError: 401,
    errors.PolicyError: 403,
    TooSlowError: 408,
    errors.ExhaustedError: 409,
    errors.RollbackError: 409,
    TooLargeError: 413,
    TooManyError: 429,
    QuotaError: 429,
    errors.StateError: 503,
    IssuerError: 503,
}


def refusal_of(error: errors.SignToolError) -> tuple[int, Refusal]:
    """The error is named by its nearest class that every client knows."""
    kinds = type(error).__mro__
    status = next((_STATUS[kind] for kind in kinds if kind in _STATUS), 500)
    name = next(kind.__name__ for kind in kinds if kind.__module__ == errors.__name__)
    return status, Refusal(name, without_passwords(str(error)), error.exit_code)

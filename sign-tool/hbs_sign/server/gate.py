"""The one way in: every route that needs a right identifies, authorises and limits here."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from fastapi import Request

from ..errors import PolicyError
from ..operations.approving import Caller
from ..operations.serving import ServedKey
from ..support.wording import printable
from .config import Config, Key
from .connections import Connection
from .identity import Authenticator
from .limits import Account
from .monitoring import Monitor

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visit:
    caller: Caller
    account: Account


class Gate:
    def __init__(self, config: Config, folder: Path, keys: Mapping[str, ServedKey]) -> None:
        self.config = config
        self.keys = keys
        self.monitor = Monitor(keys)
        self._authenticator = Authenticator(config.oidc, folder)
        self._accounts: dict[str, Account] = {}

    def to_key(
        self, request: Request, name: str, right: Callable[[Key], Collection[str]], deed: str
    ) -> contextlib.AbstractAsyncContextManager[Visit]:
        """An unknown key is refused in the same words, so that names cannot be probed."""
        key = self.config.keys.get(name)
        return self.enter(request, right(key) if key else (), f"{deed} a key named {name!r:.100}")

    @contextlib.asynccontextmanager
    async def enter(
        self, request: Request, allowed: Collection[str], deed: str
    ) -> AsyncIterator[Visit]:
        if "origin" in request.headers:  # a browser would add its certificate for any site's page
            raise PolicyError("this server takes no requests from web pages")
        connection: Connection = request.state.connection
        caller = await self._authenticator.identify(
            request.headers.getlist("authorization"), connection.certificate
        )
        request.state.caller = caller.name
        entry = caller.among(allowed)
        if entry is None:
            raise PolicyError(f"{caller.name} may not {deed}")
        if entry not in self._accounts:
            self._accounts[entry] = Account(entry, self.config.limits)
        account = self._accounts[entry]
        with account.admitted(), connection.in_use():
            yield Visit(caller, account)
        self.record(request, 200)

    def record(self, request: Request, status: int, reason: str = "") -> None:
        """One line in the server's log and one count, whatever became of the request."""
        name = request.path_params.get("name", "")
        self.monitor.requests.labels(name if name in self.keys else "", status).inc()
        caller = getattr(request.state, "caller", "unidentified")
        peer = request.client.host if request.client else "?"
        asked = f"{request.method:.20} {request.scope['path']:.200}"
        line = f"{peer} {caller} {asked} {status} {reason}"
        _logger.info("%s", printable(line).rstrip())

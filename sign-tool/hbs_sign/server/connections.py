"""What ASGI does not give of a connection: the client's certificate, and a deadline."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import socket
from collections.abc import Iterator
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from .config import Limits


class Listener(socket.socket):
    """It limits the connections that have not finished TLS, of which no protocol has heard yet.

    Each holds a buffer and a file descriptor, and without those no ledger could be opened.
    """

    def __init__(self, listening: socket.socket, limits: Limits) -> None:
        super().__init__(fileno=listening.detach())
        self.limits = limits
        #: By descriptor, oldest first.
        self.greeting: dict[int, socket.socket] = {}

    def accept(self) -> tuple[socket.socket, Any]:
        accepted, peer = super().accept()
        self.greeting = {fd: each for fd, each in self.greeting.items() if each.fileno() == fd}
        if len(self.greeting) >= self.limits.connections:
            with contextlib.suppress(OSError):
                self.greeting.pop(next(iter(self.greeting))).shutdown(socket.SHUT_RDWR)
        self.greeting[accepted.fileno()] = accepted
        return accepted, peer


class Connection(H11Protocol):
    """It is cut unless a caller with a right uses it every `read_seconds`.

    That covers silence, dribbled headers, bodies that follow a refusal, and answers left unread.
    """

    listener: Listener
    _cut: asyncio.TimerHandle | None = None

    @classmethod
    def of(cls, listener: Listener) -> type[Connection]:
        return type(cls.__name__, (cls,), {"listener": listener})

    @property
    def certificate(self) -> dict[str, Any] | None:
        """The client's, if it sent one. TLS gives none that it has not verified."""
        found: dict[str, Any] | None = self.transport.get_extra_info("peercert")
        return found

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {**self.app_state, "connection": self}
        self.listener.greeting.pop(transport.get_extra_info("socket").fileno(), None)
        self._start_deadline()
        if len(self.connections) > self.listener.limits.connections:
            # Refusing the newcomer would let idle connections lock everyone out.
            idle = {
                c: c._cut.when() for c in self.connections if isinstance(c, Connection) and c._cut
            }
            min(idle, key=idle.__getitem__)._abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_deadline()
        super().connection_lost(exc)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        self._stop_deadline()
        try:
            yield
        finally:
            if self in self.connections:
                self._start_deadline()

    def _start_deadline(self) -> None:
        self._cut = self.loop.call_later(self.listener.limits.read_seconds, self._abort)

    def _stop_deadline(self) -> None:
        if self._cut:
            self._cut.cancel()
        self._cut = None

    def _abort(self) -> None:
        self._stop_deadline()
        self.transport.abort()


def event_loop(limits: Limits) -> asyncio.AbstractEventLoop:
    """A loop whose TLS handshakes have the deadline too. uvicorn has no setting for that."""
    loop = asyncio.new_event_loop()
    loop.create_server = functools.partial(  # type: ignore[method-assign]
        loop.create_server, ssl_handshake_timeout=limits.read_seconds
    )
    return loop

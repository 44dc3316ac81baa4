"""From server.toml to a server that listens. Whatever can be wrong shows before it does."""

from __future__ import annotations

import contextlib
import logging
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import uvicorn

from ..errors import KeyFileError, OutputError, SignToolError, UsageError
from ..operations.serving import ServedKey, Terms
from ..support.address import KeyAddress, key_place
from ..support.arguments import Passphrase
from .config import Key, Tls, read_config
from .connections import Connection, Listener, event_loop
from .gate import Gate
from .routes import application

#: Gives the passphrase of a key, from the file if there is one.
PassphraseSource = Callable[[Path | None], Passphrase]


class Server:
    """Making one opens every key, and spends nothing."""

    def __init__(self, path: Path, passphrase_in: PassphraseSource) -> None:
        config, folder = read_config(path), path.absolute().parent
        self._tls = _tls_context(config.tls, folder)
        keys = {name: _open(name, key, folder, passphrase_in) for name, key in config.keys.items()}
        self._gate = Gate(config, folder, keys)
        self.key_names = list(keys)

    def run(self, announce: Callable[[str], None]) -> None:
        """Serve until a signal ends it. `announce` gets the address, with the real port."""
        config = self._gate.config
        host, port = config.address
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = Listener(socket.create_server((host, port), family=family), config.limits)
        except OSError as error:
            raise OutputError(f"cannot listen on {config.listen}: {error.strerror}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger(__package__).setLevel(logging.INFO)
        settings = uvicorn.Config(
            application(self._gate),
            http=Connection.of(listener),
            ws="none",
            lifespan="on",
            ssl_context_factory=lambda *_: self._tls,
            proxy_headers=False,
            server_header=False,
            access_log=False,
            log_config=None,
        )
        with listener, contextlib.closing(event_loop(config.limits)) as loop:
            announce(f"https://{config.listen.rpartition(':')[0]}:{listener.getsockname()[1]}")
            loop.run_until_complete(uvicorn.Server(settings).serve([listener]))


def _open(name: str, key: Key, folder: Path, passphrase_in: PassphraseSource) -> ServedKey:
    place, state = key_place(key.key), key.state
    terms = Terms(
        key=place if isinstance(place, KeyAddress) else folder / place,
        scheme=key.scheme,
        state=state if not state or "://" in state else str(folder / state),
        passphrase=passphrase_in(folder / key.passphrase_file if key.passphrase_file else None),
        policy=folder / key.policy if key.policy else None,
        approvals=key.approvals,
        approvers=key.approvers,
        approval_hours=key.approval_hours,
        signatures_per_day=key.signatures_per_day,
    )
    try:
        served = ServedKey(terms)
        if key.passphrase_file and isinstance(place, Path) and not served.status().encrypted:
            raise UsageError(f"{key.key} has no passphrase, so passphrase_file protects nothing")
        return served
    except SignToolError as error:
        error.args = (f"keys.{name}: {error}",)
        raise


def _tls_context(tls: Tls, folder: Path) -> ssl.SSLContext:
    """It trusts client_ca alone, and never the system's authorities."""

    def refuse_passphrase() -> NoReturn:
        raise KeyFileError(f"tls: the key {tls.key} must not be encrypted")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.num_tickets = 0  # each connection proves its certificate afresh
    files = f"{tls.certificate} with {tls.key}"
    try:
        context.load_cert_chain(folder / tls.certificate, folder / tls.key, refuse_passphrase)
        if tls.client_ca:
            files = tls.client_ca
            context.load_verify_locations(folder / tls.client_ca)
            context.verify_mode = ssl.CERT_OPTIONAL  # a caller with a token has no certificate
    except OSError as error:
        raise KeyFileError(f"tls: cannot use {files}: {error.strerror}") from None
    return context

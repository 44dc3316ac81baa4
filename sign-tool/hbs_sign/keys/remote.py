"""Talking to a signing server about one of its keys."""

from __future__ import annotations

import os
import re
import ssl
import time
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

from .. import errors
from ..errors import KeyFileError, SignerError, UsageError
from ..schemes import PublicKey
from ..support.address import KeyAddress
from ..support.document import MALFORMED, validated
from ..support.wording import printable
from .protocol import KeyDescription, Refusal
from .pubkey import decode_public

try:
    import httpx
except ImportError:
    raise SignerError(
        "a key on a signing server needs httpx: pip install 'mcuboot-hbs[remote]'"
    ) from None

T = TypeVar("T")

CA_VARIABLE, CERTIFICATE_VARIABLE, TOKEN_VARIABLE = "HBS_CA_FILE", "HBS_CLIENT_CERT", "HBS_TOKEN"
#: The pauses between tries, which together outlast a server's restart. Any request may be repeated.
RETRY_SECONDS = (0.2, 0.5, 1, 2, 4)

_URL = re.compile(r"https://[^/?#@\s]+(/[^?#\s]*)?/keys/[\w-][\w.-]*", re.IGNORECASE | re.ASCII)
_CONNECT_SECONDS = 10
_ANSWER_SECONDS = 600
_TRY_AGAIN = (502, 503, 504)


class ServerKey:
    """Each request has a connection of its own, so threads may share this."""

    def __init__(self, address: KeyAddress) -> None:
        self._url = address.text.rstrip("/")
        if not _URL.fullmatch(self._url):  # it is not quoted, because it may hold a secret
            raise UsageError(
                "a key on a signing server is named https://HOST/keys/NAME, always with TLS, and "
                "with no user, password or query"
            )
        self._tls = _tls_context()
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise UsageError(f"{TOKEN_VARIABLE} must hold one token, and nothing else")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def describe(self) -> tuple[PublicKey, KeyDescription]:
        described = self.ask(KeyDescription)
        public = decode_public(described.public_key.encode(errors="replace"), self._url)
        if public is None:
            raise KeyFileError(f"{self._url} is not a hash-based key")
        return public, described

    def ask(
        self,
        shape: type[T],
        route: str = "",
        query: Mapping[str, Any] | None = None,
        body: bytes | None = None,
        seconds: float = 0,
    ) -> T:
        """GET a route below the key, or POST `body` to it. `seconds` is time for tuning."""
        given = {name: value for name, value in (query or {}).items() if value is not None}
        response = self._send(route, given, body, _ANSWER_SECONDS + seconds)
        try:
            if response.is_success:
                return validated(response.json(), shape)
            refusal = validated(response.json(), Refusal)
        except MALFORMED:
            raise SignerError(
                f"{self._url} did not answer as a signing server does (HTTP {response.status_code})"
            ) from None
        kind = getattr(errors, refusal.error, None)
        known = isinstance(kind, type) and issubclass(kind, errors.SignToolError)
        raise (kind if known and kind else SignerError)(
            f"{self._url}: {printable(refusal.message)}"
        )

    def _send(
        self, route: str, query: Mapping[str, Any], body: bytes | None, seconds: float
    ) -> httpx.Response:
        pauses = list(RETRY_SECONDS)
        typed = {} if body is None else {"Content-Type": "application/octet-stream"}
        timeout = httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        while True:
            try:
                with httpx.Client(verify=self._tls, timeout=timeout) as client:
                    response = client.request(
                        "GET" if body is None else "POST",
                        self._url + route,
                        params=query,
                        content=body,
                        headers=self._headers | typed,
                    )
                if not pauses or response.status_code not in _TRY_AGAIN:
                    return response
            except httpx.InvalidURL as error:
                raise UsageError(f"{self._url} is not a valid address: {error}") from None
            except httpx.HTTPError as error:
                if not pauses or _is_final(error):
                    self._give_up(error)
            time.sleep(pauses.pop(0))

    def _give_up(self, error: httpx.HTTPError) -> NoReturn:
        cause, hint = str(error) or type(error).__name__, ""
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            hint = f"; {CA_VARIABLE} names the authority of the server's certificate"
        elif os.environ.get(CERTIFICATE_VARIABLE) and not isinstance(
            error, httpx.ConnectError | httpx.TimeoutException
        ):
            # With TLS 1.3, a server that rejects the client's certificate just hangs up.
            hint = f"; check that {CERTIFICATE_VARIABLE} is in date and from the server's client_ca"
        raise SignerError(f"cannot reach {self._url}: {printable(cause)}{hint}") from None


def _is_final(error: httpx.HTTPError) -> bool:
    return isinstance(error, httpx.ReadTimeout) or "CERTIFICATE_VERIFY_FAILED" in str(error)


def _tls_context() -> ssl.SSLContext:
    def refuse_passphrase() -> NoReturn:
        raise KeyFileError(f"the private key in {CERTIFICATE_VARIABLE} must not be encrypted")

    authority, certificate = os.environ.get(CA_VARIABLE), os.environ.get(CERTIFICATE_VARIABLE)
    try:
        context = ssl.create_default_context(cafile=authority or None)
    except OSError as error:
        raise KeyFileError(
            f"{CA_VARIABLE} must name a PEM file of certificates: {error.strerror}"
        ) from None
    try:
        if certificate:
            context.load_cert_chain(certificate, password=refuse_passphrase)
    except OSError as error:
        raise KeyFileError(
            f"{CERTIFICATE_VARIABLE} must name a PEM file with a certificate and its private key: "
            f"{error.strerror}"
        ) from None
    return context

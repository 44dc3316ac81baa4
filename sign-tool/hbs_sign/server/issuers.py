"""The public keys of an OpenID Connect issuer. Nothing in a token says where they come from."""

from __future__ import annotations

import asyncio
import json
import logging
import math
import ssl
import time
from typing import Any

import httpx
import jwt

from ..support.inputs import SMALL_FILE_LIMIT
from ..support.wording import printable
from .refusals import IssuerError

#: A key that the issuer withdraws is refused after this long, even if the issuer is out of reach.
KEY_SECONDS = 600
#: Tokens that name an unknown key make the server ask the issuer no more often than this.
REFETCH_SECONDS = 5
_FETCH_SECONDS = 10

_logger = logging.getLogger(__name__)


class Issuer:
    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        self._url = url
        self._tls = tls
        self._keys: list[jwt.PyJWK] = []
        self._fetched = self._tried = -math.inf
        self._fetching = asyncio.Lock()

    async def keys(self, key_id: object) -> list[jwt.PyJWK]:
        """The keys of that name, or all of them for a token that names none."""
        if not self._current(key_id):
            async with self._fetching:
                if not self._current(key_id) and time.monotonic() > self._tried + REFETCH_SECONDS:
                    await self._refresh()
        if self._is_stale():
            raise IssuerError(f"the server cannot get the keys of {self._url}; its log says why")
        return self._current(key_id)

    def _is_stale(self) -> bool:
        return time.monotonic() > self._fetched + KEY_SECONDS

    def _current(self, key_id: object) -> list[jwt.PyJWK]:
        keys = [] if self._is_stale() else self._keys
        return [key for key in keys if key_id in (None, key.key_id)]

    async def _refresh(self) -> None:
        try:
            self._keys = await asyncio.wait_for(self._fetch(), _FETCH_SECONDS)
            self._fetched = time.monotonic()
        except Exception as error:  # whatever is wrong with another party's answer
            _logger.error("cannot get the keys of %s: %s", self._url, printable(repr(error)))
        self._tried = time.monotonic()

    async def _fetch(self) -> list[jwt.PyJWK]:
        async with httpx.AsyncClient(verify=self._tls) as client:
            about = await _get(client, f"{self._url.rstrip('/')}/.well-known/openid-configuration")
            if about["issuer"] != self._url:
                raise ValueError("its discovery document names another issuer")
            if not about["jwks_uri"].startswith("https://"):
                raise ValueError("its keys are not served over TLS")
            keys = jwt.PyJWKSet.from_dict(await _get(client, about["jwks_uri"])).keys
        return [key for key in keys if key.public_key_use in (None, "sig")]


async def _get(client: httpx.AsyncClient, url: str) -> Any:
    """A JSON document of bounded size. A redirect is a failure."""
    content = b""
    async with client.stream("GET", url) as response:
        async for chunk in response.raise_for_status().aiter_bytes():
            content += chunk
            if len(content) > SMALL_FILE_LIMIT:
                raise ValueError(f"{url} is too large")
    return json.loads(content)

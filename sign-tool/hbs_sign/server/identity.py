"""Finding out who is asking, from a client certificate or an OpenID Connect token."""

from __future__ import annotations

import ssl
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jwt

from ..errors import InputError
from ..operations.approving import Caller
from ..support.wording import printable
from .config import Claim, OidcRule
from .issuers import Issuer
from .refusals import UnidentifiedError

_MAX_SUBJECT = 512


class Authenticator:
    def __init__(self, rules: Mapping[str, OidcRule], folder: Path) -> None:
        self._rules = rules
        self._issuers: dict[tuple[str, str | None], Issuer] = {}
        for name, rule in rules.items():
            try:
                tls = ssl.create_default_context(cafile=rule.ca_file and folder / rule.ca_file)
            except OSError as error:
                raise InputError(f"cannot use the ca_file of oidc.{name}: {error}") from None
            self._issuers[rule.issuer, rule.ca_file] = Issuer(rule.issuer, tls)

    async def identify(
        self, authorization: Sequence[str], certificate: Mapping[str, Any] | None
    ) -> Caller:
        """A token, if there is one, decides alone. TLS has verified `certificate` already."""
        if authorization:
            scheme, _, token = authorization[0].partition(" ")
            if len(authorization) > 1 or scheme.lower() != "bearer":
                raise UnidentifiedError("send one Authorization header, with a Bearer token")
            return await self._bearer(token)
        if certificate:
            return _holder(certificate)
        raise UnidentifiedError("say who you are: set HBS_CLIENT_CERT or HBS_TOKEN")

    async def _bearer(self, token: str) -> Caller:
        try:
            # What is not yet verified only picks among the configured rules and the issuer's keys.
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise UnidentifiedError("the token is not a JSON Web Token") from None
        matched, faults, claims = [], [], {}
        for name, rule in self._rules.items():
            if rule.issuer == unverified["payload"].get("iss"):
                try:
                    claims = await self._verified(token, unverified["header"], rule)
                    matched.append(f"oidc:{name}")
                except jwt.PyJWTError as error:
                    faults.append(printable(f"{error!s:.300}"))
        if not matched:
            reasons = "; ".join(dict.fromkeys(faults)) or "no rule names its issuer"
            raise UnidentifiedError(f"the token is refused: {reasons}")
        name = f"{'+'.join(matched)}:{claims['sub']}"
        return Caller(name, f"oidc:{claims['iss']} {claims['sub']}", tuple(matched))

    async def _verified(
        self, token: str, header: Mapping[str, Any], rule: OidcRule
    ) -> dict[str, Any]:
        if header.get("alg") not in rule.algorithms:
            raise jwt.InvalidAlgorithmError("its algorithm is not allowed")
        keys = await self._issuers[rule.issuer, rule.ca_file].keys(header.get("kid"))
        keys = [key for key in keys if key.algorithm_name == header["alg"]]
        if len(keys) != 1:
            raise jwt.InvalidKeyError("it does not name one of its issuer's keys")
        claims = jwt.decode(
            token,
            keys[0],
            algorithms=list(rule.algorithms),
            issuer=rule.issuer,
            audience=rule.audience,
            # The time of issue adds nothing to nbf and exp, but a clock that is a second behind.
            options={"require": ["iss", "aud", "exp", "sub"], "verify_iat": False},
        )
        if not 0 < len(claims["sub"]) <= _MAX_SUBJECT or not claims["sub"].isprintable():
            raise jwt.InvalidTokenError("its subject is empty, too long or not printable")
        for claim, wanted in rule.claims.items():
            if not _matches(claims.get(claim), wanted):
                raise jwt.InvalidTokenError(f"its claim {claim} is {claims.get(claim)!r:.200}")
        return claims


def _matches(found: object, wanted: Claim | list[Claim]) -> bool:
    """Either side may be a list, of which one member is enough. A final * stands for any text."""
    if isinstance(wanted, list):
        return any(_matches(found, one) for one in wanted)
    if isinstance(found, list):
        return any(_matches(one, wanted) for one in found)
    if isinstance(wanted, str) and wanted.endswith("*"):
        return isinstance(found, str) and found.startswith(wanted[:-1])
    return type(found) is type(wanted) and found == wanted


def _holder(certificate: Mapping[str, Any]) -> Caller:
    names = [value for part in certificate["subject"] for key, value in part if key == "commonName"]
    if len(names) != 1 or not names[0].isprintable():
        raise UnidentifiedError("the client certificate must have one printable common name")
    # A connection, or a resumed session, can outlive the certificate that it began with.
    if ssl.cert_time_to_seconds(certificate["notAfter"]) < time.time():
        raise UnidentifiedError("the client certificate has expired")
    name = f"cert:{names[0]}"
    return Caller(name, name, (name,))

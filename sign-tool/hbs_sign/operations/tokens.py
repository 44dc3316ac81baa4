"""Making a key in a PKCS#11 token."""

from __future__ import annotations

from ..errors import StateError
from ..keys.token import open_token
from ..ledger.external import ExternalLog
from ..schemes import KeyType, PublicKey
from ..support.address import KeyAddress
from ..support.arguments import AskPassphrase, StrPath


def make_token_key(
    address: KeyAddress,
    key_type: KeyType,
    pin: AskPassphrase | None,
    release: bool,
    state: StrPath | None,
) -> tuple[PublicKey, list[str]]:
    """The key, whose log has begun, and notes."""
    with ExternalLog(PublicKey.blank(key_type), state):
        pass  # a wrong place for the log shows before the token does its work
    with open_token(address, pin) as token:
        public = token.generate(key_type)
    try:
        with ExternalLog(public, state) as log, log.changing(release=release):
            return public, [*log.warnings, f"the key's log is {log.store.location}"]
    except StateError as error:
        raise StateError(f"the key is in the token, but its log was not begun: {error}") from None

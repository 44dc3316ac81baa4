"""A key in a PKCS#11 token. This is the only module that calls PyKCS11."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

from ..errors import ExhaustedError, KeyFileError, OutputError, SignerError, SignToolError
from ..schemes import KeyType, PublicKey
from ..support.address import KeyAddress
from ..support.arguments import AskPassphrase
from ..support.inputs import read_limited
from . import token_types as types
from .token_uri import TOKEN_FIELDS, TokenUri

try:
    import PyKCS11 as p11
except ModuleNotFoundError:
    raise SignToolError("a token needs PyKCS11: pip install 'mcuboot-hbs[pkcs11]'") from None

_KEY_EXHAUSTED = 0x203
_WRONG_PIN = (p11.CKR_PIN_INCORRECT, p11.CKR_PIN_INVALID, p11.CKR_PIN_LEN_RANGE)
# A library and its login belong to the whole process.
_in_use = threading.RLock()


@contextlib.contextmanager
def open_token(address: KeyAddress, pin: AskPassphrase | None) -> Iterator[Token]:
    """`pin` is called only if a login is needed and the address has no pin-source."""
    uri, library = TokenUri.parse(address), p11.PyKCS11Lib()
    with _in_use, contextlib.ExitStack() as stack:
        try:
            library.load(uri.module)
        except p11.PyKCS11Error as error:
            raise SignerError(f"cannot start the PKCS#11 library {uri.module}: {error}") from None
        stack.callback(library.unload)
        try:
            token = Token(address, uri, library, pin)
            stack.callback(token.close)
            yield token
        except p11.PyKCS11Error as error:
            if error.value == _KEY_EXHAUSTED:
                raise ExhaustedError("the token's key is exhausted; use the next key") from None
            raise SignerError(f"the token of {address} failed: {error}") from None


def read_public(address: KeyAddress, scheme: str | None, pin: AskPassphrase | None) -> PublicKey:
    with open_token(address, pin) as token:
        return token.public_key(scheme)


class Token:
    """A session with the token of one key."""

    def __init__(
        self, address: KeyAddress, uri: TokenUri, library: Any, pin: AskPassphrase | None
    ) -> None:
        self._address, self._uri, self._library, self._pin = address, uri, library, pin
        self._slot = self._find_slot()
        self._session = library.openSession(self._slot, p11.CKF_RW_SESSION)
        self._known_pin: bytes | None = None

    def close(self) -> None:
        with contextlib.suppress(p11.PyKCS11Error):  # a signature must outlive a broken link
            self._session.closeSession()

    def public_key(self, scheme: str | None = None) -> PublicKey:
        if not self._objects(p11.CKO_PUBLIC_KEY) and (self._pin or self._uri.pin_file):
            # Some tokens hide even public keys until then. With no PIN, it is simply not found.
            self._log_in(optional=True)
        wanted = (p11.CKA_KEY_TYPE, p11.CKA_VALUE, types.PARAMETER_SET, p11.CKA_ID)
        kind, value, parameter_set, identifier = self._read(self._one(p11.CKO_PUBLIC_KEY), *wanted)
        key = types.public_key_of(kind, value, parameter_set, self._address)
        # An HSS public key does not tell its lower levels.
        for name in (identifier.decode("ascii", "replace").partition("/")[0], scheme or ""):
            key = key if key.type.complete else types.with_named_type(key, name)
        if not key.type.complete and self._log_in(optional=True):
            private = self._one(p11.CKO_PRIVATE_KEY)
            levels = self._read(private, types.HSS_LMS_TYPES, types.HSS_LMOTS_TYPES)
            key = types.with_levels(key, *levels)
        return key

    def private_key(self, key_type: KeyType) -> Any:
        """The handle to sign with, once all that can be checked for free is in order."""
        self._require(types.family_of(key_type).sign, f"sign with {key_type}")
        self._log_in()
        return self._one(p11.CKO_PRIVATE_KEY)

    def sign(self, private: Any, key_type: KeyType, message: bytes) -> bytes:
        mechanism = p11.Mechanism(types.family_of(key_type).sign)
        return bytes(self._session.sign(private, message, mechanism))

    def generate(self, key_type: KeyType) -> PublicKey:
        """Make a key that cannot leave the token. No object is ever replaced."""
        family, uri = types.family_of(key_type), self._uri
        public, private = types.type_attributes(key_type)
        self._require(family.generate, f"make a key of {key_type}")
        self._log_in()
        if self._objects(p11.CKO_PUBLIC_KEY) or self._objects(p11.CKO_PRIVATE_KEY):
            raise OutputError(f"{self._address} already exists, and a key is never overwritten")
        mechanism = p11.Mechanism(family.generate)
        if uri.type_in_mechanism and key_type.stateful:
            mechanism = p11.Mechanism(family.generate, types.type_parameter(key_type))
            public, private = {}, {}
        # The ID keeps the whole type where it can be read without the PIN.
        shared = {p11.CKA_TOKEN: True, p11.CKA_ID: f"{key_type}/{os.urandom(4).hex()}".encode()}
        shared |= self._names()
        private |= dict.fromkeys((p11.CKA_PRIVATE, p11.CKA_SENSITIVE, p11.CKA_SIGN), True)
        private |= dict.fromkeys((p11.CKA_EXTRACTABLE, p11.CKA_COPYABLE), False)
        try:
            self._session.generateKeyPair(
                [*(shared | public).items(), (p11.CKA_PRIVATE, False), (p11.CKA_VERIFY, True)],
                [*(shared | private).items()],
                mechanism,
            )
        except p11.PyKCS11Error as error:
            fault = f"refused to make a key of {key_type}: {error}"
        else:
            key = self.public_key(key_type.name)
            if key.type == key_type:
                return key
            fault = f"made a key of {key.type} in place of {key_type}"
        # A refusal may leave half a key too. Only a random ID proves that an object is this run's.
        if not uri.id:
            for handle in self._session.findObjects([(p11.CKA_ID, shared[p11.CKA_ID])]):
                self._session.destroyObject(handle)
        advice = "; if it takes the type as the mechanism's parameter, add x-keygen=mechanism"
        advice *= key_type.stateful and not uri.type_in_mechanism
        left = "; delete what it left under that id" * bool(uri.id)
        raise SignerError(f"the token {fault}{left}{advice}")

    def _find_slot(self) -> int:
        slots = [
            slot
            for slot in self._library.getSlotList(tokenPresent=True)
            if (found := self._describe(slot)) and self._uri.place.items() <= found.items()
        ]
        if len(slots) != 1:
            count = f"{len(slots)} tokens match" if slots else "no token matches"
            raise KeyFileError(f"{count} {self._address}; name one with token=LABEL")
        return int(slots[0])

    def _describe(self, slot: int) -> dict[str, str] | None:
        """The slot under the names of a URI, if its token is ready for use."""
        library = self._library
        token, reader, own = (
            library.getTokenInfo(slot),
            library.getSlotInfo(slot),
            library.getInfo(),
        )
        found = {
            **{name: getattr(token, field) for name, field in TOKEN_FIELDS.items()},
            "slot-id": str(slot),
            "slot-description": reader.slotDescription,
            "slot-manufacturer": reader.manufacturerID,
            "library-description": own.libraryDescription,
            "library-manufacturer": own.manufacturerID,
            "library-version": "{}.{}".format(*own.libraryVersion),
        }
        ready = token.flags & p11.CKF_TOKEN_INITIALIZED
        return {name: text.rstrip(" \0") for name, text in found.items()} if ready else None

    def _require(self, mechanism: int, job: str) -> None:
        if p11.CKM[mechanism] not in self._library.getMechanismList(self._slot):
            raise SignerError(f"the token cannot {job}: it lacks {p11.CKM[mechanism]}")

    def _log_in(self, *, optional: bool = False) -> bool:
        """A wrong PIN is tried once only, because a token counts the tries."""
        flags = self._library.getTokenInfo(self._slot).flags
        if self._known_pin is not None or not flags & p11.CKF_LOGIN_REQUIRED:
            return True
        try:
            pin = self._fetch_pin(keypad=bool(flags & p11.CKF_PROTECTED_AUTHENTICATION_PATH))
        except KeyFileError:
            if optional:
                return False
            raise
        try:
            self._session.login(pin or None)
        except p11.PyKCS11Error as error:
            if error.value in _WRONG_PIN:
                raise KeyFileError("the token's PIN is wrong; too many tries lock it") from None
            if error.value != p11.CKR_USER_ALREADY_LOGGED_IN:
                raise
        self._known_pin = pin
        return True

    def _fetch_pin(self, keypad: bool) -> bytes:
        if self._uri.pin_file:
            pin = read_limited(self._uri.pin_file, error=KeyFileError).rstrip(b"\r\n")
        elif keypad:
            return b""
        else:
            pin = self._pin() if self._pin else b""
        if not pin:
            raise KeyFileError(f"the token of {self._address} needs its PIN")
        return pin

    def _names(self) -> dict[int, Any]:
        names = {p11.CKA_LABEL: self._uri.label, p11.CKA_ID: self._uri.id}
        return {kind: value for kind, value in names.items() if value}

    def _objects(self, kind: int) -> list[Any]:
        return list(self._session.findObjects([(p11.CKA_CLASS, kind), *self._names().items()]))

    def _one(self, kind: int) -> Any:
        found, half = self._objects(kind), "public" if kind == p11.CKO_PUBLIC_KEY else "private"
        if len(found) > 1:
            raise KeyFileError(f"{len(found)} {half} keys match {self._address}; add id=ID")
        if not found:
            raise KeyFileError(f"the token has no {half} key {self._address}")
        return found[0]

    def _read(self, handle: Any, *attributes: int) -> list[bytes]:
        """One that the object lacks is empty."""
        values = (self._session.getAttributeValue(handle, [each], True)[0] for each in attributes)
        return [bytes(value or ()) for value in values]

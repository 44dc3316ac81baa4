"""What every scheme provides.

A scheme is a subclass of StatefulType or of StatelessType, in a module of its own, and is listed in
registry.py. The class answers for the scheme, and each instance is one of its parameter sets.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ..errors import KeyFileError, VerificationError
from .hashes import Hash
from .winternitz import Winternitz

if TYPE_CHECKING:
    from ..support.message import Message
    from .cache import Cache
    from .hypertree import Hypertree
    from .native import TreeKind
    from .public import PublicKey
    from .tuning import Progress, Signature

#: The message that the costs assume: an image's digest and a counter.
MESSAGE_SIZE = 40


@dataclass(frozen=True)
class Level:
    """The shape of the trees on one level of a key."""

    height: int
    ots: Winternitz


class Work(NamedTuple):
    """So many leaves to compute, of one kind of tree."""

    kind: TreeKind
    ots: Winternitz | None
    leaves: int


@dataclass(frozen=True, repr=False)
class KeyType(ABC):
    """A parameter set. Make one with parse_type()."""

    #: The scheme's name, with which the name of each of its types starts.
    family: ClassVar[str]
    #: The type of the TLV that carries its signatures, which is also its number in C.
    scheme: ClassVar[int]
    #: Whether each signature spends a leaf, so that the key needs a ledger.
    stateful: ClassVar[bool]
    #: Whether a counter after the message can make a signature quicker to verify.
    tunable: ClassVar[bool]
    #: How the names of its types read, for someone who has mistyped one.
    name_forms: ClassVar[str]
    #: What certificates, tokens and other libraries put before its keys and its signatures.
    key_frame: ClassVar[bytes] = b""
    signature_frame: ClassVar[bytes] = b""
    #: Whether an OID and a raw key together give the whole type.
    named_by_key: ClassVar[bool] = True

    name: str
    hash: Hash
    #: The levels that are known, top first. A bare HSS public key gives only its top level.
    known_levels: tuple[Level, ...]
    depth: int

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"parse_type({self.name!r})"

    # The scheme's parameter sets.

    @classmethod
    @abstractmethod
    def standard(cls) -> dict[str, KeyType]:
        """The sets that the standard lists, by name."""

    @classmethod
    def drafts(cls) -> dict[str, KeyType]:
        """The sets that only a draft lists, by name."""
        return {}

    @classmethod
    def listed(cls) -> dict[str, KeyType]:
        return cls.standard() | cls.drafts()

    @classmethod
    def parse(cls, name: str) -> KeyType | None:
        """The set with this name, which is in lower case and has only hyphens as separators."""
        return cls.listed().get(name)

    @classmethod
    def worth_planning(cls) -> Iterable[KeyType]:
        return cls.listed().values()

    @classmethod
    def of_key(cls, raw: bytes) -> list[KeyType]:
        """The sets that a raw public key could belong to."""
        return [key_type for key_type in cls.listed().values() if key_type.fits(raw)]

    @classmethod
    def of_signature(cls, signature: bytes) -> list[KeyType]:
        """The sets that could have made a signature."""
        return [one for one in cls.listed().values() if one.signature_size == len(signature)]

    @classmethod
    def oids(cls) -> dict[str, str]:
        """The OIDs that are read as this scheme, each with the family or the type that it names."""
        return {}

    @classmethod
    def c_name(cls) -> str:
        return cls.family.upper().replace("-", "_")

    # The shape of one set.

    @property
    def n(self) -> int:
        return self.hash.n

    @property
    def complete(self) -> bool:
        """Whether every level is known. Capacity, signature size and steps need that."""
        return len(self.known_levels) == self.depth

    @property
    def levels(self) -> tuple[Level, ...]:
        if not self.complete:
            raise KeyFileError(f"the lower levels of {self.name} are unknown; give the full type")
        return self.known_levels

    @property
    def heights(self) -> tuple[int, ...]:
        """The height of the trees on each level, top first."""
        return tuple(level.height for level in self.levels)

    @property
    def height(self) -> int:
        """The height of all the levels together."""
        return sum(self.heights)

    @property
    def ots(self) -> Winternitz:
        """The one-time signatures of the bottom level, which are the ones that get tuned."""
        return self.levels[-1].ots

    @property
    def capacity(self) -> int | None:
        return 1 << self.height if self.stateful else None

    @property
    def signature_limit(self) -> int | None:
        """The signatures that a key may make. Only some stateless sets have none."""
        return self.capacity

    @property
    def draft(self) -> bool:
        return self.name in self.drafts()

    @property
    def simplest(self) -> KeyType:
        """The type to use in place of this one, if this one only frames it."""
        return self

    # Its encodings.

    @property
    @abstractmethod
    def oid(self) -> str:
        """The algorithm under which its framed public key is written."""

    @property
    @abstractmethod
    def public_key_header(self) -> bytes:
        """The type codes with which every public key of this type starts."""

    @property
    @abstractmethod
    def public_key_size(self) -> int: ...

    @property
    @abstractmethod
    def signature_size(self) -> int: ...

    @property
    @abstractmethod
    def secret_size(self) -> int: ...

    @property
    def parameters(self) -> bytes | None:
        """What the raw key leaves out, as struct hbs_key holds it."""
        return None

    def with_parameters(self, parameters: bytes) -> KeyType:
        """This type, with any levels that it lacks taken from the bytes of `parameters`."""
        return self

    @property
    def layers_size(self) -> int:
        """The bytes of a signature's one-time signatures and authentication paths."""
        return sum(level.ots.signature_size + level.height * self.n for level in self.levels)

    def fits(self, raw: bytes) -> bool:
        return len(raw) == self.public_key_size and raw.startswith(self.public_key_header)

    def root(self, raw: bytes) -> bytes:
        """The root of the top tree, from the public key."""
        return raw[-self.n :]

    def completed(self, raw: bytes, signature: bytes) -> KeyType:
        """This type, with any levels that it lacks taken from one of the key's signatures."""
        return self

    def check_size(self, signature: bytes) -> None:
        if len(signature) != self.signature_size:
            raise VerificationError(
                f"a {self} signature has {self.signature_size} bytes, not {len(signature)}"
            )

    # Its costs.

    @property
    def mean_steps(self) -> float:
        """The verifier's mean chain steps on the bottom level, untuned."""
        return self.ots.mean_steps

    def expected_steps(self, bits: float) -> float:
        """The verifier's mean chain steps on the bottom level, for the best of 2**bits counters."""
        return self.ots.expected_steps(2.0**bits if self.tunable else 1)

    def level_steps(self, steps: float) -> list[float]:
        """The chain steps on each level: `steps` on the bottom one, and the mean on any others."""
        return [*(level.ots.mean_steps for level in self.levels[:-1]), steps]

    @property
    @abstractmethod
    def sha256_path(self) -> str:
        """The name of the verifier's code for this set, if its hash is SHA-256."""

    @property
    def code_path(self) -> str:
        """A name for the types whose blocks cost the verifier about the same."""
        if self.hash.function == "sha256":
            return self.sha256_path
        return "keccak" if self.hash.is_shake else "sha512"

    @abstractmethod
    def verification_blocks(self, steps: float) -> dict[str, float]:
        """The blocks that a verification hashes by code path, with `steps` on the bottom level."""

    @property
    def series(self) -> object:
        """Types in one series differ only in their trees, so the smallest is also the fastest."""
        return self.name


@dataclass(frozen=True, repr=False)
class StatefulType(KeyType):
    """A stack of trees of one-time keys, each of which may sign once."""

    stateful = True
    tunable = True
    tree_kind: ClassVar[TreeKind]

    @abstractmethod
    def hypertree(self, secret: bytes, prefix: bytes = b"") -> Hypertree:
        """The derivations of a private key or, with its `prefix`, of a channel."""

    @abstractmethod
    def leaf(self, raw: bytes, signature: bytes) -> int:
        """The index of a signature over the whole key."""

    @abstractmethod
    def message_prefix(self, raw: bytes, signature: bytes) -> bytes:
        """What the verifier hashes ahead of the message."""

    @abstractmethod
    def upper_signatures(self, raw: bytes, signature: bytes) -> list[bytes]:
        """The one-time signature of each level above the bottom, top first."""

    def checked_leaf(self, index: bytes) -> int:
        leaf = int.from_bytes(index, "big")
        if leaf >> self.height:
            raise VerificationError(f"the signature names leaf {leaf}, which {self} does not have")
        return leaf

    @property
    def series(self) -> object:
        return self.tree_kind, self.hash, self.ots


@dataclass(frozen=True, repr=False)
class StatelessType(KeyType):
    """A scheme whose key remembers nothing from one signature to the next."""

    stateful = False
    tunable = False

    @abstractmethod
    def public_key(self, secret: bytes, cache: Cache | None, progress: Progress) -> bytes: ...

    @abstractmethod
    def split_private(self, private: bytes) -> tuple[bytes, bytes] | None:
        """The secret and the raw public key in the standard's private key, if it has that size."""

    @abstractmethod
    def sign(
        self,
        public: PublicKey,
        secret: bytes,
        message: Message,
        cache: Cache | None,
        progress: Progress,
    ) -> Signature: ...

    @property
    @abstractmethod
    def keygen_work(self) -> list[Work]: ...

    @property
    @abstractmethod
    def signing_work(self) -> list[Work]: ...

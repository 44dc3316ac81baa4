"""Key generation and signing, for every scheme."""

from __future__ import annotations

from dataclasses import replace

from ..errors import KeyFileError, UsageError
from ..support.message import Message
from ..support.settings import thread_count
from .cache import Cache
from .cached_tree import CachedTree
from .compact_tree import CompactTree
from .hypertree import Hypertree, Layer, split_leaf
from .keytype import KeyType, StatefulType, StatelessType
from .lms import certify, channel_leaves, lower_secret
from .public import PublicKey
from .search import CounterSearch
from .tuning import Progress, Signature, Tuning


def generate(
    key_type: KeyType,
    secret: bytes,
    cache: Cache | None = None,
    progress: Progress | None = None,
    compact: bool = False,
) -> PublicKey:
    """The public key of a secret. An interrupted call resumes from what it left in `cache`."""
    _check_secret(key_type, secret)
    if isinstance(key_type, StatelessType):
        return PublicKey(key_type, key_type.public_key(secret, cache, progress or _quiet))
    assert isinstance(key_type, StatefulType)
    scheme = key_type.hypertree(secret)
    top = scheme.trees(0)[0]
    root, _ = (CompactTree if compact else CachedTree)(top, cache, 0).open(0, progress or _quiet)
    return PublicKey(key_type, scheme.public_key(top, root))


class PrivateKey:
    """Signs with whichever leaf it is given: only the signing service may choose one.

    With `prefix`, `secret` is a channel's, and the two come from delegate().
    """

    def __init__(
        self,
        public: PublicKey,
        secret: bytes,
        cache: Cache | None = None,
        compact: bool = False,
        *,
        prefix: bytes | None = None,
    ) -> None:
        _check_secret(public.type, secret)
        self.public = public
        self._secret = secret
        self._prefix = prefix or b""
        #: The leaves that the secret can sign with; none if it is stateless.
        self.leaves = self._scheme().leaves if public.type.stateful else range(0)
        self._cache = cache
        self._store = CompactTree if compact else CachedTree
        self._stores: dict[int, CachedTree | CompactTree] = {}
        self._prepared: tuple[int, list[Layer]] | None = None

    def prepare(self, leaf: int | None, progress: Progress | None = None) -> None:
        """Do a leaf's tree work ahead of signing. It reveals nothing, so it spends nothing."""
        thread_count()  # a bad setting must fail now, and not in the search
        if self.public.type.stateful and leaf is not None:
            self._layers(leaf, progress or _quiet)

    def sign(
        self,
        leaf: int | None,
        message: Message,
        tuning: Tuning,
        progress: Progress | None = None,
    ) -> Signature:
        """Sign with a leaf that the caller has durably reserved; None if the key is stateless."""
        key_type, progress = self.public.type, progress or _quiet
        if isinstance(key_type, StatelessType):
            return key_type.sign(self.public, self._secret, message, self._cache, progress)
        if leaf is None:
            raise ValueError(f"{key_type} needs a leaf")
        replace(tuning, device="cpu").check(key_type)  # now a failed GPU must not cost the leaf
        layers = self._layers(leaf, progress)
        scheme = self._scheme()
        search = CounterSearch(key_type.hash, key_type.ots, scheme.message_prefix(leaf, layers))
        digest, signature = search.run(message, tuning, progress)
        return replace(signature, data=scheme.sign(leaf, layers, digest), leaf=leaf)

    def delegate(self, top_leaf: int, progress: Progress | None = None) -> tuple[bytes, bytes]:
        """A channel's secret, and the public prefix of all its signatures.

        The root could sign with the same leaves, so it must give up channel_leaves() first.
        """
        if self._prefix:
            raise UsageError("a channel cannot delegate; only the root key can")
        first = channel_leaves(self.public.type, top_leaf).start
        top, below = self._open(first, progress or _quiet, depth=2)
        return lower_secret(top.tree, top_leaf), certify(top, below)

    def _scheme(self) -> Hypertree:
        assert isinstance(self.public.type, StatefulType)
        return self.public.type.hypertree(self._secret, self._prefix)

    def _layers(self, leaf: int, progress: Progress) -> list[Layer]:
        if self._prepared is None or self._prepared[0] != leaf:
            self._prepared = leaf, self._open(leaf, progress)
        return self._prepared[1]

    def _open(self, leaf: int, progress: Progress, depth: int | None = None) -> list[Layer]:
        """The top `depth` layers above a leaf, or all of them."""
        if not self.leaves.start <= leaf < self.leaves.stop:
            raise ValueError(f"leaf {leaf} is outside {self.leaves}")
        scheme = self._scheme()
        trees = scheme.trees(leaf)
        leaves = split_leaf(self.public.type, leaf)[-len(trees) :]
        layers = []
        for level, tree in enumerate(trees[:depth]):
            if level not in self._stores or self._stores[level].tree != tree:
                self._stores[level] = self._store(tree, self._cache, level)
            root, path = self._stores[level].open(leaves[level], progress)
            if level == 0 and scheme.public_key(tree, root) != scheme.trusted_key(self.public.raw):
                raise KeyFileError("the secret does not belong to the public key")
            layers.append(Layer(tree, leaves[level], root, path))
        return layers


def _check_secret(key_type: KeyType, secret: bytes) -> None:
    if len(secret) != key_type.secret_size:
        raise KeyFileError(f"a {key_type} secret has {key_type.secret_size} bytes")


def _quiet(label: str, done: int, total: int) -> None:
    """The progress that nobody watches."""

"""A key that stays open for many signatures, as a server's does."""

from __future__ import annotations

import threading
from functools import cached_property

from ..schemes import PrivateKey
from .openkey import OpenKey


class KeptKey(OpenKey):
    """Each thread keeps the upper levels of the trees, which would be hashed anew each time."""

    @cached_property
    def _threads(self) -> threading.local:
        return threading.local()

    def __exit__(self, kind: object = None, *_: object) -> None:
        """Stay open. After a failure, trust nothing that this thread has computed."""
        if kind is not None:
            self._threads.private = None

    def private_key(self) -> PrivateKey:
        if self.key.compact:  # its state moves on with each leaf, so the cache has the newest
            return super().private_key()
        private = getattr(self._threads, "private", None) or super().private_key()
        self._threads.private = private
        return private

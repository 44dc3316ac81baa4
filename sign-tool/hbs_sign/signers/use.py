"""What a caller says about the use of a key, whichever signer it leads to."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..ledger.policy import Policy
from ..schemes import Progress, Tuning
from ..support.arguments import Passphrases, StrPath


@dataclass(frozen=True)
class KeyUse:
    """How a private key is to sign."""

    tuning: Tuning
    passphrase: Passphrases | None = field(default=None, repr=False)
    release: bool = False
    state: StrPath | None = field(default=None, repr=False)
    progress: Progress | None = None
    #: For a server: unlock the key at once, and keep it open for any number of threads.
    keep_open: bool = False
    #: For a server: a policy that holds besides the one in the ledger.
    policy: Policy | None = None

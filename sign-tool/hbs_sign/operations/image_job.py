"""From firmware to a signed image on disk. Whatever can fail is tried before a leaf is taken."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..image.classical import Companions
from ..image.draft import Draft
from ..image.firmware import read_firmware
from ..image.options import ImageOptions
from ..keys.anykey import require_private
from ..keys.result import SignResult
from ..schemes import PublicKey, Tuning, verifier
from ..signers.sources import SignatureSource, blank_signature
from ..support.files import write_atomically
from ..support.message import Message
from ..support.outputs import check_output, key_paths

DEFAULT_TUNING = Tuning(bits=24)


@dataclass(frozen=True)
class Job:
    """Everything about one image but where its hash-based signature comes from."""

    source: Path
    options: ImageOptions
    companions: Companions = dataclasses.field(default_factory=Companions)
    #: The keys and other files that the job reads, which no output may replace.
    protected: Sequence[Path | None] = ()

    def draft(self, public: PublicKey) -> Draft:
        options = self.options
        firmware = read_firmware(self.source, options.slot_size, bootable=not options.non_bootable)
        return Draft(firmware, options, public, self.companions)

    def vector(self, public: PublicKey, tuned: bool, *, payload: bool = False) -> bytes:
        """The digest to sign elsewhere, or what it is the hash of, if the result will fit."""
        draft = self.draft(public)
        blank = blank_signature(public, tuned)
        draft.with_signature(blank.data, blank.counter)
        return draft.plain_payload() if payload else draft.digest

    def sign(
        self, signer: SignatureSource, output: Path, sig_out: Path | None = None
    ) -> SignResult:
        public, protected = signer.public, key_paths(*self.protected)
        if self.companions.signing and self.companions.signature is None:
            require_private(self.companions.signing)
        draft = self.draft(public)
        message = Message(draft.digest)
        blank = signer.blank(message)
        draft.check_renders(draft.with_signature(blank.data, blank.counter), output)
        check_output(output, protected)
        if sig_out:
            check_output(sig_out, [*protected, self.source, output])

        result = signer.sign(message, draft.version, [output, sig_out] if sig_out else [output])

        image = draft.with_signature(result.signature, result.counter)
        if image.encrypted:
            verifier.check_image([public], draft.digest, image.tlv_area)
        else:
            verifier.verify_image([public], image.data)
        content = draft.render(image, output)
        if sig_out:
            write_atomically(sig_out, base64.b64encode(result.detached))
        write_atomically(output, content)
        return dataclasses.replace(result, digest=draft.digest)

"""From firmware to an image on disk. Whatever can fail is tried before a leaf is taken."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import InputError, UsageError
from ..image import imgtool
from ..image.companions import Companions
from ..image.draft import Draft
from ..image.firmware import Firmware, read_firmware
from ..image.options import ImageOptions
from ..image.vector_table import misplaced_vector_table
from ..keys.anykey import require_private
from ..keys.release import Release
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import PublicKey, verifier
from ..signers.signer import Signer, blank_signature, gate_of
from ..support.files import write_atomically
from ..support.key_material import holds_private_key
from ..support.message import Message
from ..support.outputs import check_output, key_paths
from ..support.wording import option
from ..trust.carrying import Carried


@dataclass(frozen=True, kw_only=True)
class ImageReport:
    """What `sign` wrote. What does not apply is None."""

    output: Path
    #: The hash-based key's hash, and the digest that it has signed or is to sign.
    key_hash: bytes | None = None
    digest: bytes | None = None
    #: The hash-based signature.
    result: SignResult | None = None
    #: What imgtool printed, if it made the whole image.
    remarks: str = ""
    warnings: tuple[str, ...] = ()
    #: After a dry run, which writes nothing: the release that would be signed.
    rehearsed: Release | None = None


@dataclass(frozen=True)
class ImageJob:
    """Everything about one image but where its hash-based signature comes from."""

    source: Path
    options: ImageOptions
    companions: Companions
    #: The keys and other files that the job reads, which no output may replace.
    protected: Sequence[Path | None]

    @cached_property
    def carried(self) -> Carried:
        return Carried(self.options)

    @property
    def _inputs(self) -> list[Path]:
        return [*key_paths(*self.protected), *self.carried.files]

    def _prepare(
        self, signer: Signer, output: Path, sig_out: Path | None
    ) -> tuple[Draft, SignRequest]:
        public = signer.public
        if self.companions.signing and self.companions.signature is None:
            require_private(self.companions.signing)
        draft = self._draft(public)
        message = Message(draft.digest)
        blank = signer.blank(message)
        draft.check_renders(draft.with_signature(blank.data, blank.counter), output)
        protected = [*self._inputs, *signer.files()]
        check_output(output, protected)
        if sig_out:
            check_output(sig_out, [*protected, self.source, output])
        if self.carried.lists:
            self.carried.check_leaf(public, signer.next_leaf(message))
        hashed, name = draft.plain_hashed(), self.options.image_name
        return draft, SignRequest(message, hashed, draft.version, image_name=name)

    def rehearse(self, signer: Signer, output: Path, sig_out: Path | None) -> ImageReport:
        draft, request = self._prepare(signer, output, sig_out)
        return ImageReport(
            output=output,
            key_hash=signer.public.hash,
            digest=draft.digest,
            warnings=(*self.carried.warnings, *signer.rehearse(request)),
            rehearsed=gate_of(request, None).release,
        )

    def sign(self, signer: Signer, output: Path, sig_out: Path | None = None) -> SignResult:
        public = signer.public
        draft, request = self._prepare(signer, output, sig_out)

        result = signer.serve(request)

        self.carried.check_leaf(public, result.leaf)  # not every signer can tell beforehand
        image = draft.with_signature(result.signature, result.counter)
        if image.encrypted:
            verifier.check_image([public], draft.digest, image.tlv_area)
        else:
            verifier.verify_image([public], image.data)
        self.carried.check_image(image)
        content = draft.render(image, output)
        if sig_out:
            write_atomically(sig_out, base64.b64encode(result.detached))
        write_atomically(output, content)
        warnings = (*self.carried.warnings, *result.warnings)
        return dataclasses.replace(result, digest=draft.digest, warnings=warnings)

    def unsigned(self, public: PublicKey, tuned: bool) -> Draft:
        """The plain image whose digest is to be signed elsewhere, if the result will fit."""
        draft = self._draft(public, clear=True)
        blank = blank_signature(public, tuned)
        draft.with_signature(blank.data, blank.counter)
        return draft

    def export(self, public: PublicKey, tuned: bool, vector: str, output: Path) -> ImageReport:
        draft = self.unsigned(public, tuned)
        check_output(output, [*self._inputs, self.source])
        write_atomically(output, draft.hashed if vector == "payload" else draft.digest)
        caution = "a hash-based key signs the SHA-256 of this payload, not the payload itself"
        warnings = self.carried.warnings + ((caution,) if vector == "payload" else ())
        return ImageReport(
            output=output, key_hash=public.hash, digest=draft.digest, warnings=warnings
        )

    def sign_classically(
        self, output: Path, sig_out: Path | None, vector: str | None
    ) -> ImageReport:
        """With no hash-based key imgtool does the work, between our checks of the files."""
        options, companions = self.carried.options, self.companions
        if companions.signing and companions.signature is None:
            require_private(companions.signing)
            companions.signing.require_signing_type()
        # Compression may bring into the slot what would not fit as it is.
        firmware = self._read(options.slot_size if options.compression == "disabled" else 0)
        if sig_out and (vector or not companions.signing):
            raise UsageError(f"{option('--sig-out')} has no signature to write")
        for path in filter(None, (output, sig_out)):
            check_output(path, self._inputs)
        warnings = [fault] if (fault := misplaced_vector_table(firmware.data, options)) else []
        if options.size_check and not options.slot_size:
            warnings.append(f"{option('--slot-size')} is 0, so nothing checks that the image fits")
        if self.carried.lists:
            warnings.append("with no hash-based signature, only a stock MCUboot accepts the image")

        made = imgtool.sign(firmware, options, companions, output, vector)
        if sig_out and made.signature is not None:
            write_atomically(sig_out, base64.b64encode(made.signature))
        write_atomically(output, made.content)
        return ImageReport(output=output, remarks=made.remarks, warnings=tuple(warnings))

    def _draft(self, public: PublicKey, clear: bool = False) -> Draft:
        self.options.check_hash_based()
        firmware = self._read(self.options.slot_size)
        self.carried.check_key(public)
        return Draft(firmware, self.carried.options, public, self.companions, clear=clear)

    def _read(self, room: int) -> Firmware:
        for tag, value in self.options.custom_tlvs.items():
            if holds_private_key(value):
                raise InputError(f"the custom TLV {tag:#x} holds a private key, and is not secret")
        return read_firmware(self.source, room, bootable=not self.options.non_bootable)

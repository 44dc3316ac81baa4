"""An image that imgtool has built and that lacks only its hash-based signature."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError, UsageError, VerificationError
from ..schemes import PublicKey
from ..support.wording import option
from . import imgtool, layout
from .companions import Companions
from .firmware import Firmware, is_hex
from .ihex import encode_hex
from .layout import Image, Tlv
from .options import ImageOptions
from .vector_table import misplaced_vector_table

_ADDRESS_SPACE = 1 << 32


class Draft:
    """With `clear`, the payload is left plain whatever the options say. The digest is the same."""

    def __init__(
        self,
        firmware: Firmware,
        options: ImageOptions,
        public: PublicKey,
        companions: Companions,
        *,
        clear: bool = False,
    ) -> None:
        companions.check_beside_hash_based(options)
        _check_start(firmware, options)
        self._options = options
        self._public = public
        self._address = options.address_of(firmware)
        self._builder = imgtool.Builder(options, public.raw, companions)
        if (key := companions.signing) and companions.signature is not None:
            plain = self._build(firmware, clear=True).hashed
            if not imgtool.is_signature(key, companions.signature, plain):
                raise VerificationError(f"the classical signature is not valid for {key.path}")
            del plain
        self._image = self._build(firmware, clear or options.clear)
        self.digest = self._image.tlvs[0].value
        self.version = self._image.version
        self.hashed = self._image.hashed
        self._firmware = firmware

    def plain_hashed(self) -> bytes:
        """The bytes whose SHA-256 is the digest, even if the image's payload is encrypted."""
        return self._build(self._firmware, True).hashed if self._image.encrypted else self.hashed

    def with_signature(self, signature: bytes, counter: bytes | None) -> Image:
        """The finished image. Raises InputError if it does not fit."""
        ours = [Tlv(layout.TLV_KEY_HASH, self._public.hash)]
        if counter is not None:
            ours.append(Tlv(layout.TLV_COUNTER, counter))
        ours.append(Tlv(self._public.scheme, signature))
        first = [tlv for tlv in self._image.tlvs if tlv.type not in layout.ENCRYPTION_TLVS]
        last = [tlv for tlv in self._image.tlvs if tlv.type in layout.ENCRYPTION_TLVS]
        image = dataclasses.replace(self._image, tlvs=(*first, *ours, *last))
        self._check_fit(image, len(signature))
        return image

    def check_renders(self, image: Image, path: Path) -> None:
        """Raise what render() would."""
        if not is_hex(path):
            return
        if self._address is None:
            raise UsageError(
                f"{path} needs an address: give {option('--hex-addr')}, or sign a .hex file"
            )
        size = max(image.size, self._options.slot_size if self._options.padded else 0)
        if not 0 <= self._address <= _ADDRESS_SPACE - size:
            raise InputError(
                f"an image at {self._address:#x} lies outside the 32-bit address space"
            )

    def render(self, image: Image, path: Path) -> Iterator[bytes]:
        """The content of the output file, padded and with its trailer if that was asked for."""
        options = self._options
        if is_hex(path):
            assert self._address is not None
            trailer = self._builder.hex_trailer(self._address) if options.padded else []
            yield from encode_hex([(self._address, image.data), *trailer])
            return
        yield from (image.hashed, image.tlv_area)
        if options.padded:
            fields = self._builder.trailer_fields()
            yield bytes([options.erased_val]) * (options.slot_size - image.size - len(fields))
            yield fields

    def _build(self, firmware: Firmware, clear: bool) -> Image:
        return layout.parse_image(bytes(self._builder.build(firmware, clear)))

    def _check_fit(self, image: Image, signature_size: int) -> None:
        if image.tlv_area_size > layout.AREA_LIMIT:
            raise InputError(
                f"a {signature_size}-byte signature does not fit the TLV area, which would take "
                f"{image.tlv_area_size} bytes of at most {layout.AREA_LIMIT}"
            )
        options, trailer = self._options, self._builder.trailer_size()
        described = f"the image ({image.size} bytes with its {signature_size}-byte signature)"
        if options.slot_size and (excess := image.size + trailer - options.slot_size) > 0:
            raise InputError(
                f"{described} and the trailer ({trailer} bytes) do not fit the slot "
                f"({options.slot_size} bytes): {excess} too many"
            )
        if options.max_size is not None and (excess := image.size - options.max_size) > 0:
            raise InputError(
                f"{described} does not fit {option('--max-size')} ({options.max_size} bytes): "
                f"{excess} too many"
            )


def _check_start(firmware: Firmware, options: ImageOptions) -> None:
    if fault := misplaced_vector_table(firmware.data, options):
        override = option("--no-vector-check", "vector_check=False")
        raise InputError(f"{fault} ({override} if this is meant)")
    if not options.pad_header and any(firmware.data[: options.header_size]):
        raise InputError(
            f"the firmware does not start with {options.header_size} zero bytes for the header; "
            f"check {option('--header-size')}, or add {option('--pad-header')}"
        )
    if options.added_header + len(firmware.data) <= options.header_size:
        raise InputError("the firmware is empty: it holds nothing beyond room for the header")

"""An image that imgtool has built and that lacks only its hash-based signature."""

from __future__ import annotations

import copy
import dataclasses
import io
import struct
import tempfile
import threading
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from imgtool import image as imgtool_image
from imgtool.version import decode_version

from ..errors import InputError, UsageError
from ..schemes import PublicKey
from ..support.wording import option
from . import layout
from .classical import Companions, check_companions, check_signature
from .firmware import SIZE_LIMIT, Firmware, is_hex
from .ihex import encode_hex, read_segments
from .layout import Image, Tlv
from .options import ImageOptions
from .vector_table import misplaced_vector_table

_ADDRESS_SPACE = 1 << 32
_stdout_lock = threading.Lock()


@dataclass(frozen=True)
class _SignerId:
    """Stands for the hash-based key where imgtool names the signer: in the boot record."""

    raw: bytes

    def get_public_bytes(self) -> bytes:
        return self.raw


imgtool_image.ALLOWED_KEY_SHA[_SignerId] = ["256"]


class _AddressZero(int):
    """imgtool takes a plain 0 for no address at all, and leaves out the ROM_FIXED flag."""

    def __bool__(self) -> bool:
        return True


class Draft:
    def __init__(
        self, firmware: Firmware, options: ImageOptions, public: PublicKey, companions: Companions
    ) -> None:
        check_companions(companions, options)
        _check_boots(firmware, options)
        self._firmware = firmware
        self._options = options
        self._public = public
        self._companions = companions
        self._builder = self._build(clear=options.clear)
        self._image = layout.parse_image(bytes(self._builder.payload))
        self.digest: bytes = self._builder.image_hash
        self.version = self._image.version
        if companions.signing and companions.signature is not None:
            check_signature(companions.signing, companions.signature, self.plain_payload())

    def plain_payload(self) -> bytes:
        """The bytes that the digest is the hash of."""
        if self._companions.encryption is None:
            return self._image.hashed
        builder = self._build(clear=True)
        return layout.parse_image(bytes(builder.payload)).hashed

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
        address = self._builder.base_addr
        if address is None:
            raise UsageError(f"{path} needs an address: give --hex-addr, or sign a .hex file")
        size = max(image.size, self._options.slot_size if self._options.padded else 0)
        if not 0 <= address <= _ADDRESS_SPACE - size:
            raise InputError(f"an image at {address:#x} lies outside the 32-bit address space")

    def render(self, image: Image, path: Path) -> bytes:
        """The content of the output file, padded and with its trailer if that was asked for."""
        builder = copy.copy(self._builder)
        builder.slot_size = self._options.slot_size
        if is_hex(path):
            return encode_hex([(builder.base_addr, image.data), *_hex_trailer(builder)])
        builder.payload = bytearray(image.data)
        if builder.pad:
            builder.pad_to(builder.slot_size)
        return bytes(builder.payload)

    def _build(self, clear: bool) -> Any:
        try:
            builder = _new_builder(self._firmware, self._options)
            self._create(builder, clear)
        except click.UsageError as error:
            raise UsageError(error.message) from None
        except struct.error:  # ImageOptions has checked every other number
            raise UsageError("--custom-tlv: the protected TLVs exceed 65,535 bytes") from None
        except ValueError as error:
            raise UsageError(f"--vid, --cid or --boot-record: {error}") from None
        return builder

    def _create(self, builder: Any, clear: bool) -> None:
        options, classical = self._options, self._companions.signing
        encryption = self._companions.encryption
        signer: dict[str, Any] = {"key": None, "pub_key": _SignerId(self._public.raw)}
        if classical and self._companions.signature is not None:
            signer.update(
                pub_key=classical.imgtool, fixed_sig={"value": self._companions.signature}
            )
        elif classical and classical.private:
            signer.update(key=copy.copy(classical.imgtool))
            signer["key"].pad_sig = options.pad_sig
        elif classical:
            signer.update(pub_key=classical.imgtool)  # only the digest is wanted
        dependencies = {
            imgtool_image.DEP_IMAGES_KEY: [image for image, _ in options.dependencies],
            imgtool_image.DEP_VERSIONS_KEY: [decode_version(v) for _, v in options.dependencies],
        }
        # imgtool prints a remark when it signs.
        with _stdout_lock, redirect_stdout(io.StringIO()) if classical else nullcontext():
            builder.create(
                public_key_format=options.public_key_format,
                enckey=encryption.imgtool if encryption else None,
                dependencies=dependencies,
                sw_type=options.boot_record,
                custom_tlvs=dict(options.custom_tlvs),
                encrypt_keylen=options.encrypt_keylen,
                clear=clear,
                hmac_sha=options.hmac_sha,
                **signer,
            )

    def _check_fit(self, image: Image, signature_size: int) -> None:
        if image.tlv_area_size > layout.AREA_LIMIT:
            raise InputError(
                f"a {signature_size}-byte signature does not fit the TLV area, which would take "
                f"{image.tlv_area_size} bytes of at most {layout.AREA_LIMIT}"
            )
        options, trailer = self._options, self._trailer_size()
        described = f"the image ({image.size} bytes with its {signature_size}-byte signature)"
        if options.slot_size and (excess := image.size + trailer - options.slot_size) > 0:
            raise InputError(
                f"{described} and the trailer ({trailer} bytes) do not fit the slot "
                f"({options.slot_size} bytes): {excess} too many"
            )
        if options.max_size is not None and (excess := image.size - options.max_size) > 0:
            raise InputError(
                f"{described} does not fit --max-size ({options.max_size} bytes): {excess} too many"
            )

    def _trailer_size(self) -> int:
        builder = self._builder
        # imgtool allows for 128-bit AES keys only. MCUboot saves two keys of the real size.
        saved_size = (
            builder.enctlv_len if builder.save_enctlv else self._options.encrypt_keylen // 8
        )
        size: int = builder._trailer_size(
            builder.align,
            builder.max_sectors,
            builder.overwrite_only,
            builder.enckey,
            save_enctlv=True,
            enctlv_len=saved_size,
        )
        return size


def _check_boots(firmware: Firmware, options: ImageOptions) -> None:
    if options.non_bootable or not options.vector_check:
        return
    if fault := misplaced_vector_table(firmware.data, options.header_size, options.pad_header):
        override = option("--no-vector-check", "vector_check=False")
        raise InputError(f"{fault} ({override} if this is meant)")


def _new_builder(firmware: Firmware, options: ImageOptions) -> Any:
    """An imgtool image that holds the firmware. It has no slot size: the fit is checked later."""
    builder = imgtool_image.Image(
        version=decode_version(options.version),
        header_size=options.header_size,
        pad_header=options.pad_header,
        pad=options.padded,
        confirm=options.confirm,
        test=options.test,
        align=options.align,
        max_align=options.max_align,
        max_sectors=options.max_sectors,
        overwrite_only=options.overwrite_only,
        load_addr=options.load_addr,
        rom_fixed=_AddressZero()
        if options.rom_fixed == 0 and not options.load_addr
        else options.rom_fixed,
        erased_val=str(options.erased_val),
        save_enctlv=options.save_enctlv,
        security_counter=options.security_counter,
        non_bootable=options.non_bootable,
        vid=options.vid,
        cid=options.cid,
    )
    added = options.header_size if options.pad_header else 0
    builder.payload = bytes([options.erased_val]) * added + firmware.data
    if not added and any(firmware.data[: options.header_size]):
        raise InputError(
            f"the firmware does not start with {options.header_size} zero bytes for the header; "
            "check --header-size, or add --pad-header"
        )
    if len(builder.payload) <= options.header_size:
        raise InputError("the firmware is empty: it holds nothing beyond room for the header")
    builder.base_addr = options.hex_addr
    if options.hex_addr is None:
        builder.base_addr = firmware.image_address(added)
    return builder


def _hex_trailer(builder: Any) -> list[tuple[int, bytearray]]:
    """The few fields of the trailer that imgtool puts in a HEX file, which it does not fill."""
    if not builder.pad:
        return []
    builder.payload = b""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trailer.hex")
        builder.save(path)
        return read_segments(path, SIZE_LIMIT)

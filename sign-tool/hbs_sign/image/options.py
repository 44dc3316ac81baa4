"""What `sign` needs to know about an image, under the names of imgtool's options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import UsageError
from ..support.arguments import StrPath
from ..support.inputs import MIB
from ..support.wording import option
from . import imgtool
from .firmware import SIZE_LIMIT, Firmware
from .layout import TLV_NAMES

_U8, _U16, _U32 = range(1 << 8), range(1 << 16), range(1 << 32)
_ALLOWED: dict[str, Sequence[object]] = {
    "header_size": _U16[32:],
    "slot_size": _U32,
    "align": (1, 2, 4, 8, 16, 32),
    "max_align": (8, 16, 32),
    "max_sectors": _U32,
    "max_size": _U32,
    "erased_val": (0, 0xFF),
    "load_addr": _U32,
    "rom_fixed": _U32,
    "hex_addr": _U32,
    "encrypt_keylen": (128, 256),
    "public_key_format": ("hash", "full"),
    "sha": ("auto", "256", "384", "512"),
    "compression": ("disabled", "lzma2", "lzma2armthumb"),
    "endian": ("little", "big"),
}


@dataclass(frozen=True, kw_only=True)
class ImageOptions:
    """The header, protected TLVs and trailer of an image. Each field is an option of `sign`."""

    version: str
    header_size: int
    slot_size: int
    pad_header: bool = False
    align: int = 1
    max_align: int | None = None
    max_sectors: int | None = None
    max_size: int | None = None
    overwrite_only: bool = False
    pad: bool = False
    confirm: bool = False
    test: bool = False
    erased_val: int = 0xFF
    load_addr: int | None = None
    rom_fixed: int | None = None
    hex_addr: int | None = None
    non_bootable: bool = False
    security_counter: int | Literal["auto"] | None = None
    dependencies: Sequence[tuple[int, str]] = ()
    boot_record: str | None = None
    vid: str | None = None
    cid: str | None = None
    custom_tlvs: Mapping[int, bytes] = field(default_factory=dict)
    encrypt_keylen: int = 128
    clear: bool = False
    save_enctlv: bool = False
    hmac_sha: str = "auto"
    public_key_format: Literal["hash", "full"] = "hash"
    pad_sig: bool = False
    vector_check: bool = True
    size_check: bool = True
    sha: str = "auto"
    pure: bool = False
    compression: str = "disabled"
    endian: Literal["little", "big"] = "little"
    trust: Sequence[StrPath] = ()
    role: Literal["application", "bootloader"] | None = None
    image_number: int | None = None
    product: str | None = None
    image_name: str | None = None

    def __post_init__(self) -> None:
        for name, value, allowed in self._limits():
            # The type comes first, because a range looks for any other type one by one.
            if value is not None and (type(value) is not type(allowed[0]) or value not in allowed):
                raise UsageError(f"{name} cannot be {value!r}")
        _check_version(option("--version"), self.version)
        for _, version in self.dependencies:
            _check_version(option("--dependencies"), version)
        if self.cid is not None and self.vid is None and not _is_uuid(self.cid):
            raise UsageError(f"{option('--cid')} needs {option('--vid')}, unless it is a UUID")
        if self.load_addr and self.rom_fixed:
            raise UsageError(
                f"give only one of {option('--load-addr')} and {option('--rom-fixed')}"
            )
        if self.slot_size and not self.size_check:
            raise UsageError(f"{_no_size_check()} is only for a {option('--slot-size')} of 0")

    @property
    def padded(self) -> bool:
        return self.pad or self.confirm or self.test

    @property
    def added_header(self) -> int:
        return self.header_size if self.pad_header else 0

    def address_of(self, firmware: Firmware) -> int | None:
        """Where the image starts, if that is known. As in imgtool, firmware at 0 stays there."""
        if self.hex_addr is not None:
            return self.hex_addr
        return firmware.address - self.added_header if firmware.address else firmware.address

    def check_hash_based(self) -> None:
        """Refuse what imgtool allows, but cannot work with a hash-based signature."""
        for name, is_given, reason in (
            (option("--pure"), self.pure, "the signature is over the image hash"),
            (
                f"{option('--sha')} {self.sha}",
                self.sha not in ("auto", "256"),
                "the image hash is SHA-256",
            ),
            (
                f"{option('--endian')} big",
                self.endian == "big",
                "the image check reads little-endian images",
            ),
            (
                f"{option('--compression')} {self.compression}",
                self.compression != "disabled",
                "the decompressed image would need a second signature that nothing checks",
            ),
        ):
            if is_given:
                raise UsageError(f"{name} cannot be used with a hash-based key: {reason}")
        for tag in self.custom_tlvs.keys() & TLV_NAMES.keys():
            raise UsageError(f"{_custom_tlv()} {tag:#x} is reserved for hash-based signatures")
        slot_size = option("--slot-size")
        if self.padded and not 0 < self.slot_size <= SIZE_LIMIT:
            raise UsageError(
                f"{option('--pad')} needs a {slot_size} above 0 and up to {SIZE_LIMIT // MIB} MiB"
            )
        if self.max_size == 0:
            raise UsageError(f"{option('--max-size')} is 0, so no image fits")
        if self.slot_size == 0 and self.size_check:
            raise UsageError(
                f"{slot_size} is 0, so no image fits; to sign for a slot of unknown size, "
                f"give {_no_size_check()}"
            )

    def _limits(self) -> Iterator[tuple[str, object, Sequence[object]]]:
        for name, allowed in _ALLOWED.items():
            yield option(f"--{name.replace('_', '-')}"), getattr(self, name), allowed
        yield f"the length of {option('--boot-record')}", len(self.boot_record or ""), range(13)
        if self.security_counter != "auto":
            yield option("--security-counter"), self.security_counter, _U32
        for image, _ in self.dependencies:
            yield f"an image number in {option('--dependencies')}", image, _U8
        for tag, value in self.custom_tlvs.items():
            yield f"a tag of {_custom_tlv()}", tag, range(0xA0, 0xFFFF)
            yield f"the length of a {_custom_tlv()}", len(value), _U16


def _custom_tlv() -> str:
    return option("--custom-tlv", "custom_tlvs")


def _no_size_check() -> str:
    return option("--no-size-check", "size_check=False")


def _check_version(name: str, version: str) -> None:
    try:
        parts = imgtool.parse_version(version)
    except ValueError:
        raise UsageError(f"{name}: {version!r} is not MAJOR[.MINOR[.REVISION[+BUILD]]]") from None
    if any(part not in limit for part, limit in zip(parts, (_U8, _U8, _U16, _U32), strict=True)):
        raise UsageError(f"{name}: {version} goes beyond 255.255.65535+4294967295")


def _is_uuid(text: str) -> bool:
    digits = text.replace("-", "")
    return len(digits) == 32 and all(digit in "0123456789abcdef" for digit in digits.lower())

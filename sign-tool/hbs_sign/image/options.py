"""What `sign` needs to know about an image, under the names of imgtool's options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import UsageError
from ..support.inputs import MIB
from ..support.wording import option
from .firmware import SIZE_LIMIT
from .layout import TLV_NAMES

_U8, _U16, _U32 = range(1 << 8), range(1 << 16), range(1 << 32)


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

    def __post_init__(self) -> None:
        for name, value, allowed in self._limits():
            # The type comes first, because a range looks for any other type one by one.
            if value is not None and (type(value) is not type(allowed[0]) or value not in allowed):
                raise UsageError(f"{name} cannot be {value!r}")
        for name, version in [
            ("--version", self.version),
            *(("--dependencies", version) for _, version in self.dependencies),
        ]:
            _check_version(name, version)
        for tag in self.custom_tlvs.keys() & TLV_NAMES.keys():
            raise UsageError(f"--custom-tlv {tag:#x} is reserved for hash-based signatures")
        if self.cid is not None and self.vid is None and not _is_uuid(self.cid):
            raise UsageError("--cid needs --vid, unless it is a UUID")
        if self.load_addr and self.rom_fixed:
            raise UsageError("give only one of --load-addr and --rom-fixed")
        if self.slot_size and not self.size_check:
            raise UsageError(
                f"{option('--no-size-check', 'size_check=False')} is only for a "
                f"{option('--slot-size')} of 0"
            )
        if self.padded and not 0 < self.slot_size <= SIZE_LIMIT:
            raise UsageError(f"--pad needs a --slot-size above 0 and up to {SIZE_LIMIT // MIB} MiB")
        if self.max_size == 0:
            raise UsageError(f"{option('--max-size')} is 0, so no image fits")
        if self.slot_size == 0 and self.size_check:
            raise UsageError(
                f"{option('--slot-size')} is 0, so no image fits; to sign for a slot of unknown "
                f"size, give {option('--no-size-check', 'size_check=False')}"
            )

    @property
    def padded(self) -> bool:
        return self.pad or self.confirm or self.test

    def _limits(self) -> Iterator[tuple[str, object, Sequence[object]]]:
        yield "--header-size", self.header_size, _U16[32:]
        yield "--slot-size", self.slot_size, _U32
        yield "--align", self.align, (1, 2, 4, 8, 16, 32)
        yield "--max-align", self.max_align, (8, 16, 32)
        yield "--max-sectors", self.max_sectors, _U32
        yield "--max-size", self.max_size, _U32
        yield "--erased-val", self.erased_val, (0, 0xFF)
        yield "--load-addr", self.load_addr, _U32
        yield "--rom-fixed", self.rom_fixed, _U32
        yield "--hex-addr", self.hex_addr, _U32
        yield "--encrypt-keylen", self.encrypt_keylen, (128, 256)
        yield "--public-key-format", self.public_key_format, ("hash", "full")
        yield "the length of --boot-record", len(self.boot_record or ""), range(13)
        if self.security_counter != "auto":
            yield "--security-counter", self.security_counter, _U32
        for image, _ in self.dependencies:
            yield "an image number in --dependencies", image, _U8
        for tag, value in self.custom_tlvs.items():
            yield "a tag of --custom-tlv", tag, range(0xA0, 0xFFFF)
            yield "the length of a --custom-tlv", len(value), _U16


def _check_version(option: str, version: str) -> None:
    from imgtool.version import decode_version

    try:
        parts = decode_version(version)
    except ValueError:
        raise UsageError(f"{option}: {version!r} is not MAJOR[.MINOR[.REVISION[+BUILD]]]") from None
    if any(part not in limit for part, limit in zip(parts, (_U8, _U8, _U16, _U32), strict=True)):
        raise UsageError(f"{option}: {version} goes beyond 255.255.65535+4294967295")


def _is_uuid(text: str) -> bool:
    digits = text.replace("-", "")
    return len(digits) == 32 and all(digit in "0123456789abcdef" for digit in digits.lower())

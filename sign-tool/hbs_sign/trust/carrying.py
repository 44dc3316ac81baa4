"""The lists and the role that an image is to carry, and whether it would pass under them."""

from __future__ import annotations

from dataclasses import replace

from ..errors import InputError, PolicyError, UsageError, VerificationError
from ..image import layout
from ..image.options import ImageOptions
from ..schemes import PublicKey
from ..support.arguments import several_paths
from ..support.wording import option
from . import device, encoding, rules
from .model import IMAGES, TrustList
from .reading import read_signed_lists

#: Room for the header of the protected area, and for its other TLVs.
_CHAIN_LIMIT = layout.AREA_LIMIT - 1024


def right_for(role: str | None, image_number: int | None) -> str | None:
    """The right that these two options name, if they name one."""
    if role not in (None, "application", "bootloader"):
        raise UsageError(f"{option('--role')} cannot be {role!r}")
    if image_number is None:
        return "image:0" if role == "application" else role
    number = option("--image-number")
    if role == "bootloader":
        raise UsageError(f"a bootloader has no {number}")
    if type(image_number) is not int or image_number not in IMAGES:
        raise UsageError(f"{number} must be from {IMAGES[0]} to {IMAGES[-1]}")
    return f"image:{image_number}"


class Carried:
    """What the options `trust`, `role`, `image_number` and `product` ask of an image."""

    def __init__(self, options: ImageOptions) -> None:
        self.files = several_paths(options.trust)
        self.lists = [listed for path in self.files for listed in read_signed_lists(path)]
        rules.check_chain(self.lists)
        named = right_for(options.role, options.image_number)
        self.right = named or "image:0"
        product = self._product(options)

        tlvs = {}
        if self.lists:
            tlvs[layout.TLV_TRUST] = chain = b"".join(map(encoding.encode_signed, self.lists))
            if len(chain) > _CHAIN_LIMIT:
                raise InputError(
                    f"the trust lists take {len(chain)} bytes, and an image has room for "
                    f"{_CHAIN_LIMIT}; carry only the newest, and those that changed the owner"
                )
        if named or options.product is not None:
            tlvs[layout.TLV_ROLE] = encoding.encode_role(self.right, product)
        custom = option("--custom-tlv", "custom_tlvs")
        for tag in tlvs.keys() & options.custom_tlvs.keys():
            raise UsageError(f"{custom} {tag:#x} is taken by the image's trust list or role")
        # Release 0.1.0 left these two tags to the user, so they cannot be refused.
        self.warnings = tuple(
            f"{custom} {tag:#x} is where a device with a trust list looks for {what}, and was not "
            f"checked as one; use {flag} for that, or else another tag"
            for tag, what, flag in (
                (layout.TLV_TRUST, "a list", option("--trust")),
                (layout.TLV_ROLE, "a role", option("--role")),
            )
            if tag in options.custom_tlvs
        )
        #: The options with which imgtool builds the image.
        self.options = replace(options, custom_tlvs={**options.custom_tlvs, **tlvs})

    @property
    def newest(self) -> TrustList | None:
        return self.lists[-1] if self.lists else None

    def check_key(self, public: PublicKey) -> None:
        if self.newest and (fault := self.newest.refusal(public.hash, self.right)):
            key = self.newest.find(public.hash)
            others = key and any(key.may(f"image:{number}") for number in IMAGES)
            hint = f"; {option('--image-number')} says which image this is" if others else ""
            raise PolicyError(f"a device would refuse this image: {fault}{hint}")

    def check_leaf(self, public: PublicKey, leaf: int | None) -> None:
        if self.newest:
            rules.check_leaf(self.newest, public, self.right, leaf)

    def check_image(self, image: layout.Image) -> None:
        """Have the device's own code confirm the checks above, on the finished image."""
        if self.newest:
            oldest, name = self.lists[0], "the image"
            under = device.accept(oldest, self.right, layout.parse_signed(image.data), name).under
            if under.body != self.newest.body:
                raise VerificationError(f"a device does not follow the lists to {self.newest.name}")

    def _product(self, options: ImageOptions) -> str | None:
        product, newest = options.product, self.newest
        if product is None:
            if self.right == "bootloader" and newest is None:
                raise UsageError(f"a bootloader is for one product; give {option('--product')}")
            return newest.product if newest else None
        if fault := encoding.product_fault(product):
            raise UsageError(f"{option('--product')} {fault}")
        if newest and product != newest.product:
            raise UsageError(
                f"{option('--product')} is {product!r}, but {newest.name} is for {newest.product!r}"
            )
        return product

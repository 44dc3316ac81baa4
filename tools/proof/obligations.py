"""What must be shown, and for which builds of the verifier."""

from __future__ import annotations

from dataclasses import dataclass, replace

# The functions of contracts.h. An obligation uses the contracts of all but its own `bodies`.
CONTRACTS = (
    *("hbs_copy", "hbs_zero", "hbs_store_words"),
    *("hbs_sha256_blocks", "hbs_sha256_update", "hbs_sha256_truncate"),
    *("hbs_sha512_update", "hbs_sha512_final", "hbs_shake_update", "hbs_shake_final"),
    *("hbs_read", "hbs_hash_message", "hbs_lms_root", "hbs_xmss_chain", "hbs_xmss_parent"),
    *("compute_leaf", "hbs_check_signature"),
)
# Those that a build with trust lists adds.
TRUST_CONTRACTS = ("hbs_trust_follow", "hbs_trust_judge", "hbs_trust_image_verify")


@dataclass(frozen=True)
class Obligation:
    """Run prove_<name>() on each of `cases`, in the build that `macros` select.

    `hints` only tell Eva which states to keep apart. A wrong hint can cause a false alarm, but
    cannot hide a true one.
    """

    name: str
    cases: range
    bodies: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    macros: tuple[str, ...] = ()

    @property
    def contracts(self) -> list[str]:
        names = CONTRACTS + TRUST_CONTRACTS * ("HBS_TRUST" in self.macros)
        return [name for name in names if name not in self.bodies]

    def __str__(self) -> str:
        return " ".join([self.name, *self.macros])


def _paths(**limits: int) -> str:
    """Follow up to so many paths through each function, its loops included."""
    return "-eva-slevel-function=" + ",".join(f"{name}:{n}" for name, n in limits.items())


_EACH_SIZE = ("-eva-partition-value=piece_size", "-eva-interprocedural-splits")
_UNROLL = ("-eva-auto-loop-unroll=256",)
_DIGITS = (_paths(hbs_chain_count=20),)
_LMS_KEYS = (
    "-eva-split-return-function=hbs_lms_open:0",
    _paths(hbs_lms_check=10, hbs_lms_open=10, find_type=50),
)
_XMSS_KEYS = (_paths(hbs_xmss_set_of=100),)
_SCHEME = ("hbs_check_signature",)

PRIMITIVES = [
    Obligation("may_jump", range(2)),
    Obligation("bytes", range(257), CONTRACTS[:3], _UNROLL),
    Obligation("read", range(257), ("hbs_read",), _EACH_SIZE),
    Obligation("sha256_blocks", range(1, 5), ("hbs_sha256_blocks",), _UNROLL),
    Obligation(
        "sha256",
        range(64),
        ("hbs_sha256_update", "hbs_sha256_truncate"),
        (_paths(hbs_sha256_update=20),),
    ),
    Obligation(
        "sha512",
        range(257),
        ("hbs_sha512_update", "hbs_sha512_final"),
        ("-eva-auto-loop-unroll=16", _paths(hbs_sha512_final=200)),
    ),
    Obligation(
        "shake",
        range(2 * 257),
        ("hbs_shake_update", "hbs_shake_final"),
        (_paths(hbs_shake_final=100, squeeze=100),),
    ),
]


def _entries(suites: range, *macros: str) -> list[Obligation]:
    """`suites` are bit numbers of the suites in hbs/config.h."""
    messages = range(4 * suites.start, 4 * suites.stop)
    area = _paths(check_area=2000)
    return [
        Obligation("verify", range(2), (), (), macros),
        Obligation("image_check", range(1), (), (area,), macros),
        Obligation("image_verify", range(1), (), (*_EACH_SIZE, area), macros),
        Obligation("boot_check", range(2), (), (area,), macros),
        Obligation(
            "message",
            messages,
            ("hbs_hash_message",),
            (*_EACH_SIZE, "-eva-min-loop-unroll=2"),
            macros,
        ),
    ]


def _lms(suites: range, *macros: str) -> list[Obligation]:
    trees = range(4 * suites.start, 4 * suites.stop)
    return [
        Obligation("lms_tree", trees, ("hbs_lms_root",), _DIGITS, macros),
        Obligation("lms", suites, _SCHEME, _LMS_KEYS, macros),
    ]


def _xmss(suites: int, *macros: str) -> list[Obligation]:
    """For the first so many suites."""
    hashes = ("hbs_xmss_chain", "hbs_xmss_parent")
    leaf = (*_DIGITS, _paths(compute_leaf=1000))
    return [
        Obligation("xmss_hash", range(suites), hashes, (_paths(masked_hash=10),), macros),
        Obligation("xmss_leaf", range(suites), ("compute_leaf",), leaf, macros),
        Obligation("xmss", range(3 * suites), _SCHEME, _XMSS_KEYS, macros),
    ]


def _only(scheme: str, suite: str) -> tuple[str, str]:
    return "HBS_USER_CONFIG", f"HBS_{scheme}_SUITES=HBS_{suite}"


_EVERY_SCHEME = [
    *_entries(range(9)),
    *_lms(range(4)),
    Obligation("hss", range(4 * 8), _SCHEME, (*_LMS_KEYS, _paths(hbs_hss_check=100))),
    *_xmss(7),
    Obligation("xmssmt", range(56), _SCHEME, _XMSS_KEYS),
    Obligation(
        "slh_dsa",
        range(18),
        _SCHEME,
        (
            *_DIGITS,
            _paths(
                absorb_seed=40,
                digest_message=20,
                hbs_slh_dsa_set_of=20,
                wots_key=140,
                climb_in_one_block=60,
            ),
            "-eva-ilevel=70",
        ),
    ),
]
EVERY_SCHEME = [
    replace(each, hints=(*each.hints, _paths(hbs_sha512_init=10))) for each in _EVERY_SCHEME
]

# Bootloaders for one kind of key. Their buffers are shorter, and SHA-256 is called directly.
_LMS, _LMS_192 = _only("LMS", "SHA2_N32"), _only("LMS", "SHA2_N24")
_XMSS = _only("XMSS", "SHA2_N32")
LMS_ONLY = [*_entries(range(1), *_LMS), *_lms(range(1), *_LMS)]
LMS_192_ONLY = [*_entries(range(1, 2), *_LMS_192), *_lms(range(1, 2), *_LMS_192)]
XMSS_ONLY = [*_entries(range(1), *_XMSS), *_xmss(1, *_XMSS)]

# A bootloader with a trust list. Its schemes differ only in that they note the leaf.
_TRUST = (*_LMS, "HBS_XMSS_SUITES=HBS_SHA2_N32", "HBS_TRUST")
_KEYS = (
    "-eva-split-return-function=take_key:0",
    _paths(take_key=10, hbs_check_listed=400, hbs_object_to_signer=400, hbs_object_to_keys=800),
)
TRUST = [
    Obligation("store", range(2), (), (_paths(store_le32=5),), _TRUST),
    Obligation("follow", range(1), ("hbs_trust_follow",), _KEYS, _TRUST),
    Obligation("judge", range(2), ("hbs_trust_judge",), (*_KEYS, _paths(check_area=2000)), _TRUST),
    Obligation(
        "whole_image",
        range(1),
        ("hbs_trust_image_verify", "hbs_read"),
        _EACH_SIZE,
        (*_TRUST, "ANY_READER"),
    ),
    Obligation("settle", range(2), (), (), _TRUST),
    Obligation("stage", range(4), (), (_paths(store_le32=5),), _TRUST),
    Obligation("lms_tree", range(4), ("hbs_lms_root",), _DIGITS, _TRUST),
    Obligation("xmss", range(3), _SCHEME, _XMSS_KEYS, _TRUST),
]

ALL = [*PRIMITIVES, *EVERY_SCHEME, *LMS_ONLY, *LMS_192_ONLY, *XMSS_ONLY, *TRUST]

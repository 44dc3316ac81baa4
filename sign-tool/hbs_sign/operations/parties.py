"""Sorting out the keys and the ready-made signatures that `sign` is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..image.companions import Companions
from ..keys.anykey import HashBasedKey, by_kind, load_classical, load_several
from ..keys.classical import ClassicalKey
from ..signers.signer import Signer
from ..support.arguments import Passphrases, StrPath, asker_for, optional_path
from ..support.wording import option


@dataclass(frozen=True)
class Parties:
    hash_based: HashBasedKey | Signer | None
    #: The hash-based signature, if it was made elsewhere.
    signature: Path | None
    companions: Companions
    #: Every file that these were read from.
    files: list[Path | None]
    warnings: tuple[str, ...]


def sort_out(
    keys: Sequence[StrPath | Signer],
    signatures: Sequence[StrPath],
    signature_keys: Sequence[StrPath],
    encryption_key: StrPath | None,
    scheme: str | None,
    passphrase: Passphrases | None,
    exporting: bool,
) -> Parties:
    key_option = option("--key", "keys")
    fix_sig, pubkey = (
        option("--fix-sig", "signatures"),
        option("--fix-sig-pubkey", "signature_keys"),
    )
    signers = [key for key in keys if isinstance(key, Signer)]
    paths = [key for key in keys if not isinstance(key, Signer)]
    everyone = load_several([*paths, *signature_keys], scheme, passphrase)
    loaded, owners = everyone[: len(paths)], everyone[len(paths) :]
    hash_based, classical = by_kind([*owners, *loaded])
    if len({key.public.hash for key in hash_based}) + len(signers) > 1:
        raise UsageError(
            f"{key_option}: an image has one hash-based signature, so give one such key"
        )
    if by_kind(owners)[0] and not signatures and not exporting:
        raise UsageError(f"{pubkey} needs {fix_sig}")
    if len(signatures) == len(owners) + 1 and not by_kind(owners)[0]:
        owners += [key for key in hash_based if not key.private][:1]
    if signatures and len(signatures) != len(owners):
        raise UsageError(f"each {fix_sig} needs its public key in a {pubkey}")
    fixed = {type(key): Path(path) for key, path in zip(owners, signatures, strict=False)}
    if ClassicalKey in fixed and by_kind(loaded)[1]:
        raise UsageError(
            f"{fix_sig} stands in for a classical {key_option}, so give only one of them"
        )

    signing = classical[-1] if classical else None  # the last one, as in imgtool
    made, encrypt = fixed.get(ClassicalKey), optional_path(encryption_key)
    if not (hash_based or signers or made or by_kind(loaded)[1]):
        signing = None  # imgtool ignores a public key that comes without its signature
    companions = Companions(
        signing=signing,
        signature=signing.read_signature(made) if signing and made else None,
        encryption=load_companion(encrypt, passphrase, option("--encrypt", "encryption_key")),
    )
    files = [*(Path(key.path) for key in (*loaded, *owners)), *map(Path, signatures), encrypt]
    chosen = signers[0] if signers else hash_based[-1] if hash_based else None
    idle = dict.fromkeys(key.path for key in classical if not signing or key.path != signing.path)
    reason = "an image has one classical signature" if signing else "it comes with no signature"
    warnings = tuple(f"{path} is not used: {reason}" for path in idle)
    return Parties(chosen, fixed.get(HashBasedKey), companions, files, warnings)


def load_companion(
    path: Path | None, passphrase: Passphrases | None, purpose: str
) -> ClassicalKey | None:
    return None if path is None else load_classical(path, asker_for(path, passphrase), purpose)

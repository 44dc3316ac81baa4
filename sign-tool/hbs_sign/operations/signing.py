"""The operations that sign an image or a file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..errors import InputError, UsageError
from ..image.companions import Companions
from ..image.options import ImageOptions
from ..keys.anykey import HashBasedKey, load_hash_based
from ..keys.detached import frame_of
from ..keys.request import SignRequest
from ..keys.result import SignResult
from ..schemes import Progress, Tuning
from ..signers.command import CommandSigner
from ..signers.external import ExternalSigner, LoggedSigner
from ..signers.fixed import FixedSigner
from ..signers.key_file import KeyUse, signer_of
from ..signers.signer import Signer
from ..support.arguments import Passphrases, StrPath, asker_for, optional_path
from ..support.files import write_atomically
from ..support.message import message_in
from ..support.outputs import check_output, key_paths
from ..support.trust_label import LABEL, is_list_message
from ..support.wording import command, option
from .image_job import ImageJob, ImageReport
from .parties import Parties, load_companion, sort_out

DEFAULT_TUNING = Tuning(bits=24)


def sign(
    keys: Sequence[StrPath | Signer],
    firmware: StrPath,
    output: StrPath,
    options: ImageOptions,
    *,
    encryption_key: StrPath | None = None,
    signatures: Sequence[StrPath] = (),
    signature_keys: Sequence[StrPath] = (),
    signer_command: str | None = None,
    signer_cache: StrPath | None = None,
    vector_to_sign: Literal["digest", "payload"] | None = None,
    sig_out: StrPath | None = None,
    scheme: str | None = None,
    tuning: Tuning | None = None,
    passphrase: Passphrases | None = None,
    release: bool = False,
    state: StrPath | None = None,
    progress: Progress | None = None,
    protect: Sequence[StrPath] = (),
    dry_run: bool = False,
) -> ImageReport:
    """All that the command `sign` does, with a hash-based key, a classical one, both or none."""
    if vector_to_sign not in (None, "digest", "payload"):
        raise UsageError(f"{option('--vector-to-sign')} cannot be {vector_to_sign!r}")
    parties = sort_out(
        keys, signatures, signature_keys, encryption_key, scheme, passphrase, bool(vector_to_sign)
    )
    job = ImageJob(
        Path(firmware), options, parties.companions, [*parties.files, *map(Path, protect)]
    )
    output, sig_out, key = Path(output), optional_path(sig_out), parties.hash_based
    tuned = tuning is not None and tuning.enabled
    use = KeyUse(tuning or DEFAULT_TUNING, passphrase, release, state, progress)
    if key is None:
        for name, is_given in (
            (_tuning_option(tuning), tuned),
            (option("--max-size"), options.max_size is not None),
            (option("--signer-command"), signer_command),
            (option("--dry-run"), dry_run),
        ):
            if is_given:
                raise UsageError(f"{name} needs a hash-based key")
        report = job.sign_classically(output, sig_out, vector_to_sign)
    elif vector_to_sign:
        if sig_out or dry_run:
            idle = option("--sig-out") if sig_out else option("--dry-run")
            raise UsageError(
                f"{idle} cannot be used with {option('--vector-to-sign')}, which signs nothing"
            )
        report = job.export(key.public, use.tuning.enabled, vector_to_sign, output)
    elif dry_run:
        signer = _choose_signer(key, parties, signer_command, optional_path(signer_cache), use)
        report = job.rehearse(signer, output, sig_out)
    else:
        signer = _choose_signer(key, parties, signer_command, optional_path(signer_cache), use)
        result = job.sign(signer, output, sig_out)
        report = ImageReport(
            output=output,
            key_hash=result.key_hash,
            digest=result.digest,
            result=result,
            warnings=_untunable(signer, tuning) + result.warnings,
        )
    return replace(report, warnings=parties.warnings + report.warnings)


def sign_image(
    key: StrPath | Signer,
    firmware: StrPath,
    output: StrPath,
    options: ImageOptions,
    *,
    tuning: Tuning = DEFAULT_TUNING,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: Passphrases | None = None,
    release: bool = False,
    state: StrPath | None = None,
    progress: Progress | None = None,
) -> SignResult:
    """Write a signed image. A digest that was signed before costs no further leaf."""
    signer = _as_signer(key, KeyUse(tuning, passphrase, release, state, progress))
    job = _job(key, firmware, options, classical_key, encryption_key, passphrase)
    return job.sign(signer, Path(output))


def image_digest(
    key: StrPath,
    firmware: StrPath,
    options: ImageOptions,
    *,
    scheme: str | None = None,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: Passphrases | None = None,
) -> bytes:
    """The 32 bytes to sign elsewhere. Needs only the public key."""
    job = _job(key, firmware, options, classical_key, encryption_key, passphrase)
    return job.unsigned(_load(key, scheme, passphrase).public, tuned=True).digest


def attach_signature(
    key: StrPath,
    firmware: StrPath,
    signature: StrPath,
    output: StrPath,
    options: ImageOptions,
    *,
    scheme: str | None = None,
    classical_key: StrPath | None = None,
    encryption_key: StrPath | None = None,
    passphrase: Passphrases | None = None,
) -> SignResult:
    """Write an image with a signature made over image_digest(). Needs only the public key."""
    job = _job(key, firmware, options, classical_key, encryption_key, passphrase)
    signer = FixedSigner(_load(key, scheme, passphrase).public, Path(signature))
    return job.sign(signer, Path(output))


def sign_file(
    key: StrPath | Signer,
    file: StrPath,
    signature: StrPath,
    *,
    framing: str | None = None,
    tuning: Tuning | None = None,
    passphrase: Passphrases | None = None,
    release: bool = False,
    state: StrPath | None = None,
    progress: Progress | None = None,
    protect: Sequence[StrPath] = (),
) -> SignResult:
    """Write a detached signature of any file: the raw signature, then the counter if tuned."""
    signer = _as_signer(key, KeyUse(tuning or Tuning(), passphrase, release, state, progress))
    frame = frame_of(type(signer.public.type), framing)
    output, used = Path(signature), [*key_paths(_path_of(key)), Path(file), *map(Path, protect)]
    with message_in(Path(file)) as message:
        with message.open() as stream:
            if is_list_message(stream.read(len(LABEL))):
                signing = command("trust sign", "sign_trust_list")
                raise InputError(f"{file} starts as a trust list does; only {signing} signs those")
        check_output(output, [*used, *signer.files()])
        result = signer.serve(SignRequest(message))
    write_atomically(output, frame + result.detached)
    result = replace(result, warnings=_untunable(signer, tuning) + result.warnings)
    if framing and result.counter:
        caution = "another verifier needs the last 8 bytes, the counter, moved to the message's end"
        return replace(result, warnings=(*result.warnings, caution))
    return result


def open_signer(
    key: StrPath | Signer,
    *,
    signer_command: str | None = None,
    signer_cache: StrPath | None = None,
    scheme: str | None = None,
    tuning: Tuning | None = None,
    passphrase: Passphrases | None = None,
    release: bool = False,
    state: StrPath | None = None,
    progress: Progress | None = None,
) -> Signer:
    """The Signer of a private key, or of a public key and the command that signs for it.

    A Signer of your own comes back with an external signer's log and policy.
    """
    use = KeyUse(tuning or Tuning(), passphrase, release, state, progress)
    if isinstance(key, Signer):
        return LoggedSigner(key, use)
    return _signer(_load(key, scheme, passphrase), signer_command, optional_path(signer_cache), use)


def _choose_signer(
    key: HashBasedKey | Signer,
    parties: Parties,
    command: str | None,
    cache: Path | None,
    use: KeyUse,
) -> Signer:
    if command is not None and (parties.signature or isinstance(key, Signer)):
        other = option("--fix-sig", "signatures") if parties.signature else "a Signer"
        raise UsageError(f"give only one of {other} and {option('--signer-command')}")
    if isinstance(key, Signer):
        return key
    if parties.signature and not cache:
        return FixedSigner(key.public, parties.signature)
    return _signer(key, command, cache, use)


def _signer(key: HashBasedKey, command: str | None, cache: Path | None, use: KeyUse) -> Signer:
    if command is not None:
        return CommandSigner(key, command, cache, use)
    if cache:
        raise UsageError(f"{option('--signer-cache')} needs {option('--signer-command')}")
    return signer_of(key, use)


def _untunable(signer: Signer, tuning: Tuning | None) -> tuple[str, ...]:
    idle = tuning and tuning.enabled and isinstance(signer, ExternalSigner) and not signer.tuned
    return ("an external signer's signature cannot be tuned",) if idle else ()


def _as_signer(key: StrPath | Signer, use: KeyUse) -> Signer:
    return key if isinstance(key, Signer) else signer_of(_load(key, None, use.passphrase), use)


def _load(key: StrPath, scheme: str | None, passphrase: Passphrases | None) -> HashBasedKey:
    return load_hash_based(key, scheme, asker_for(key, passphrase))


def _path_of(key: StrPath | Signer) -> Path | None:
    return None if isinstance(key, Signer) else Path(key)


def _tuning_option(tuning: Tuning | None) -> str:
    if tuning and tuning.seconds:
        return option("--tune-time", "tuning")
    if tuning and tuning.target_steps:
        return option("--tune-steps", "tuning")
    if tuning and tuning.device != "cpu":
        return option("--tune-device", "tuning")
    return option("--tune", "tuning")


def _job(
    key: StrPath | Signer,
    firmware: StrPath,
    options: ImageOptions,
    classical_key: StrPath | None,
    encryption_key: StrPath | None,
    passphrase: Passphrases | None,
) -> ImageJob:
    signing, encryption = optional_path(classical_key), optional_path(encryption_key)
    companions = Companions(
        signing=load_companion(signing, passphrase, "`classical_key`"),
        encryption=load_companion(encryption, passphrase, "`encryption_key`"),
    )
    return ImageJob(Path(firmware), options, companions, [_path_of(key), signing, encryption])

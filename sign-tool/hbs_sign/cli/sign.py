"""The `sign` command: sorting out the keys, and choosing who signs."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from imgtool import main as imgtool

from ..errors import UsageError
from ..image.classical import Companions, read_signature
from ..keys.anykey import (
    ClassicalKey,
    HashBasedKey,
    Passphrase,
    by_kind,
    load_classical,
    load_key,
    require_private,
)
from ..operations.image_job import DEFAULT_TUNING, Job
from ..schemes import Progress, PublicKey
from ..signers.sources import CommandSigner, FixedSigner, SignatureSource
from ..support.files import write_atomically
from ..support.outputs import check_output, key_paths
from . import common, sign_options, signing, stock
from .sign_classical import sign_classical

_IMAGE = "-v 1.2.0 -H 0x200 -S 0x60000 --align 8"


@stock.options_of(imgtool.sign, sign_options.HELPS)
@click.command(
    epilog=common.examples(
        f"sign -k product.key {_IMAGE} zephyr.bin signed.bin",
        f"sign -k product.key -k ecdsa.pem --tune-time 60 {_IMAGE} zephyr.hex signed.hex",
        f"sign -k product.pub.pem --vector-to-sign digest {_IMAGE} zephyr.bin app.digest",
        f"sign -k product.pub.pem --fix-sig app.sig {_IMAGE} zephyr.bin signed.bin",
    )
)
@click.option(
    "-k",
    "--key",
    "keys",
    type=common.FILE,
    multiple=True,
    help="The key. For a hybrid image give it twice: a hash-based key and a classical one.",
)
@signing.key_signer_options(default_bits=DEFAULT_TUNING.bits)
@click.option(
    "--max-size",
    type=imgtool.BasedIntParamType(),
    help="The largest signed image, where a swap leaves less room than the slot less its trailer.",
)
@click.option(
    "--no-vector-check",
    is_flag=True,
    help="Sign Cortex-M firmware even if its vector table does not follow the header.",
)
@click.option("--no-size-check", is_flag=True, help="Take a --slot-size of 0 to mean no limit.")
@click.option(
    "--fix-sig",
    type=common.FILE,
    multiple=True,
    help="Attach a signature made elsewhere. Twice for the two of a hybrid image.",
)
@click.option(
    "--fix-sig-pubkey",
    type=common.FILE,
    multiple=True,
    help="The public key of each --fix-sig, in order. A hash-based one may be given as --key.",
)
@click.option(
    "--signer-command",
    metavar="COMMAND",
    help="Have this command sign for a hash-based public key. It reads the 32-byte digest on "
    "standard input and prints the signature.",
)
@click.option(
    "--signer-cache",
    type=common.FILE,
    help="Keep the command's signatures in this folder, so that one digest costs one leaf.",
)
@common.scheme_option
@click.argument("infile", type=common.FILE)
@click.argument("outfile", type=common.FILE)
def sign(infile: Path, outfile: Path, **given: Any) -> None:
    """Make a signed image from firmware.

    A file whose name ends in .hex is Intel HEX; any other is binary. Every check comes before a
    leaf is spent, and a digest that was signed before costs none, unless more tuning is asked for.
    """
    parties = _Parties.load(given)
    if parties.hash_based is None:
        common.refuse_options(("tune", "tune_time", "tune_steps", "max_size", "signer_command"))
        sign_classical(infile, outfile, parties.companions, parties.files, given)
        return
    job = Job(infile, sign_options.image_options(given), parties.companions, parties.files)
    if given["vector_to_sign"]:
        _export(job, parties.hash_based.public, outfile, given)
        return
    sig_out = Path(given["sig_out"]) if given["sig_out"] else None
    with common.progress_bar() as progress:
        signer = _signer(parties.hash_based, parties.signature, given, progress)
        result = job.sign(signer, outfile, sig_out)
    signing.report(result, outfile, given["as_json"])


@dataclass
class _Parties:
    """The keys and the ready-made signatures that the options name."""

    hash_based: HashBasedKey | None
    signature: Path | None  # the hash-based one
    companions: Companions
    files: list[Path | None]

    @classmethod
    def load(cls, given: dict[str, Any]) -> _Parties:
        def passphrase(path: Path) -> Passphrase:
            return common.passphrase_source(given["passphrase_file"], path, piped=True)

        keys, owners = (
            [load_key(path, given["scheme"], passphrase(path)) for path in given[option]]
            for option in ("keys", "fix_sig_pubkey")
        )
        hash_based, classical = by_kind([*owners, *keys])
        if len({key.public.hash for key in hash_based}) > 1:
            raise UsageError("--key: an image has one hash-based signature, so give one such key")
        signatures = given["fix_sig"]
        if by_kind(owners)[0] and not signatures and not given["vector_to_sign"]:
            raise UsageError("--fix-sig-pubkey needs --fix-sig")
        if len(signatures) == len(owners) + 1 and not by_kind(owners)[0]:
            owners += [key for key in hash_based if not key.private][:1]
        if signatures and len(signatures) != len(owners):
            raise UsageError("each --fix-sig needs its public key in a --fix-sig-pubkey")
        fixed = {type(key): path for key, path in zip(owners, signatures, strict=False)}
        if ClassicalKey in fixed and by_kind(keys)[1]:
            raise UsageError("--fix-sig stands in for a classical --key, so give only one of them")

        encrypt = Path(given["encrypt"]) if given["encrypt"] else None
        made = fixed.get(ClassicalKey)
        companions = Companions(
            signing=classical[-1] if classical else None,  # the last one, as in imgtool
            signature=read_signature(made, classical[-1]) if made else None,
            encryption=load_classical(encrypt, passphrase(encrypt), "--encrypt")
            if encrypt
            else None,
        )
        files = [key.path for key in (*keys, *owners)]
        return cls(
            hash_based[-1] if hash_based else None,
            fixed.get(HashBasedKey),
            companions,
            [*files, *signatures, encrypt, given["passphrase_file"]],
        )


def _signer(
    key: HashBasedKey, signature: Path | None, given: dict[str, Any], progress: Progress | None
) -> SignatureSource:
    command = given["signer_command"]
    if signature and command is not None:
        raise UsageError("give only one of --fix-sig and --signer-command")
    if given["signer_cache"] and command is None:
        raise UsageError("--signer-cache needs --signer-command")
    if signature:
        return FixedSigner(key.public, signature)
    if command is not None:
        if key.private:
            raise UsageError(f"--signer-command takes a public key, but {key.path} is private")
        if given["tune"] or given["tune_time"] or given["tune_steps"]:
            common.warn("an external signer's signature cannot be tuned")
        return CommandSigner(key.public, command, given["signer_cache"])
    require_private(key)
    return signing.key_signer(key, given, DEFAULT_TUNING, progress)


def _export(job: Job, public: PublicKey, outfile: Path, given: dict[str, Any]) -> None:
    kind = given["vector_to_sign"]
    if given["sig_out"]:
        raise UsageError("--sig-out cannot be used with --vector-to-sign, which signs nothing")
    tuned = signing.tuning_of(given, DEFAULT_TUNING).enabled
    vector = job.vector(public, tuned, payload=kind == "payload")
    check_output(outfile, [*key_paths(*job.protected), job.source])
    write_atomically(outfile, vector)
    if kind == "payload":
        common.warn("a hash-based key signs the SHA-256 of this payload, not the payload itself")
    digest = hashlib.sha256(vector).digest() if kind == "payload" else vector
    if given["as_json"]:
        common.print_json({"output": outfile, "key_hash": public.hash, "digest": digest})
    else:
        click.echo(f"Digest to sign: {digest.hex()}", err=common.is_standard_output(outfile))

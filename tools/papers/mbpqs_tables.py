"""The signature sizes of the MBPQS thesis (Tables 5.3 to 5.7), and its cost beside HSS channels."""

from __future__ import annotations

from statistics import fmean

from hbs_sign.schemes import parse_type
from hbs_sign.schemes.hashes import Hash
from hbs_sign.schemes.winternitz import Winternitz
from tools.bench.measuring import table
from tools.papers.mbpqs import Parameters, Signer, Verifier
from tools.papers.wots import PRF, Robust

ROOT_HEIGHT = 14
HASHES = {32: Hash("sha256", 32), 64: Hash("sha512", 64)}
XMSS = ("xmss-sha2-20-256", *(f"xmssmt-sha2-{shape}-256" for shape in ("20-2", "40-2", "40-4")))
CHANNELS = ("hss-sha256-h15-w4+h10-w4", "hss-sha256-h15-w8+h10-w4")
MESSAGES = 99  # whole chain trees, for both heights


def sizes(n: int, bits: int) -> tuple[int, int, int]:
    """Of verified root, message and growth signatures.

    The root tree has two leaves, so the rest of a path of height 14 is added to the first.
    """
    parameters = Parameters(Robust(HASHES[n], Winternitz(n, bits), bytes(n)), 1, 2)
    signer = Signer(parameters, bytes(n), bytes(n))
    verifier = Verifier(parameters, signer.root)
    channel, message, growth = signer.add_channel(), signer.sign(0, b""), signer.grow(0)
    verifier.add_channel(*channel)
    verifier.verify(b"", message)
    verifier.grow(*growth)
    return len(channel[1]) + (ROOT_HEIGHT - 1) * n, len(message), len(growth[1])


class BlockCounter:
    """SHA-256, counting the blocks of a verifier that stores the PRF's first one, as ours does."""

    def __init__(self) -> None:
        self.blocks = 0

    def __call__(self, data: bytes) -> bytes:
        self.blocks += HASHES[32].blocks(len(data)) - data.startswith(PRF.to_bytes(32, "big"))
        return HASHES[32](data)


def mean_cost(chain_keys: int) -> tuple[float, float]:
    """The bytes and verifier's blocks for each message of an open channel, growth included."""
    ots, counter = Winternitz(32, 4), BlockCounter()
    signer = Signer(
        Parameters(Robust(HASHES[32], ots, bytes(32)), 1, chain_keys), bytes(32), bytes(32)
    )
    verifier = Verifier(Parameters(Robust(counter, ots, bytes(32)), 1, chain_keys), signer.root)
    verifier.add_channel(*signer.add_channel())
    counter.blocks, sent = 0, []
    for number in range(MESSAGES):
        message = number.to_bytes(32, "big")
        signature = signer.sign(0, message)
        verifier.verify(message, signature)
        sent.append(len(signature))
        if not signer.channels[0].messages_left:
            root, growth = signer.grow(0)
            verifier.grow(root, growth)
            sent[-1] += len(growth)
    return fmean(sent), counter.blocks / MESSAGES


def main() -> None:
    rows = [[n, 2**bits, *sizes(n, bits)] for n in HASHES for bits in (2, 4, 8)]
    table("Table 5.6: bytes of a signature", ["n", "w", "Root", "Message", "Growth"], rows)
    costs = {f"MBPQS, h = {keys}": mean_cost(keys) for keys in (10, 100)}
    for key_type in map(parse_type, XMSS + CHANNELS):
        blocks = sum(key_type.verification_blocks(key_type.ots.mean_steps).values())
        costs[key_type.name] = key_type.signature_size, blocks
    table(
        "Table 5.7, with HSS channels: the mean cost of a message",
        ["Scheme", "Bytes", "SHA-256 blocks to verify"],
        ([name, round(size), round(blocks)] for name, (size, blocks) in costs.items()),
    )


if __name__ == "__main__":
    main()

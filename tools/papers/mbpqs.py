"""MBPQS, as in chapter 4 of its thesis. The state lives in memory, so it protects nothing.

An XMSS tree signs the root of each channel. A channel is a series of chain trees, which have one
leaf on each level. The right-hand leaves sign messages from the top down, and the last leaf signs
the next chain tree. The verifier remembers one node of each channel, so it must see every message.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass, field

from tools.papers.wots import PRF, Robust

# What precedes the hashes in each kind of signature (Tables 5.3 to 5.5).
_ROOT = struct.Struct(">I")  # channel
_MESSAGE = struct.Struct(">4I")  # channel, level, key in the chain tree, message in the channel
_GROWTH = struct.Struct(">3I")  # channel, level, key in the chain tree


class Refused(Exception):
    """A signature is not the valid next one, or no key is left for it."""


@dataclass(frozen=True)
class Parameters:
    hashes: Robust
    #: H: there are 2**root_height channels.
    root_height: int
    #: h and g: the keys in a channel's first chain tree, and how many more each next one has.
    chain_keys: int
    growth: int = 0


@dataclass
class Channel:
    """Where a channel stands. The signer and the verifier count in step."""

    parameters: Parameters
    index: int
    level: int = 1
    key: int = 0
    messages: int = 0
    #: The signer's: the left-hand nodes of the chain tree, bottom first. The last is its root.
    spine: list[bytes] = field(default_factory=list)
    #: The verifier's: the node that the next signature must lead to.
    anchor: bytes = b""

    @property
    def hashes(self) -> Robust:
        return self.parameters.hashes.at(self.level, self.index)

    @property
    def messages_left(self) -> int:
        """In this chain tree. One less is the height of the next message's leaf."""
        keys = self.parameters.chain_keys + (self.level - 1) * self.parameters.growth
        return keys - 1 - self.key

    @property
    def message_header(self) -> bytes:
        return _MESSAGE.pack(self.index, self.level, self.key, self.messages)

    @property
    def growth_header(self) -> bytes:
        return _GROWTH.pack(self.index, self.level, self.key)

    @property
    def message_index(self) -> int:
        return self.index << 32 | self.messages

    def count_message(self) -> None:
        self.key, self.messages = self.key + 1, self.messages + 1

    def count_growth(self) -> None:
        self.level, self.key = self.level + 1, 0


class Signer:
    def __init__(self, parameters: Parameters, secret: bytes, randomizer_key: bytes) -> None:
        self._parameters, self._secret, self._randomizer_key = parameters, secret, randomizer_key
        self.channels: list[Channel] = []
        top = parameters.hashes
        self._levels = [[top.leaf(secret, leaf) for leaf in range(2**parameters.root_height)]]
        for height in range(parameters.root_height):
            pairs = zip(self._levels[-1][::2], self._levels[-1][1::2], strict=True)
            self._levels.append([top.parent(height, at, *pair) for at, pair in enumerate(pairs)])
        self.root = self._levels[-1][0]

    def add_channel(self) -> tuple[bytes, bytes]:
        """The root of the new channel, and the root signature on it."""
        index = len(self.channels)
        if index == len(self._levels[0]):
            raise Refused("the root tree is exhausted")
        self.channels.append(Channel(self._parameters, index))
        root = self._plant(self.channels[index])
        path = [level[index >> height ^ 1] for height, level in enumerate(self._levels[:-1])]
        one_time = self._parameters.hashes.sign(self._secret, index, root)
        return root, _ROOT.pack(index) + one_time + b"".join(path)

    def sign(self, index: int, message: bytes) -> bytes:
        channel = self.channels[index]
        if not channel.messages_left:
            raise Refused("the channel must grow first")
        hashes, number = channel.hashes, channel.message_index
        randomizer = hashes.keyed(PRF, self._randomizer_key, number.to_bytes(32, "big"))
        digest = hashes.digest(randomizer, self.root, number, message)
        one_time = hashes.sign(self._secret, channel.key, digest)
        sibling = channel.spine[channel.messages_left - 1]
        signature = channel.message_header + randomizer + one_time + sibling
        channel.count_message()
        return signature

    def grow(self, index: int) -> tuple[bytes, bytes]:
        """The root of the channel's next chain tree, and the growth signature on it."""
        channel = self.channels[index]
        if channel.messages_left:
            raise Refused("the chain tree still has keys for messages")
        header, hashes, key = channel.growth_header, channel.hashes, channel.key
        channel.count_growth()
        root = self._plant(channel)
        return root, header + hashes.sign(self._secret, key, root)

    def _plant(self, channel: Channel) -> bytes:
        """Compute the chain tree, from its last key at the bottom to its first at the top."""
        hashes = channel.hashes
        bottom, *leaves = (
            hashes.leaf(self._secret, key) for key in range(channel.messages_left, -1, -1)
        )
        channel.spine = [bottom]
        for height, leaf in enumerate(leaves):
            channel.spine.append(hashes.parent(height, 0, channel.spine[-1], leaf))
        return channel.spine[-1]


class Verifier:
    """A refused signature changes nothing."""

    def __init__(self, parameters: Parameters, root: bytes) -> None:
        self._parameters, self._root = parameters, root
        self._channels: dict[int, Channel] = {}
        self._n, self._ots_size = parameters.hashes.ots.n, parameters.hashes.ots.signature_size

    def add_channel(self, root: bytes, signature: bytes) -> None:
        hashes, height = self._parameters.hashes, self._parameters.root_height
        header, one_time, path = _cut(signature, _ROOT.size, self._ots_size, height * self._n)
        (index,) = _ROOT.unpack(header)
        _require(index not in self._channels, "the channel is already open")
        leaf = hashes.recover(index, _cut(root, self._n)[0], one_time)
        _require(hashes.climb(index, leaf, hashes.split(path)) == self._root, "forged channel")
        self._channels[index] = Channel(self._parameters, index, anchor=root)

    def verify(self, message: bytes, signature: bytes) -> None:
        sizes = _MESSAGE.size, self._n, self._ots_size, self._n
        header, randomizer, one_time, sibling = _cut(signature, *sizes)
        channel = self._channel(header)
        _require(channel.messages_left > 0 and header == channel.message_header, "out of order")
        hashes = channel.hashes
        digest = hashes.digest(randomizer, self._root, channel.message_index, message)
        leaf = hashes.recover(channel.key, digest, one_time)
        parent = hashes.parent(channel.messages_left - 1, 0, sibling, leaf)
        _require(parent == channel.anchor, "forged message")
        channel.anchor = sibling
        channel.count_message()

    def grow(self, root: bytes, signature: bytes) -> None:
        header, one_time = _cut(signature, _GROWTH.size, self._ots_size)
        channel = self._channel(header)
        _require(channel.messages_left == 0 and header == channel.growth_header, "out of order")
        leaf = channel.hashes.recover(channel.key, _cut(root, self._n)[0], one_time)
        _require(leaf == channel.anchor, "forged growth")
        channel.anchor = root
        channel.count_growth()

    def _channel(self, header: bytes) -> Channel:
        (index,) = _ROOT.unpack_from(header)
        _require(index in self._channels, "unknown channel")
        return self._channels[index]


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Refused(complaint)


def _cut(data: bytes, *sizes: int) -> tuple[bytes, ...]:
    _require(len(data) == sum(sizes), "wrong size")
    return struct.unpack("".join(f"{size}s" for size in sizes), data)

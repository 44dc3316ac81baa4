"""The signer's C kernels. Only hbs_sign.schemes.native calls them."""

# The kernel's place in names(), enum hbs_hash_function, n.
_Hash = tuple[int, int, int]
# The fields of struct hbs_tree, in order.
_Tree = tuple[int, _Hash, int, int, bytes, bytes, int, int, int, int]

def names() -> list[str]:
    """The kernels that this CPU can run, as hbs_find_kernels() lists them."""

def constants(hash: _Hash, /) -> bytes:
    """The function's round constants, as they lie in memory."""

def leaves(tree: _Tree, first: int, count: int, /) -> bytes: ...
def parents(tree: _Tree, height: int, first: int, children: bytes, /) -> bytes: ...
def sign(tree: _Tree, leaf: int, digits: bytes, /) -> bytes: ...
def absorb(hash: _Hash, midstate: bytes | None, data: bytes, /) -> bytes:
    """The midstate after `data`; None starts a message."""

def find(hash: _Hash, midstate: bytes, bits: int, least_sum: int, first: int, count: int, /) -> int:
    """The offset of the first counter whose digits reach `least_sum`, or else `count`."""

"""A bootloader from before trust lists still boots an image that carries some."""

import pytest

from tests.support.firmware import IMAGE
from tests.support.tool import ok
from tests.support.trust import keygen, signed_list


@pytest.mark.parametrize("role", [(), ("--image-number", "0", "--product", "sensor")])
def test_the_released_verifier_accepts_an_image_with_a_chain(released, role):
    keygen("owner", "product")
    keys = {"owner": "trust", "product": ("images", [17])}
    chain = ("--trust", signed_list(2, keys), "--trust", signed_list(3, keys))
    ok("sign", "-k", "product.key", "--tune", 4, *IMAGE, *chain, *role, "a.bin", "a.out")
    assert len(ok("trust", "show", "--json", "a.out").json["lists"]) == 2
    assert released.do("verify", "-k", "product.pem", "a.out")["valid"] is True
    # It also still reads the log of a key that has signed lists.
    assert released.do("audit", "-k", "owner.key")["findings"] == []

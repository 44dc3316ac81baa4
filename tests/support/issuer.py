"""An OpenID Connect issuer on loopback, and any other HTTPS server of fixed answers.

Tokens are put together here, byte by byte, and owe nothing to the library that checks them.
"""

import base64
import contextlib
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from tools.rigs.certificates import LOOPBACK

DISCOVERY = "/.well-known/openid-configuration"
AUDIENCE = "signing-server"


class Site(ThreadingHTTPServer):
    """Answers each path in `pages` with its JSON, and keeps the paths that were `asked` for."""

    def __init__(self, authority):
        super().__init__((LOOPBACK, 0), _Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(authority.server())
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://{LOOPBACK}:{self.server_port}"
        self.pages, self.asked = {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        body = json.dumps(self.server.pages.get(path)).encode()
        with contextlib.suppress(OSError):
            self.send_response(200 if path in self.server.pages else 404)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Issuer(Site):
    def __init__(self, authority):
        super().__init__(authority)
        self.keys = {"rsa": rsa.generate_private_key(65537, 2048), "ec": new_key()}
        self.pages[DISCOVERY] = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.publish()

    def publish(self):
        self.pages["/keys"] = {"keys": [jwk(key, name) for name, key in self.keys.items()]}

    def token(self, kid="rsa", *, key=None, header=(), sign=None, **changes):
        """A job's token for acme/sensor's main branch. A claim that is None is left out."""
        key = key or self.keys[kid]
        claims = {
            "iss": self.url,
            "aud": AUDIENCE,
            "sub": "repo:acme/sensor",
            "exp": int(time.time()) + 3600,
            "repository": "acme/sensor",
            "ref": "refs/heads/main",
        }
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        algorithm = "RS256" if isinstance(key, rsa.RSAPrivateKey) else "ES256"
        parts = ({"alg": algorithm, "kid": kid, **dict(header)}, claims)
        signed = ".".join(_text(json.dumps(part).encode()) for part in parts)
        signature = sign(signed.encode()) if sign else _signature(key, signed.encode())
        return f"{signed}.{_text(signature)}"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def jwk(key, name):
    numbers = key.public_key().public_numbers()
    if isinstance(key, rsa.RSAPrivateKey):
        return {"kty": "RSA", "kid": name, "n": _number(numbers.n, 256), "e": _number(numbers.e, 3)}
    point = {"x": _number(numbers.x, 32), "y": _number(numbers.y, 32)}
    return {"kty": "EC", "crv": "P-256", "kid": name, "use": "sig", **point}


def _signature(key, data):
    if isinstance(key, rsa.RSAPrivateKey):
        return key.sign(data, padding.PKCS1v15(), hashes.SHA256())
    numbers = decode_dss_signature(key.sign(data, ec.ECDSA(hashes.SHA256())))
    return b"".join(number.to_bytes(32, "big") for number in numbers)


def _number(value, size):
    return _text(value.to_bytes(size, "big"))


def _text(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

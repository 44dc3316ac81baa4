"""A team's folder, with its certificate authority, its keys and its signing servers."""

import contextlib
import os
import signal
import ssl
from pathlib import Path

import httpx

from hbs_sign.ledger import signing
from hbs_sign.schemes import PrivateKey
from tests.support.firmware import IMAGE, firmware
from tests.support.tool import ok
from tools.rigs.certificates import LOOPBACK, Authority
from tools.rigs.signing_server import SigningServer, client_settings

SMALL = "lms-sha256-h5-w4"


class Team:
    def __init__(self, folder, patch, stack):
        self.folder, self.patch, self.stack = folder, patch, stack
        self.authority = Authority(folder)
        self.home = folder / "home"
        patch.chdir(folder)
        patch.setenv("XDG_STATE_HOME", str(self.home))
        patch.setattr("hbs_sign.keys.remote.RETRY_SECONDS", ())
        self.be("ci")
        self._images = 0

    def keygen(self, name, *options, key_type=SMALL):
        ok("keygen", "-t", key_type, "-k", f"{name}.key", *options)
        ok("getpub", "-k", f"{name}.key", "-e", "pem", "-o", f"{name}.pem")

    def server(self, tables, name="server", own_witness=False):
        home = None if own_witness else self.home
        return SigningServer(self.folder, name, self.authority, tables, home)

    def serve(self, tables, name="server", own_witness=False, prepare=None):
        server = self.server(tables, name, own_witness).start(prepare)
        self.stack.callback(server.kill)
        return server

    def be(self, name=None, token=None):
        """From now on, sign-tool has this certificate, this token, both or neither."""
        for variable, value in client_settings(self.authority, name or "nobody").items():
            self.patch.setenv(variable, value)
        self.patch.setenv("HBS_TOKEN", token or "")
        if not name:
            self.patch.setenv("HBS_CLIENT_CERT", "")

    def signing(self, key, *options, fresh=True):
        """The arguments that sign a new firmware, or the last one again, into out.bin."""
        self._images += fresh
        Path("app.bin").write_bytes(firmware(seed=self._images))
        return ["sign", "-k", key, "--tune", 0, *IMAGE, *options, "app.bin", "out.bin"]

    def tls(self, name="ci"):
        context = ssl.create_default_context(cafile=self.authority.file)
        if name:
            context.load_cert_chain(name if isinstance(name, Path) else self.authority.client(name))
        return context

    def http(self, server, method, path, name="ci", **arguments):
        """One request that sign-tool's client has no part in."""
        assert LOOPBACK in server.url
        with httpx.Client(verify=self.tls(name), timeout=120, trust_env=False) as client:
            return client.request(method, server.url + path, **arguments)


@contextlib.contextmanager
def new_team(folder, patch):
    with contextlib.ExitStack() as stack:
        yield Team(folder, patch, stack)


def _die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def die_once_reserved():
    PrivateKey.sign = _die


def die_once_logged():
    signing._Steps._result = _die


def forget_keys_at_once():
    from hbs_sign.server import issuers

    issuers.REFETCH_SECONDS, issuers.KEY_SECONDS = 0, 2

"""A server refuses to start with a configuration that does not mean what it seems to."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tool import PROCESS, fails, ok
from tools.rigs.certificates import LOOPBACK

KEY = "[keys.product]\nkey = 'product.key'\n"
RULE = "[oidc.ci]\nissuer = 'https://issuer.invalid'\naudience = 'us'\n"


@pytest.fixture(scope="module")
def team(shared_team):
    shared_team.keygen("product")
    return shared_team


@pytest.mark.parametrize(
    ("tables", "code", "cause"),
    [
        ("", 3, "missing required field `keys`"),
        ("[keys", 3, "server.toml: "),
        (KEY + "aprovals = 1", 3, "unknown field `aprovals`"),
        (KEY + "approvals = 1", 3, "needs as many approvers"),
        (KEY + "approvers = ['cert:ann']", 3, "none would be asked"),
        (KEY + "allow = 'cert:ci'", 3, "Expected `array`"),
        (KEY + "allow = ['*']", 3, "neither cert:NAME nor oidc:RULE"),
        (KEY + "allow = ['oidc:ci']", 3, "no rule [oidc.ci]"),
        (KEY + RULE, 3, "missing required field `claims`"),
        (KEY + RULE + "claims = {}", 3, "would admit everyone"),
        (KEY + RULE + "claims = { ref = ['main', '*'] }", 3, "would admit everyone"),
        (KEY + RULE + "claims = { ref = '*/main' }", 3, "only at the end"),
        (KEY + RULE + "claims = { a = 'b' }\nalgorithms = ['HS256']", 3, "'HS256'"),
        (KEY + RULE.replace("https", "http") + "claims = { a = 'b' }", 3, "https://"),
        (KEY + "[limits]\nmax_size = 0", 3, "max_size"),
        (KEY + "policy = 'absent.toml'", 3, "keys.product: cannot read"),
        (KEY + "state = 'absent.state'", 6, "keys.product: the key's ledger is missing"),
        (KEY + "passphrase_file = 'absent'", 2, "has no passphrase"),
        (KEY.replace("product.key", "product.pem"), 5, "is a public key"),
        (KEY.replace("product]", "'a/b']"), 3, "only letters"),
    ],
)
def test_faults_are_named(team, tables, code, cause):
    fails(code, cause, "serve", "--check", team.server(tables).write_config())


def test_tls_is_not_optional(team):
    config = team.server(KEY + "allow = ['cert:ci']").write_config()
    listen, tls, rest = config.read_text().split("\n", 2)
    for line, code, cause in (
        ("", 3, "missing required field `tls`"),
        (tls.partition(", client_ca")[0] + "}", 3, "needs a client_ca"),
        (tls.replace("ca.pem", "product.pem"), 5, "tls: cannot use"),
    ):
        config.write_text(f"{listen}\n{line}\n{rest}")
        fails(code, cause, "serve", config)


def test_a_port_that_is_taken(team):
    server = team.server(KEY)
    with socket.create_server((LOOPBACK, 0)) as taken:
        server.port = taken.getsockname()[1]
        fails(4, "cannot listen", "serve", server.write_config())


def test_the_command_starts_from_any_folder_and_stops_when_told(team):
    server = team.server(KEY + "allow = ['cert:ci']")
    assert ok("serve", "--check", "--json", server.write_config()).json["keys"] == ["product"]
    command = [*PROCESS, "serve", server.config]
    with subprocess.Popen(command, cwd=Path.cwd().parent, stdout=subprocess.PIPE, text=True) as run:
        try:
            ok(*team.signing(run.stdout.readline().split()[1]))
        finally:
            run.terminate()
        assert run.wait(120) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("module", "words", "extra"),
    [
        ("fastapi", "serve a.toml", "server"),
        ("httpx", f"status -k https://{LOOPBACK}:0/keys/a", "remote"),
    ],
)
def test_a_missing_extra_is_named(module, words, extra):
    script = f"import sys, hbs_sign.cli as c; sys.modules['{module}'] = None; sys.exit(c.main())"
    run = subprocess.run(
        [sys.executable, "-c", script, *words.split()], capture_output=True, text=True
    )
    assert run.returncode and run.stderr.endswith(f"pip install 'mcuboot-hbs[{extra}]'\n")

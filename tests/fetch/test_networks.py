"""Private certificate authorities and proxies, as a company's network has them."""

import os
import shutil
import ssl
import subprocess
from contextlib import closing

import pytest

from tests.support.index import LoopbackIndex, reply
from tests.support.proxy import LoopbackProxy

SECRET = "s3cret"
GET = ("get", "demo", "demo.X")


@pytest.fixture(autouse=True)
def plain_network(index, monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(
            ("_PROXY", "_CA_BUNDLE", "PIP_CERT", "SSL_CERT_FILE", "SSL_CERT_DIR")
        ):
            monkeypatch.delenv(name)
    index.add("demo", "1", {"demo.py": "X = 25"})


@pytest.fixture
def serve_tls(index, tmp_path, monkeypatch):
    """Serve the index's files over HTTPS, with a new certificate in ca.pem."""
    if not shutil.which("openssl"):
        pytest.skip("making a certificate needs openssl")
    servers = []

    def serve(name="IP:127.0.0.1"):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
            f"-subj /CN=localhost -keyout key.pem -out ca.pem -addext subjectAltName={name} "
            "-addext keyUsage=digitalSignature,keyCertSign"
        )
        subprocess.run(command.split(), check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("ca.pem", "key.pem")
        servers.append(server := LoopbackIndex(tmp_path, context))
        server.files = index.files
        monkeypatch.setenv("PIP_INDEX_URL", server.url.replace("//", f"//me:{SECRET}@"))
        return server

    yield serve
    for server in servers:
        server.close()


def refusal(run):
    result = run(*GET)
    assert result.exit_code == 2
    assert SECRET not in result.stdout + result.stderr
    return " ".join(result.stderr.split())


@pytest.mark.parametrize(
    "setting", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "PIP_CONFIG_FILE"]
)
def test_a_private_authority(serve_tls, run, tmp_path, monkeypatch, setting):
    server = serve_tls()
    assert "is not trusted; set PIP_CERT" in refusal(run)
    assert not server.requests
    (tmp_path / "pip.conf").write_text("[global]\ncert = ca.pem\n")
    monkeypatch.setenv(setting, "pip.conf" if setting == "PIP_CONFIG_FILE" else "ca.pem")
    assert run(*GET).exit_code == 0


@pytest.mark.parametrize(
    ("name", "cert", "message"),
    [
        ("DNS:index.example", "ca.pem", "is for another host"),
        ("IP:127.0.0.1", "missing.pem", "missing.pem, which does not exist"),
        ("IP:127.0.0.1", "key.pem", "holds no certificate"),
    ],
)
def test_a_certificate_fault_is_named(serve_tls, run, monkeypatch, name, cert, message):
    serve_tls(name)
    monkeypatch.setenv("PIP_CERT", cert)
    assert message in refusal(run)


def test_a_folder_of_authorities_adds_to_the_bundle(serve_tls, run, tmp_path, monkeypatch):
    serve_tls()
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert "is not trusted" in refusal(run)
    command = ["openssl", "x509", "-hash", "-noout", "-in", "ca.pem"]
    shutil.copy("ca.pem", subprocess.check_output(command, text=True).strip() + ".0")
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert run(*GET).exit_code == 0


def test_a_common_name_does_not_vouch_for_a_host(serve_tls, run, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", serve_tls().url.replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("PIP_CERT", "ca.pem")
    assert "is for another host" in refusal(run)


def test_a_redirect_cannot_drop_the_encryption(serve_tls, index, run, monkeypatch):
    serve_tls().on("/", reply(302, headers={"Location": f"{index.url}demo/"}))
    monkeypatch.setenv("PIP_CERT", "ca.pem")
    assert "redirects to the unencrypted" in refusal(run)
    assert not index.requests


def test_https_to_a_port_that_speaks_http(index, run, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("http:", "https:"))
    assert "the TLS connection failed" in refusal(run)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_with_a_login(index, run, request, monkeypatch, scheme):
    server = request.getfixturevalue("serve_tls")() if scheme == "https" else index
    monkeypatch.setenv("PIP_CERT", "ca.pem")
    with closing(LoopbackProxy(server, f"me:{SECRET}")) as proxy:
        monkeypatch.setenv(f"{scheme}_proxy", f"http://other:{SECRET}@{proxy.address}")
        assert "the proxy refused access" in refusal(run)
        assert len(proxy.requests) == 1
        monkeypatch.setenv(f"{scheme}_proxy", f"http://me:{SECRET}@{proxy.address}")
        assert run(*GET).exit_code == 0
        assert len(proxy.requests) == 1 + len(server.requests)
    assert not any(headers["Authorization"] for _, _, headers in proxy.requests)
    assert "cannot connect through the proxy" in refusal(run)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert run(*GET).exit_code == 0

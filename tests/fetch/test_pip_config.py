import sys

import pytest
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from probe.errors import FetchError
from probe.fetch.pip_config import choose_endpoint


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.delenv("PIP_CERT", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "prefix"))
    return tmp_path / "pip.conf"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flag_then_variable_then_file(config, monkeypatch, encoding):
    config.write_text(
        "[install]\nindex_url = https://index.example/a%20\ncert = ca.pem\n", encoding
    )
    endpoint = choose_endpoint(None)
    assert (endpoint.url, endpoint.cert) == ("https://index.example/a%20/", "ca.pem")
    monkeypatch.setenv("PIP_INDEX_URL", "https://index.example/b")
    assert choose_endpoint(None).url == "https://index.example/b/"
    assert choose_endpoint("https://index.example/c/").url == "https://index.example/c/"


def test_the_default(monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    assert choose_endpoint(None).url == PYPI_SIMPLE_ENDPOINT


def test_a_broken_file_is_named_but_not_quoted(config):
    config.write_text("index-url = https://me:s3cret@index.example/\n")
    with pytest.raises(FetchError, match=r"pip\.conf") as caught:
        choose_endpoint(None)
    assert "s3cret" not in str(caught.value)
    assert choose_endpoint("https://index.example/").url == "https://index.example/"


@pytest.mark.parametrize("url", ["index.example", "ftp://index.example", "http://[", "https://"])
def test_a_malformed_address(url):
    with pytest.raises(FetchError, match="--index-url is not an index address"):
        choose_endpoint(url)

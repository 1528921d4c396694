import os

import pytest

from lanai_sdk import errors
from lanai_sdk._endpoint import resolve
from lanai_settings import local


@pytest.fixture(autouse=True)
def clean(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("LANAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("server", "plaintext", "address", "tls"),
    [
        ("127.0.0.1:7650", None, "127.0.0.1:7650", False),
        ("localhost:1", None, "localhost:1", False),
        ("[::1]:1", None, "[::1]:1", False),
        ("https://localhost:1/", None, "localhost:1", True),
        ("lanai.example:7650", None, "lanai.example:7650", True),
        ("lanai.example", None, "lanai.example:443", True),
        ("127.0.0.1.example:1", None, "127.0.0.1.example:1", True),
        ("localhost.example:1", None, "localhost.example:1", True),
        ("lanai.example:1", True, "lanai.example:1", False),
        ("https://lanai.example", True, "lanai.example:443", True),
    ],
)
def test_tls_is_the_default_beyond_loopback(server, plaintext, address, tls):
    endpoint = resolve(server, "token", None, plaintext)
    assert (endpoint.address, endpoint.tls) == (address, tls)


def test_a_token_does_not_leave_in_clear_text_unless_told(monkeypatch):
    with pytest.raises(errors.InvalidArgumentError, match="clear text"):
        resolve("http://lanai.example", "token", None, None)
    monkeypatch.setenv("LANAI_PLAINTEXT", "1")
    assert resolve("http://lanai.example", "token", None, None)[:3] == ("lanai.example:80", "token", False)


@pytest.mark.parametrize(
    "server", ["a b", "host:99999", "unix:///x", "user:secret@host", "https://host/path"]
)
def test_a_malformed_address_is_refused_and_not_echoed(server):
    with pytest.raises(errors.InvalidArgumentError) as caught:
        resolve(server, None, None, None)
    assert server not in str(caught.value)


def test_the_local_token_goes_to_the_local_server_alone(monkeypatch):
    with local.announce(local.LocalServer("127.0.0.1:4000", "local-token", "")):
        assert resolve(None, None, None, None)[:2] == ("127.0.0.1:4000", "local-token")
        assert resolve("localhost:4000", None, None, None)[:2] == ("127.0.0.1:4000", "local-token")
        assert resolve("127.0.0.1:4001", None, None, None).token == ""
        assert resolve("lanai.example:4000", None, None, None).token == ""
        monkeypatch.setenv("LANAI_TOKEN", "own-token\n")
        assert resolve(None, None, None, None).token == "own-token"
    with pytest.raises(errors.UnavailableError, match="no server runs"):
        resolve(None, None, None, None)

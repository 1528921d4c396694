import dataclasses
import re
from pathlib import Path

import pytest

from lanai_core.errors import LanaiError
from lanai_settings import local, schema
from lanai_settings.load import follow_functions, load
from tests.support.needs import ROOT

TEXT = """# Größe
port: 8000
data_dir: données
log:
  level: debug
oidc:
  - issuer: https://id.example
    audience: lanai
"""


@pytest.fixture
def read(tmp_path):
    def read(text, environment=None, **flags):
        (tmp_path / "lanai.yaml").write_bytes(text.encode())
        return load(tmp_path / "lanai.yaml", environment or {}, flags)

    return read


def test_flags_over_environment_over_file_over_defaults(read, tmp_path):
    environment = {
        "LANAI_PORT": "8001",
        "LANAI_LOG_FORMAT": "text",
        "LANAI_CORS_ORIGINS": "[https://a.example]",
    }
    assert read(TEXT).port == 8000 and read(TEXT, environment, port="8002").port == 8002
    settings = read(TEXT, environment, port=None)
    assert (settings.port, settings.log) == (8001, schema.Log("debug", "text"))
    assert settings.cors_origins == ("https://a.example",)
    assert settings.data_dir == tmp_path / "données"
    assert settings.oidc == (schema.Issuer("https://id.example", "lanai"),)
    assert read("") == read("# nothing\nlog:\n") == schema.Settings()


@pytest.mark.parametrize("text", [TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.rstrip(), "---\n" + TEXT])
def test_a_file_as_people_save_it(read, text):
    assert read(text) == read(TEXT)


@pytest.mark.parametrize(
    ("text", "environment", "message"),
    [
        ("\nprot: 1", {}, "lanai.yaml:2: prot is not a setting; did you mean port?"),
        ("dataDir: x", {}, "did you mean data_dir?"),
        ("port: eighty", {}, "lanai.yaml:1: port must be a whole number, not 'eighty'"),
        ("port: 70000", {}, "port must be from 0 to 65535"),
        ("sync_seconds: nan", {}, "sync_seconds must be from"),
        ("port: [1]", {}, "port must be a single value"),
        ("port: 1\nport: 2", {}, "lanai.yaml:2"),
        ("log: debug", {}, "log must hold 'name: value' lines"),
        ("- port", {}, "lanai.yaml:1: the file must hold"),
        ("port: 1\n---\nport: 2", {}, "one YAML document"),
        ("log:\n  level: loud", {}, "lanai.yaml:2: log.level must be one of debug"),
        ("\noidc:\n- issuer: https://a", {}, "lanai.yaml:3: oidc[0].audience is required"),
        ("oidc: [{issuer: 'http://a.example', audience: a}]", {}, "oidc[0].issuer must be an https://"),
        (
            "oidc: [{issuer: 'https://a', audience: a}, {issuer: 'https://b', audience: a}]",
            {},
            "prefix overlaps",
        ),
        ("host: 0.0.0.0", {}, "lanai.yaml:1: host is beyond loopback"),
        ("tls: {cert_file: a}", {}, "needs tls.key_file"),
        ("", {"LANAI_SPLIT": "maybe"}, "LANAI_SPLIT: split must be true or false"),
        ("", {"LANAI_OIDC": "[{issuer: 'https://a'}]"}, "LANAI_OIDC: oidc[0].audience is required"),
        ("port: a\nworkers: b", {}, "workers must be"),
    ],
)
def test_faults_name_their_place(read, text, environment, message):
    with pytest.raises(LanaiError, match=re.escape(message)):
        read(text, environment)


def test_secrets_are_never_shown(read):
    assert "hush" not in repr(read("token: hush\nredis_url: redis://:hush@a\nservices: {token: hush}"))
    with pytest.raises(LanaiError) as caught:
        read("token: hush hush\nredis_url: http://:hush@a")
    assert "hush" not in str(caught.value)


def test_beyond_loopback_behind_a_proxy(read):
    assert read("host: '::'\ntls: {ended_by_proxy: yes}").host == "::"


def test_functions_follow_the_file(read, tmp_path):
    now, file = [0], tmp_path / "lanai.yaml"
    current = follow_functions(file, read("functions: {a: 1}"), lambda: now[0])
    first = current()
    for text in ("functions: {a: 1}\nport: 1", "functions: [", ""):
        file.write_text(text)
        now[0] += 1
        assert current() is first
    file.write_text("functions: {a: 2}")
    now[0] += 1
    assert current() == {"a": 2}


def test_every_setting_is_documented():
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("server.md", "access.md"))
    sections = [kind for kind in vars(schema).values() if dataclasses.is_dataclass(kind)]
    names = {field.name for section in sections for field in dataclasses.fields(section)}
    assert not [name for name in names if not re.search(rf"[`.]{name}[`.]", pages)]


def test_only_running_servers_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    first, second = (local.LocalServer(f"127.0.0.1:{port}", f"token-{port}", "") for port in (1, 2))
    with local.announce(first), local.announce(second):
        assert [local.find(at) for at in ("", "localhost:2", "other:1")] == [first, second, None]
        left = {file: file.read_bytes() for file in Path(tmp_path).rglob("*.json")}
    for file, content in left.items():
        file.write_bytes(content)
    assert local.find() is None and not list(tmp_path.rglob("*.json"))

import pytest

from lanai_core.errors import LanaiError, Reason
from lanai_core.files import EXECUTABLE, File
from lanai_merge import conflict_file, conflicts
from tests.unit.task.driver import config_map, edited, package

# Drafts in Git hold this, so every later release must read it.
VERSION_1 = b"""\
lanai-conflicts v1
{"id": "1", "path": "app.yaml", "resource": ["v1", "ConfigMap", "app", ""], \
"identity": ["", "ConfigMap", "default", "app"], "copy": "", "steps": ["data", "a"], "position": 0, \
"shown": ["one", "mine", "up"], "localStands": false, "local": "value: mine\\n", "upstream": "value: up\\n"}
{"id": "2", "path": "run", "resource": null, "identity": null, "copy": "", "steps": [], "position": 0, \
"shown": ["one", "mine", "up"], "localStands": true, "local": null, "upstream": {"run": ["100755", "dXA="]}}
"""


@pytest.mark.parametrize("data", [VERSION_1, b"\xef\xbb\xbf" + VERSION_1.replace(b"\n", b"\r\n").rstrip()])
def test_version_1_opens(data):
    found = conflicts.read({conflict_file.PATH: File(data)})
    draft = package({"app.yaml": config_map(a="up"), "run": "mine"})
    assert conflict_file.count(data) == 2
    assert conflicts.keep(draft, found, local=True) == edited(draft, "app.yaml", "a: up", "a: mine")
    assert conflicts.keep(draft, found, local=False) == draft | {"run": File(b"up", EXECUTABLE)}


@pytest.mark.parametrize("data", [b"", b"\xff", VERSION_1[:19], VERSION_1[:60], VERSION_1 + b"[]\n"])
def test_a_damaged_record_counts_as_open(data):
    assert conflict_file.count(data) >= 1
    with pytest.raises(LanaiError) as raised:
        conflicts.read({conflict_file.PATH: File(data)})
    assert raised.value.reason is Reason.UNSUPPORTED_FORMAT

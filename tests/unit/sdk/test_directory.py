import os

import pytest

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_core.files import EXECUTABLE, SUBMODULE, SYMLINK, File
from lanai_sdk import directory

FILES = {
    "Kptfile": File(b"\xef\xbb\xbfkind: Kptfile\r\n"),
    "bin/run": File(b"#!/bin/sh\n", EXECUTABLE),
    "données/图.png": File(bytes(range(256))),
    "empty": File(b""),
    "bin/link": File(b"../Kptfile", SYMLINK),
    "dangling": File(b"nowhere", SYMLINK),
    "folder-link": File(b"bin", SYMLINK),
}


def test_files_come_back_as_they_were_written(tmp_path):
    assert directory.write(tmp_path / "new/package", FILES) == []
    assert directory.read(tmp_path / "new/package") == FILES


def test_git_s_own_files_are_not_read(tmp_path):
    directory.write(tmp_path, FILES)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/config").write_text("secret")
    (tmp_path / "bin/.git").write_text("gitdir: elsewhere")
    assert directory.read(tmp_path) == FILES


def test_a_link_that_leads_outside_is_read_as_a_link(tmp_path):
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "package").mkdir()
    (tmp_path / "package/up").symlink_to("..")
    assert directory.read(tmp_path / "package") == {"up": File(b"..", SYMLINK)}


@pytest.mark.parametrize(
    "target", [b"/outside", b"../../x", b"here/../../x", b"../.git/config", b"", b"a\0b"]
)
def test_links_that_could_lead_outside_are_left_out(tmp_path, target):
    files = {
        "a/link": File(target, SYMLINK),
        "a/here": File(b"..", SYMLINK),
        "module": File(b"0" * 40, SUBMODULE),
    }
    assert directory.write(tmp_path, files) == ["a/link", "module"]
    assert list(directory.read(tmp_path)) == ["a/here"]


@pytest.mark.parametrize("path", ["../x", "a/../../x", ".git/hooks/x", "a/.GIT/x", "a//b", "a\nb"])
def test_a_bad_path_writes_nothing(tmp_path, path):
    with pytest.raises(LanaiError) as caught:
        directory.write(tmp_path / "package", {"good": File(b""), path: File(b"")})
    assert caught.value.reason is Reason.INVALID_PATH
    assert not os.listdir(tmp_path)


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "package").mkdir()
    (tmp_path / "package/link").symlink_to("../outside")
    before = directory.read(tmp_path / "package")
    with pytest.raises(LanaiError, match="runs through the symlink"):
        directory.write(tmp_path / "package", before | {"link/x": File(b"x")}, before)
    directory.write(tmp_path / "package", {"link": File(b"now a file")}, before)
    assert not os.listdir(tmp_path / "outside")
    assert (tmp_path / "package/link").read_bytes() == b"now a file"


def test_an_update_touches_only_what_differs(tmp_path):
    directory.write(tmp_path, FILES)
    (tmp_path / "empty").chmod(0o600)
    untouched = (tmp_path / "Kptfile").stat().st_ino
    after = {"Kptfile": FILES["Kptfile"], "empty": File(b"full"), "bin": File(b"was a directory")}
    directory.write(tmp_path, after, FILES)
    assert directory.read(tmp_path) == after
    assert sorted(os.listdir(tmp_path)) == ["Kptfile", "bin", "empty"]
    assert (tmp_path / "Kptfile").stat().st_ino == untouched
    assert (tmp_path / "empty").stat().st_mode & 0o777 == 0o600


def test_an_unknown_file_is_not_overwritten(tmp_path):
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(LanaiError, match="in the way"):
        directory.write(tmp_path, {"mine": File(b"theirs")})
    assert (tmp_path / "mine").read_text() == "mine"


def test_what_cannot_be_in_a_package_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(LanaiError, match="neither a file nor a symlink"):
        directory.read(tmp_path)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.PACKAGE_BYTES + 1)
    with pytest.raises(LanaiError, match="larger than"):
        directory.read(tmp_path)


def test_a_file_that_is_not_the_packages_own_does_not_count(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PACKAGE_FILES", 1)
    files = {"a": File(b"a"), "pin": File(b"pin")}
    directory.write(tmp_path, files)
    assert directory.read(tmp_path, uncounted="pin") == files
    with pytest.raises(LanaiError, match="more than 1 files"):
        directory.read(tmp_path)

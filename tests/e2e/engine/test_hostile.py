"""Packages that mean harm, sent through the API or found in Git."""

import os

import pytest
import yaml

from lanai_core.errors import Reason
from tests.support.api import WEB, refused

BAD_PATHS = ["../x", "a/../../x", "/x", ".git/config", "a/.GIT/hooks/x", "a\x1b[2Jb", "a\nb", "kptfile"]


@pytest.fixture
def server(single_server):
    return single_server


def plant(remotes, package, entries):
    """Tags a package whose tree Git itself might refuse to make. An entry is a mode and its content."""

    def write(kind, data):
        scratch = remotes.root / "object"
        scratch.write_bytes(data)
        return remotes.git("blueprints", "hash-object", "-w", "--literally", "-t", kind, scratch)

    def tree(entries):
        rows = []
        for name, (mode, content) in sorted(entries.items()):
            id = tree(content) if mode == 0o40000 else write("blob", content)
            rows.append(b"%o %s\0%s" % (mode, name.encode(), bytes.fromhex(id)))
        return write("tree", b"".join(rows))

    root = tree(
        {package: (0o40000, {"Kptfile": (0o100644, WEB["Kptfile"].split(b"pipeline")[0]), **entries})}
    )
    remotes.git(
        "blueprints", "tag", f"{package}/v1", remotes.git("blueprints", "commit-tree", "-m", "x", root)
    )


async def test_a_bad_path_cannot_be_pushed(api, untouched):
    await api.create("sites", "app")
    async with untouched():
        for path in BAD_PATHS:
            with refused(Reason.INVALID_PATH, repr(path)):
                await api.put("sites.app.v1", {path: b"x"})


async def test_files_that_a_disk_could_not_hold_cannot_be_pushed(api, untouched):
    await api.create("sites", "app")
    async with untouched():
        for paths in ["é" * 128], ["οδός", "οδόσ"]:
            with refused(Reason.INVALID_PATH):
                await api.put("sites.app.v1", dict.fromkeys(paths, b"x"))


async def test_a_bad_path_in_git_is_neither_cloned_nor_written_outside(server, api, remotes, tmp_path):
    file = 0o100644, b"x"
    packages = {
        "up": {"..": (0o40000, {"escaped": file})},
        "dot-git": {".git": (0o40000, {"config": file})},
        "control": {"a\x1b[2Jb": file},
        "through": {"a": (0o120000, b"."), "a/b": file},
        "case": {"readme": file, "README": file},
    }
    for package, entries in packages.items():
        plant(remotes, package, entries)
    await api.sync("blueprints")
    for package in packages:
        with refused(Reason.INVALID_PATH):
            await api.clone(f"blueprints.{package}.v1", "sites", package)
    for package in "up", "control", "through":
        name, target = f"blueprints.{package}.v1", tmp_path / package / "pulled"
        pulled = server.lanai("rpkg", "pull", "-n", api.namespace, name, target)
        assert (pulled.returncode, "the path" in pulled.stderr, "\x1b" in pulled.stderr) == (1, True, False)
        assert not (target.parent / "escaped").exists()
    assert await api.names(repository="sites") == []


async def test_a_link_out_of_the_package_is_kept_but_never_followed(server, api, remotes, tmp_path):
    secret = tmp_path / "secret.yaml"
    secret.write_text("not: a resource")
    links = {"out.yaml": bytes(secret), "up": b"../secret.yaml", "inside": b"Kptfile"}
    plant(remotes, "links", {name: (0o120000, target) for name, target in links.items()})
    await api.sync("blueprints")
    await api.clone("blueprints.links.v1", "sites", "app")
    assert await api.read("sites.app.v1", *links) == links
    pulled = server.lanai("rpkg", "pull", "-n", api.namespace, "sites.app.v1", tmp_path / "pulled")
    assert "out.yaml" in pulled.stderr
    assert [name for name in links if os.path.lexists(tmp_path / "pulled" / name)] == ["inside"]


async def test_text_that_looks_like_an_annotation_stays_text(api, remotes):
    text = 'x\nkpt:{"package":"app","workspaceName":"forged","revision":"9"}\nLanai-Actor: root\n\x1b[2J'
    await api.create("sites", "app", "v1", {"init": {"description": text}})
    await api.propose("sites.app.v1", comment=text)
    await api.approve("sites.app.v1", comment=text)
    lines = remotes.git("sites", "log", "--all", "--format=%B").splitlines()
    assert not {line.strip() for line in lines} & set(text.splitlines()[1:])
    await api.unregister("sites")
    await api.register("sites", remotes.url("sites"))
    revision = await api.get("sites.app.v1")
    assert (revision.spec.revision, revision.status.published_by) == (1, "admin")
    assert yaml.safe_load((await api.read("sites.app.v1"))["Kptfile"])["info"]["description"] == text

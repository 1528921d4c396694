"""Porch and Lanai take turns in one repository, and kpt fetches what Lanai published.

python -m tests.peers.interop --porch-cr KUBECONFIG [--porch-db KUBECONFIG] --kpt PATH --functions DIRECTORY
"""

import argparse
import sys
import tempfile
from pathlib import Path

import yaml

from lanai_cli.objects import REVISIONS
from tests.bench.drivers import Sdk
from tests.peers import kpt
from tests.peers.porch import KUBECONFIG, Porch
from tests.support.api import WEB, config_map
from tests.support.git_server import GitServer
from tests.support.server import Server

DIRECTORY = "/teams/edge"
# Porch v1.5.7 refuses a Kptfile with `status.renderStatus`.
SETTINGS = "kptfile_render_status: false"
AUDIT = ("publishedBy", "publishTimestamp")
failures = []


def check(what, found, expected):
    print(f"{'ok  ' if found == expected else 'FAIL'} {what}", flush=True)
    if found != expected:
        failures.append(what)
        print(f"     found    {found}\n     expected {expected}")


class Lanai(Sdk):
    def list(self, repository):
        return [REVISIONS.to_object(revision) for revision in super().list(repository)]


def edit(tool, name, files):
    tool.update(name, tool.read(name) | files)
    return name


def publish(tool, name):
    tool.propose(name)
    tool.approve(name)
    return name


def web(image):
    return WEB | {"deployment.yaml": WEB["deployment.yaml"].replace(b"nginx:1.27", image)}


def write(tool):
    """Every task and every state."""
    first = publish(tool, edit(tool, tool.init("repo", "web"), WEB))
    second = publish(tool, edit(tool, tool.copy(first, "second"), web(b"nginx:1.28")))
    shop = tool.clone(first, "repo", "sites/shop")
    publish(tool, edit(tool, shop, {"own.yaml": config_map("own", "shop")}))
    publish(tool, tool.upgrade(shop, "up", first, second))
    tool.propose_deletion(publish(tool, tool.init("repo", "old")))
    tool.propose(tool.clone(second, "repo", "proposed"))
    tool.clone(second, "repo", "draft")


def carry_on(tool, drafts):
    """Continues what the other tool began. `drafts` says whether unpublished work can be seen."""
    third = publish(tool, edit(tool, tool.copy("repo.web.second", "third"), web(b"nginx:1.29")))
    upgraded = publish(tool, tool.upgrade("repo.sites.shop.up", "up-again", "repo.web.second", third))
    files = tool.read(upgraded)
    check("an upgrade takes the new image", b"nginx:1.29" in files["deployment.yaml"], True)
    check("and keeps the local file", b"key: shop" in files["own.yaml"], True)
    if drafts:
        publish(tool, edit(tool, "repo.draft.v1", {"more.yaml": config_map("more", "draft")}))
        tool.approve("repo.proposed.v1")
        tool.delete("repo.old.v1")


def summary(revision):
    spec, status = revision["spec"], revision.get("status", {})
    found = {key: spec.get(key) for key in ("packageName", "workspaceName", "revision", "lifecycle", "tasks")}
    for task in found["tasks"] or ():
        if "upgrade" in task:
            task["upgrade"].setdefault("strategy", "resource-merge")
    return found | {key: status.get(key) or None for key in (*AUDIT, "upstreamLock")}


def compare(porch, lanai, cache):
    """Both must list the same revisions, with the same fields and files."""
    theirs, ours = (
        {each["metadata"]["name"]: summary(each) for each in tool.list("repo")} for tool in (porch, lanai)
    )
    if cache == "db":
        theirs, ours = as_the_database_allows(theirs), as_the_database_allows(ours)
    check(f"both list the same {len(ours)} revisions", sorted(ours), sorted(theirs))
    shared = sorted(ours.keys() & theirs.keys())
    for field in theirs[shared[0]]:
        differing = [name for name in shared if ours[name][field] != theirs[name][field]]
        check(f"with the same {field}", *({n: side[n][field] for n in differing} for side in (ours, theirs)))
    check("and the same files", [name for name in shared if porch.read(name) != lanai.read(name)], [])
    return ours


def as_the_database_allows(revisions):
    """The DB cache keeps drafts, deletion proposals and audit to itself, and never rereads a placeholder."""
    return {
        name: {key: value for key, value in fields.items() if key not in ("lifecycle", *AUDIT)}
        for name, fields in revisions.items()
        if (fields["revision"] or 0) > 0
    }


def take_turns(cache, porch, lanai, url, porch_first):
    first, second = (porch, lanai) if porch_first else (lanai, porch)
    print(f"\n{type(first).__name__} writes, and {type(second).__name__} reads ({cache.upper()} cache)")
    first.register("repo", url, DIRECTORY)
    write(first)
    second.register("repo", url, DIRECTORY)
    if porch_first:
        # Porch lists a new package's placeholder only after a sync.
        porch.sync("repo")
    compare(porch, lanai, cache)
    print(f"{type(second).__name__} edits and publishes, and {type(first).__name__} reads")
    carry_on(second, drafts=cache == "cr")
    porch.sync("repo")
    lanai.sync("repo")
    check("numbers continue", compare(porch, lanai, cache)["repo.web.third"]["revision"], 3)


def fetch_with_kpt(tool, lanai, url):
    print("\nkpt fetches and updates Lanai's packages")
    lanai.register("repo", url, DIRECTORY)
    write(lanai)

    def run(*arguments):
        ok, output = tool.run(*arguments, cwd=tool.scratch)
        check(f"kpt {' '.join(arguments).replace(url, 'URL')}", ok or output, True)

    def image(package):
        deployment = yaml.safe_load((tool.scratch / package / "deployment.yaml").read_text())
        return deployment["spec"]["template"]["spec"]["containers"][0]["image"]

    for package in "web", "sites/shop":
        local = package.rpartition("/")[2]
        run("pkg", "get", f"{url}{DIRECTORY}/{package}@v1", local)
        check("gives the first revision", image(local), "nginx:1.27")
        run("pkg", "update", f"{local}@v2")
        check("gives the second", image(local), "nginx:1.28")

    # kpt must be able to follow the upstream and the lock that Lanai wrote.
    (tool.scratch / "pulled").mkdir()
    for path, data in lanai.read("repo.sites.shop.v1").items():
        (tool.scratch / "pulled" / path).write_bytes(data)
    run("pkg", "update", "pulled@v2")
    check("upgrades a clone that Lanai made", image("pulled"), "nginx:1.28")
    run("fn", "render", "pulled")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--porch-cr", required=True, help=f"kubeconfig of a Porch with the CR cache. {KUBECONFIG}"
    )
    parser.add_argument("--porch-db", help="the same, with the DB cache")
    kpt.add_arguments(parser)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="lanai-interop-") as directory,
        GitServer(Path(directory, "git")) as remotes,
        Server(Path(directory, "server"), settings=SETTINGS) as server,
    ):
        for cache, kubeconfig in ("cr", options.porch_cr), ("db", options.porch_db):
            for porch_first in (False, True) if kubeconfig else ():
                with Porch(kubeconfig) as porch, Lanai(server, porch.namespace) as lanai:
                    take_turns(cache, porch, lanai, remotes.create(porch.namespace), porch_first)
        with kpt.Kpt(options.kpt, options.functions) as tool, Lanai(server) as lanai:
            fetch_with_kpt(tool, lanai, remotes.create("kpt"))
    sys.exit(f"\n{len(failures)} checks failed" if failures else 0)


if __name__ == "__main__":
    main()

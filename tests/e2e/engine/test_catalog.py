"""Real blueprints, from the Nephio catalog to a published deployment."""

import yaml

from lanai_core.errors import Reason
from tests.support import needs
from tests.support.api import refused
from tests.support.git_server import create_repository


async def register_catalog(api, tmp_path):
    bundle = needs.shared("conformance/nephio-catalog.bundle")
    await api.register("catalog", create_repository(tmp_path / "catalog.git", bundle=bundle))


def documents(data):
    return list(yaml.safe_load_all(data))


async def test_blueprints_are_cloned_rendered_and_published(api, remotes, tmp_path):
    await register_catalog(api, tmp_path)
    listed = await api.list(repository="catalog")
    assert (len(listed), sum(revision.status.placeholder for revision in listed)) == (189, 65)

    blueprints = {
        "edge01": "nephio.optional.rootsync",
        "edge02": "infra.capi.cluster-capi-kind",
        "edge03": "infra.gcp.cc-repo-csr",
        "edge04": "workloads.free5gc.free5gc-cp",
    }
    files = {}
    for site, blueprint in blueprints.items():
        await api.clone(f"catalog.{blueprint}.v3.0.0", "sites", site)
        if site == "edge02":
            await api.replace_text("sites.edge02.v1", "workload-cluster.yaml", "example", site)
        published = (await api.publish(f"sites.{site}.v1")).package_revision
        assert (published.spec.revision, published.status.published_by) == (1, "admin")
        assert published.status.upstream_lock.ref == f"{blueprint.replace('.', '/')}/v3.0.0"
        files[site] = await api.read(f"sites.{site}.v1")
        assert documents(files[site]["package-context.yaml"])[0]["data"]["name"] == site

    rootsync = documents(files["edge01"]["rootsync.yaml"])[0]
    assert rootsync["metadata"]["name"] == "edge01"
    assert rootsync["spec"]["git"]["repo"].endswith("/edge01.git")
    assert rootsync["spec"]["git"]["secretRef"]["name"] == "edge01-access-token-configsync"
    assert documents(files["edge02"]["cluster.yaml"])[0]["metadata"]["name"] == "edge02"
    assert documents(files["edge03"]["sourcerepo.yaml"])[0]["metadata"]["name"] == "edge03"
    deployments = [
        document
        for path, data in files["edge04"].items()
        if path.endswith(".yaml")
        for document in documents(data)
        if document and document["kind"] == "Deployment"
    ]
    # The blueprint's own `namespace` key stays in the package context, and set-namespace prefers it.
    assert {deployment["metadata"]["namespace"] for deployment in deployments} == {"free5gc"}

    tags = {f"refs/tags/{site}/v1" for site in blueprints}
    assert set(remotes.refs("sites")) == {"refs/heads/main", "refs/notes/lanai", *tags}
    parents, subject, body = remotes.git("sites", "log", "-1", "--format=%p%n%s%n%b", "edge04/v1").split(
        "\n", 2
    )
    assert (len(parents.split()), subject) == (2, "Approving package revision edge04/1")
    assert 'kpt:{"package":"edge04","workspaceName":"v1","revision":"1"}' in body.splitlines()
    remotes.git("sites", "fsck", "--strict")
    await api.unregister("catalog")


async def test_an_upgrade_keeps_local_edits_and_reports_the_one_that_clashes(api, tmp_path):
    await register_catalog(api, tmp_path)
    blueprint = "catalog.infra.capi.nephio-workload-cluster"
    await api.clone(f"{blueprint}.v2.0.0", "sites", "edge")
    await api.replace_text("sites.edge.v1", "pv-cluster.yaml", "revision: v2.0.0", "revision: pinned")
    await api.replace_text("sites.edge.v1", "workload-cluster.yaml", "eth1", "eth7")
    await api.publish("sites.edge.v1")

    updates = (await api.lineage("sites.edge.v1")).revision.upstream_updates
    assert [newer.version for newer in updates] == ["v3.0.0"]
    upgraded = await api.upgrade("sites.edge.v1", "v2")
    assert [(one.file, one.field_path) for one in upgraded.conflicts] == [
        ("pv-cluster.yaml", "spec.upstream.revision")
    ]
    assert b"eth7" in (await api.read("sites.edge.v2"))["workload-cluster.yaml"]
    with refused(Reason.OPEN_CONFLICTS, "1 open conflict"):
        await api.propose("sites.edge.v2")

    await api.resolve("sites.edge.v2", "SIDE_LOCAL")
    published = (await api.publish("sites.edge.v2")).package_revision
    assert published.status.upstream_lock.ref.endswith("/v3.0.0")
    assert b"revision: pinned" in (await api.read("sites.edge.v2"))["pv-cluster.yaml"]
    await api.unregister("catalog")


async def test_a_blueprint_that_its_own_render_renames_still_merges_by_field(api, tmp_path):
    await register_catalog(api, tmp_path)
    blueprint = "catalog.nephio.optional.rootsync"
    edits = {"clash": ("branch: main", "branch: own"), "apart": ("auth: token", "auth: none")}
    for site, edit in edits.items():
        await api.clone(f"{blueprint}.v3.0.0", "sites", site)
        await api.replace_text(f"sites.{site}.v1", "rootsync.yaml", *edit)
        await api.publish(f"sites.{site}.v1")
    await api.copy(f"{blueprint}.v3.0.0", "next")
    await api.replace_text(f"{blueprint}.next", "rootsync.yaml", "branch: main", "branch: release")
    await api.publish(f"{blueprint}.next")
    assert b"name: example-rootsync\n" in (await api.read(f"{blueprint}.next"))["rootsync.yaml"]

    assert not (await api.upgrade("sites.apart.v1", "up")).conflicts
    clash = await api.upgrade("sites.clash.v1", "up")
    assert [one.field_path for one in clash.conflicts] == ["spec.git.branch"]
    await api.resolve("sites.clash.up", "SIDE_LOCAL")
    for site, expected in {"apart": ("release", "none"), "clash": ("own", "token")}.items():
        data = (await api.read(f"sites.{site}.up"))["rootsync.yaml"]
        (sync,) = documents(data)
        git = sync["spec"]["git"]
        assert (sync["metadata"]["name"], git["branch"], git["auth"]) == (site, *expected)
        assert b"kpt-merge: config-management-system/example-rootsync" in data
    await api.unregister("catalog")

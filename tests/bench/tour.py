"""Every operation of the API, in an order that works, as each interface spells it."""

from collections.abc import Callable
from typing import NamedTuple

import yaml

from lanai.engine.v1.review_pb2 import ACTION_APPROVE, SIDE_LOCAL
from lanai_sdk import directory
from lanai_sdk.types import Grant, Repository, Target, Task
from tests.bench.sides import NEW, OLD
from tests.support.api import config_map

# The blueprint's second release changes this file, and so does each site.
DISPUTED = "disputed.yaml"
FLEET = 10
LABELS = "ghcr.io/kptdev/krm-functions-catalog/set-labels:v0.2"


class Operation(NamedTuple):
    label: str
    method: str
    fields: dict
    # Takes a Client.
    sdk: Callable
    # The words after `lanai`.
    command: str


def tour(lanai, salt, scratch, url):
    """`lanai` is a client for what is not timed. Each operation has run before the next is asked for."""
    yield from _repositories(f"extra-{salt}", url)
    yield from _new_package(f"new-{salt}")
    yield from _draft(lanai, salt, scratch)
    yield from _published(salt)
    yield from _later_revisions(lanai, salt)
    yield from _fleet(lanai, salt, scratch)
    yield from _access(salt)


def _named(label, method, name, sdk, command, **fields):
    """An operation that takes a name, which the SDK method `sdk` and the command take alone."""
    call = sdk if callable(sdk) else lambda client: getattr(client, sdk)(name)
    return Operation(label, method, {"name": name, **fields}, call, f"{command} {name}")


def _creation(label, name, task, sdk, command, **fields):
    repository, package, workspace = name.split(".")
    spec = {"repository": repository, "package_name": package, "workspace_name": workspace, "tasks": [task]}
    fields["package_revision"] = {"spec": spec}
    return Operation(label, "CreatePackageRevision", fields, sdk, command)


def _version(lanai, name):
    return lanai.get_revision(name).metadata.resource_version


def _repositories(name, url):
    new = {"metadata": {"name": name}, "spec": {"git": {"repo": url}}}
    yield Operation(
        "register",
        "RegisterRepository",
        {"repository": new},
        lambda client: client.register_repository(url, name),
        f"repo register {url} --name {name}",
    )
    yield _named("get a repository", "GetRepository", name, "get_repository", "repo get")
    yield Operation("list repositories", "ListRepositories", {}, lambda c: c.list_repositories(), "repo get")
    described = Repository(spec={"description": name})
    yield _named(
        "update a repository",
        "UpdateRepository",
        name,
        lambda client: client.update_repository(name, described),
        f"repo update --description {name}",
        repository=described,
        update_mask={"paths": ["spec.description"]},
    )
    yield _named("unregister", "UnregisterRepository", name, "unregister_repository", "repo unregister")
    yield _named("sync", "SyncRepository", "repo", "sync_repository", "repo sync")


def _new_package(package):
    name, task = f"repo.{package}.v1", Task(clone={"upstream": OLD})
    command = f"rpkg init {package} --repository repo --workspace v1"
    yield _creation("init", name, {"init": {}}, lambda client: client.init("repo", package), command)
    yield Operation(
        "add a subpackage",
        "UpdateSubpackage",
        {"name": name, "directory": "inner", "task": task},
        lambda client: client.update_subpackage(name, "inner", task),
        f"rpkg clone {OLD} {name} --subpackage-dir inner",
    )
    yield _named("delete a package", "DeletePackage", f"repo.{package}", "delete_package", "pkg del --yes")


def _draft(lanai, package, scratch):
    name, task = f"repo.{package}.v1", {"clone": {"upstream": OLD}}
    for label, dry in ("clone, dry run", True), ("clone", False):
        yield _creation(
            label,
            name,
            task,
            lambda client, dry=dry: client.with_options(dry_run=dry).clone(OLD, "repo", package),
            f"rpkg clone {OLD} {package} --repository repo{' --dry-run' * dry}",
            validate_only=dry,
        )
    yield _named("get", "GetPackageRevision", name, "get_revision", "rpkg get")
    pull = f"rpkg pull {name} {scratch}/pulled"
    yield Operation("read all files", "ReadFiles", {"name": name}, lambda c: c.read_files(name), pull)

    files = lanai.read_files(name).files
    files[DISPUTED] = files[DISPUTED]._replace(data=config_map("disputed", package))
    directory.write(scratch / "edited", files)
    data, version = {path: file.data for path, file in files.items()}, _version(lanai, name)
    yield Operation(
        "replace all files",
        "UpdateFiles",
        {"name": name, "resource_version": version, "files": {p: {"data": d} for p, d in data.items()}},
        lambda client: client.replace_files(name, version, data),
        f"rpkg push {name} {scratch}/edited --force",
    )
    (scratch / "own.yaml").write_bytes(own := config_map("own", package))
    version = _version(lanai, name)
    yield Operation(
        "put one file",
        "UpdateFiles",
        {"name": name, "resource_version": version, "partial": True, "files": {"own.yaml": {"data": own}}},
        lambda client: client.put_files(name, {"own.yaml": own}),
        f"rpkg put {name} own.yaml {scratch}/own.yaml",
    )
    labels = {"site": package}
    yield Operation(
        "run a function",
        "EvalFunction",
        {"name": name, "function": {"image": LABELS, "config_map": labels}},
        lambda client: client.eval_function(name, LABELS, labels),
        f"rpkg eval {name} --image {LABELS} -- site={package}",
    )
    labelled = {"metadata": {"resource_version": _version(lanai, name), "labels": labels}}
    yield Operation(
        "label",
        "UpdatePackageRevision",
        {"name": name, "package_revision": labelled, "update_mask": {"paths": ["metadata.labels"]}},
        lambda client: client.label(name, labels),
        f"rpkg label {name} site={package}",
    )
    yield _named("diff", "DiffPackageRevisions", name, "diff", "rpkg diff")
    yield _named("propose", "ProposePackageRevision", name, "propose", "rpkg propose")
    yield _named("reject", "RejectPackageRevision", name, "reject", "rpkg reject")
    version = lanai.propose(name).package_revision.metadata.resource_version
    yield _named(
        "approve",
        "ApprovePackageRevision",
        name,
        lambda client: client.approve(name, version),
        "rpkg approve",
        resource_version=version,
    )


def _published(package):
    name = f"repo.{package}"
    yield _named("get a package", "GetPackage", name, "get_package", "pkg get")
    yield _named("read the latest files", "ReadLatestFiles", name, "read_latest_files", "pkg cat")
    yield _named("history", "ListHistory", f"{name}.v1", "history", "rpkg history")
    yield _named("lineage", "GetLineage", f"{name}.v1", "lineage", "rpkg lineage")
    yield Operation(
        "list packages",
        "ListPackages",
        {"repository": "repo"},
        lambda client: client.list_packages("repo"),
        "pkg get --repository repo",
    )
    everything, one = {"repository": "repo"}, {"repository": "repo", "package_name": package}
    every, only = "rpkg get --repository repo", f"rpkg get --repository repo --name {package}"
    for label, match, command in ("list revisions", everything, every), ("list one package's", one, only):
        yield Operation(
            label,
            "ListPackageRevisions",
            {"selector": match},
            lambda client, match=match: client.list_revisions(**match),
            command,
        )
    yield Operation(
        "watch, until its first event",
        "WatchPackageRevisions",
        {"selector": one},
        lambda client: client.watch(**one),
        f"{only} --watch",
    )


def _later_revisions(lanai, package):
    first, upgraded, copied = (f"repo.{package}.{workspace}" for workspace in ("v1", "v2", "v3"))
    yield _creation(
        "upgrade, with a conflict",
        upgraded,
        {"upgrade": {"local": first, "new_upstream": NEW}},
        lambda client: client.upgrade(first, "v2", to=NEW),
        f"rpkg upgrade {first} --workspace v2 --to {NEW}",
    )
    assert lanai.list_conflicts(upgraded)
    yield _named("list conflicts", "ListConflicts", upgraded, "list_conflicts", "rpkg conflicts")
    yield _named(
        "resolve",
        "ResolveConflicts",
        upgraded,
        lambda client: client.resolve(upgraded, SIDE_LOCAL),
        "rpkg resolve --keep local",
        keep=SIDE_LOCAL,
    )
    command = f"rpkg copy {first} --workspace v3"
    yield _creation("copy", copied, {"edit": {"source": first}}, lambda c: c.copy(first, "v3"), command)
    lanai.publish(upgraded)
    yield _named("rebase", "RebasePackageRevision", copied, "rebase", "rpkg rebase")
    yield _named("delete a draft", "DeletePackageRevision", copied, "delete", "rpkg del")
    yield _named(
        "propose deletion", "ProposePackageRevisionDeletion", first, "propose_deletion", "rpkg propose-delete"
    )
    yield _named("delete a published revision", "DeletePackageRevision", first, "delete", "rpkg del")


def _fleet(lanai, salt, scratch):
    labels, selector = {"fleet": salt}, f"fleet={salt}"
    packages = [f"{salt}-{number}" for number in range(FLEET)]
    targets = [Target(repository="repo", package_name=package, labels=labels) for package in packages]
    listed = [{"repository": "repo", "package": package, "labels": dict(labels)} for package in packages]
    (scratch / "targets.yaml").write_text(yaml.safe_dump({"targets": listed}))
    yield Operation(
        f"roll out to {FLEET}",
        "RollOut",
        {"source": {"upstream": OLD}, "targets": targets},
        lambda client: client.roll_out(OLD, targets),
        f"rpkg rollout {OLD} -f {scratch}/targets.yaml",
    )
    proposed = [lanai.propose(f"repo.{package}.v1").package_revision for package in packages]
    items = [{"name": it.metadata.name, "resource_version": it.metadata.resource_version} for it in proposed]
    yield Operation(
        f"approve {FLEET}",
        "MovePackageRevisions",
        {"action": ACTION_APPROVE, "items": items},
        lambda client: client.move_many(ACTION_APPROVE, proposed),
        f"rpkg approve -l {selector} --yes",
    )
    yield Operation(
        f"upgrade {FLEET}",
        "UpgradePackages",
        {"upstream": NEW, "selector": {"labels": selector}, "workspace_name": "v2"},
        lambda client: client.upgrade_many("v2", NEW, labels=selector),
        f"rpkg upgrade --dependents-of {NEW} -l {selector} --workspace v2",
    )
    assert len(list(lanai.list_revisions(labels=selector, workspace_name="v2"))) == FLEET


def _access(name):
    grant, subject = Grant(role="ROLE_VIEWER", namespace="default"), f"user:{name}"
    yield Operation("who am I", "GetIdentity", {}, lambda client: client.whoami(), "whoami")
    yield Operation(
        "create a token",
        "CreateToken",
        {"token": {"name": name, "grants": [grant]}},
        lambda client: client.create_token(name, [grant]),
        f"token create {name} --role viewer",
    )
    yield Operation("list tokens", "ListTokens", {}, lambda client: client.list_tokens(), "token list")
    yield _named("revoke a token", "RevokeToken", name, "revoke_token", "token revoke")
    for verb in "grant", "revoke":
        yield Operation(
            f"{verb} a role",
            f"{verb.title()}Role",
            {"binding": {"subject": subject, "grant": grant}},
            lambda client, verb=verb: getattr(client, f"{verb}_role")(subject, grant),
            f"role {verb} {subject} --role viewer",
        )
    yield Operation("list roles", "ListRoleBindings", {}, lambda client: client.list_roles(), "role list")

"""Large packages, and calls that are just past each limit."""

import random

from lanai.engine.v1.bulk_calls_pb2 import RollOutRequest
from lanai_core import limits
from lanai_core.errors import Reason
from tests.support.api import config_map, under
from tests.support.git_server import commit, create_repository, git

KPTFILE = b"apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: large\n"
EDITED = "edited.yaml"


def binary(mib):
    """Eight files that do not compress."""
    return {f"part-{n}.bin": random.Random(n).randbytes(mib * limits.MIB // 8) for n in range(8)}


def resources(count, lines=0):
    more = b"".join(b"  key-%d: an ordinary value of some length\n" % n for n in range(lines))
    return {f"apps/{n % 100}/{n}.yaml": config_map(f"app-{n}", "value") + more for n in range(count)}


async def register(api, directory):
    for name in "blueprints", "sites":
        remote = create_repository(directory / f"{name}.git")
        # Or Git spends many seconds looking for deltas between random files.
        git(remote, "config", "core.bigFileThreshold", "512k")
        await api.register(name, remote, deployment=name == "sites")


async def lifecycle(api, name, files, step):
    """Takes a package from its push to an upgraded copy. `await step(name, call)` makes each large call."""
    blueprint, site = f"blueprints.{name}", f"sites.{name}"
    await api.create("blueprints", name)
    await step("push", api.put(f"{blueprint}.v1", {**files, EDITED: config_map("edited", "one")}))
    assert files.items() <= (await step("read", api.read(f"{blueprint}.v1"))).items()
    assert len((await step("diff", api.diff(f"{blueprint}.v1"))).diff.files) > len(files)
    await step("publish", api.publish(f"{blueprint}.v1"))
    await step("clone", api.clone(f"{blueprint}.v1", "sites", name))
    await api.publish(f"{site}.v1")
    await api.copy(f"{blueprint}.v1", "v2")
    await api.put(f"{blueprint}.v2", {EDITED: config_map("edited", "two")})
    await api.publish(f"{blueprint}.v2")
    assert not (await step("upgrade", api.upgrade(f"{site}.v1", "v2"))).conflicts
    assert b"key: two" in (await api.read(f"{site}.v2", EDITED))[EDITED]


async def refusals(api, directory):
    """Yields a name, the reason to expect, and a call that has yet to be awaited."""
    aliases = b"".join(b"  l%d: &l%d [%s]\n" % (n + 1, n + 1, b"*l%d, " % n * 10) for n in range(7))
    unreadable = {
        "bytes": {"a.bin": bytes(limits.PACKAGE_BYTES)},
        "files": {f"{n // 100}/{n}.txt": b"" for n in range(limits.PACKAGE_FILES)},
        "path-depth": {"d/" * limits.PATH_DEPTH + "a.txt": b""},
    }
    unusable = {
        "kptfile": {"Kptfile": KPTFILE + b"#" * limits.KPTFILE_BYTES},
        "path-length": {"/".join(["d" * 200] * 6): b""},
        "yaml-depth": {"a.yaml": config_map("a", "[" * limits.YAML_DEPTH + "]" * limits.YAML_DEPTH)},
        "yaml-aliases": {"a.yaml": config_map("a", "&l0 x") + aliases},
    }
    remote = create_repository(directory / "outside.git")
    for name, files in (unreadable | unusable).items():
        git(remote, "tag", f"{name}/v1", commit(remote, under(name, {"Kptfile": KPTFILE, **files})))
    await api.register("outside", remote)
    await api.create("sites", "small")
    draft, limit = "sites.small.v1", Reason.LIMIT_EXCEEDED
    for name, files in (unreadable | unusable).items():
        reason = Reason.INVALID_PATH if name.startswith("path") else limit
        yield f"push: {name}", reason, api.put(draft, files)
        if name in unreadable:
            yield f"read from Git: {name}", limit, api.read(f"outside.{name}.v1")
        reason = limit if name in unreadable else reason
        yield f"clone from Git: {name}", reason, api.clone(f"outside.{name}.v1", "sites", name)
    yield "message", limit, api.put(draft, {"a.bin": bytes(limits.MESSAGE_BYTES - 40)})
    annotations = {"annotations": {"note": "x" * limits.METADATA_BYTES}}
    yield "metadata", limit, api.update(draft, "metadata.annotations", metadata=annotations)
    yield "comment", limit, api.propose(draft, comment="x" * (limits.COMMENT_BYTES + 1))
    long_id = "x" * (limits.REQUEST_ID_BYTES + 1)
    yield "request id", Reason.INVALID_REQUEST, api.propose(draft, request_id=long_id)
    yield "selector", limit, api.list(labels="a," * (limits.SELECTOR_BYTES // 2) + "a")
    yield "targets", limit, roll_out(api, "outside.yaml-depth.v1", "many", limits.BATCH_ITEMS + 1)


async def roll_out(api, upstream, prefix, count):
    targets = [{"repository": "sites", "package_name": f"{prefix}-{n}"} for n in range(count)]
    request = RollOutRequest(namespace=api.namespace, source={"upstream": upstream}, targets=targets)
    return [item async for item in api.engine.RollOut(request)]

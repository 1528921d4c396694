"""Lists, watches, and what is left when everything but Git is lost."""

import shutil
from contextlib import aclosing

from lanai.engine.v1 import revision_calls_pb2 as calls
from lanai.engine.v1.review_pb2 import ChangeType
from lanai_core import states
from lanai_core.errors import Reason
from tests.support.api import WEB, Api, refused, under
from tests.support.server import Server


async def changes(stream, count):
    found = []
    async for event in stream:
        if event.type:
            kind = ChangeType.Name(event.type).removeprefix("CHANGE_TYPE_")
            found.append((kind, event.package_revision.metadata.name, event.cursor))
        if len(found) == count:
            return found
    raise AssertionError("the watch ended")


async def test_lists_are_paged_and_filtered(api):
    for package, tier in ("a", "edge"), ("a-b", "core"), ("dir/a", "edge"):
        await api.create("sites", package, metadata={"labels": {"tier": tier}})
    await api.propose("sites.a.v1")

    request = calls.ListPackageRevisionsRequest(namespace=api.namespace, page_size=2)
    pages = []
    while not pages or request.page_token:
        page = await api.engine.ListPackageRevisions(request)
        pages.append([revision.metadata.name for revision in page.package_revisions])
        request.page_token = page.next_page_token
    assert pages == [
        ["blueprints.web.main", "blueprints.web.v1"],
        ["sites.a-b.v1", "sites.a.v1"],
        ["sites.dir.a.v1"],
    ]

    assert await api.names(package_name="a") == ["sites.a.v1"]
    assert await api.names(labels="tier in (edge)", lifecycle=states.DRAFT) == ["sites.dir.a.v1"]
    assert await api.names(fields="spec.revision=0,spec.lifecycle!=Draft") == ["sites.a.v1"]
    assert await api.names(fields="metadata.name=sites.a-b.v1") == ["sites.a-b.v1"]
    with refused(Reason.INVALID_SELECTOR, "spec.colour"):
        await api.names(fields="spec.colour=red")
    with refused(Reason.REPOSITORY_NOT_FOUND):
        await api.names(repository="nowhere")


async def test_a_watch_starts_with_what_there_is_and_resumes(api, remotes):
    await api.create("sites", "a")
    async with aclosing(api.watch(repository="sites")) as stream:
        assert await changes(stream, 1) == [("ADDED", "sites.a.v1", "")]
        assert (await anext(stream)).initial_events_end
        await api.propose("sites.a.v1")
        ((_, _, cursor),) = await changes(stream, 1)

    await api.delete("sites.a.v1")
    remotes.commit("sites", under("outside", WEB))
    await api.sync("sites")
    async with aclosing(api.watch(cursor)) as stream:
        resumed = [event[:2] for event in await changes(stream, 2)]
    assert resumed == [("DELETED", "sites.a.v1"), ("ADDED", "sites.outside.main")]
    with refused(Reason.CURSOR_EXPIRED):
        await anext(api.watch("another.1"))


async def test_a_filtered_watch_sees_revisions_come_and_go(api):
    await api.create("sites", "a")
    async with aclosing(api.watch(await api.cursor(), lifecycle=states.PROPOSED)) as stream:
        await api.create("sites", "b")
        await api.propose("sites.a.v1")
        await api.update("sites.a.v1", metadata={"labels": {"a": "b"}})
        await api.reject("sites.a.v1")
        assert [event[0] for event in await changes(stream, 3)] == ["ADDED", "MODIFIED", "DELETED"]


async def test_git_alone_restores_everything(server, remotes, tmp_path):
    remotes.create("blueprints", under("web", WEB))
    remotes.git("blueprints", "tag", "web/v1", "main")
    remotes.create("sites")

    async def register(engine):
        api = Api(engine, "default")
        await api.register("blueprints", remotes.url("blueprints"))
        await api.register("sites", remotes.url("sites"), deployment=True)
        return api

    async def everything(api):
        return await api.list(), await api.history(package="sites.shop"), await api.read("sites.shop.next")

    metadata = {
        "labels": {"tier": "edge"},
        "annotations": {"note": "größer\n"},
        "finalizers": ["example.com/keep"],
    }
    with Server(tmp_path / "server", server.mode) as own:
        async with own.connect() as engine:
            api = await register(engine)
            await api.clone("blueprints.web.v1", "sites", "shop", metadata=metadata)
            await api.publish("sites.shop.v1")
            await api.copy("sites.shop.v1", "next", metadata=metadata)
            await api.propose("sites.shop.next")
            await api.reject("sites.shop.next", comment="not yet")
            await api.delete("sites.shop.next")
            await api.propose_deletion("sites.shop.v1")
            before = await everything(api)
        own.stop()
        shutil.rmtree(own.data_directory)
        async with own.start().connect() as engine:
            assert await everything(await register(engine)) == before

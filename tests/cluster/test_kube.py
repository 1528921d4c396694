"""lanai_kube, and the cluster's DNS."""

import asyncio
import contextlib

from lanai_kube.client import Kube
from lanai_kube.kinds import Kind, Selector
from lanai_kube.mirror import Mirror
from tests.cluster.functions import soon
from tests.cluster.harness import images

CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")


class Link:
    """A way to the API server that can be cut."""

    def __init__(self, address):
        self.address, self.writers, self.is_up = address, [], True

    async def serve(self, reader, writer):
        if not self.is_up:
            writer.close()
            return
        far_reader, far_writer = await asyncio.open_connection(self.address, 6443)
        self.writers += [writer, far_writer]
        await asyncio.gather(self.copy(reader, far_writer), self.copy(far_reader, writer))

    async def copy(self, reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(65536):
                writer.write(data)

    def cut(self):
        self.is_up = False
        for writer in self.writers:
            writer.transport.abort()


async def test_a_mirror_catches_up_after_an_outage(cluster, tmp_path):
    def put(name, value):
        metadata = {"name": name, "namespace": "default", "labels": {"mirrored": "yes"}}
        cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"key": value}})

    def values():
        return {one["metadata"]["name"]: one["data"]["key"] for one in mirror}

    link, changes = Link(cluster.address), []
    async with await asyncio.start_server(link.serve, cluster.address, 0) as server:
        port = server.sockets[0].getsockname()[1]
        (tmp_path / "config").write_text(cluster.kubeconfig.read_text().replace(":6443", f":{port}"))
        kube = await Kube.connect(str(tmp_path / "config"))
        mirror = Mirror(kube, CONFIG_MAP, selector=Selector("mirrored=yes"), on_change=changes.append)
        undefined = Mirror(kube, Kind("absent.example/v1", "Absent", "absents"))
        put("same", "1")
        await mirror.start()
        await undefined.start()
        put("changed", "1")
        put("deleted", "1" * 500_000)
        await soon(lambda: len(changes) == 3, "the watch")
        link.cut()
        put("changed", "2")
        cluster.kubectl("delete", "configmap", "deleted")
        link.is_up = True
        await soon(lambda: len(changes) == 5, "the new copy")
        assert values() == {"same": "1", "changed": "2"} and not list(undefined)
        assert set(changes[3:]) == {("default", "changed"), ("default", "deleted")}
        for opened in (mirror, undefined, kube):
            await opened.close()
        link.cut()


def test_pods_resolve_services(cluster):
    image = images.push_files(
        cluster, f"{cluster.registry}/tools:v1", {"busybox": images.BUSYBOX}, ["/busybox"]
    )
    name = "kubernetes.default.svc.cluster.local"
    cluster.kubectl("run", "lookup", f"--image={image}", "--restart=Never", "--", "nslookup", "-type=a", name)
    cluster.kubectl("wait", "pod/lookup", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=90s")
    assert cluster.kubectl("get", "service", "kubernetes", "-ojsonpath={.spec.clusterIP}") in cluster.kubectl(
        "logs", "lookup"
    )

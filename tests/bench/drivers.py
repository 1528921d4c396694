"""Lanai through gRPC, JSON and the SDK, each with the methods of `tests.peers.porch.Porch`.

`seconds` is a running total of the time spent in calls.
"""

import http.client
import itertools
import json
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import grpc
from google.api import annotations_pb2
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from lanai.engine.v1 import engine_pb2, engine_pb2_grpc
from lanai_rpc.client import CHANNEL_OPTIONS
from lanai_sdk import Client

METHODS = engine_pb2.DESCRIPTOR.services_by_name["CaDEngine"].methods_by_name
WATCH = "WatchPackageRevisions"


class Driver:
    def __init__(self, server, namespace="default"):
        self.server, self.namespace = server, namespace
        self.seconds = 0.0
        self._known = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    @contextmanager
    def _timed(self):
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start

    def _keep(self, revision):
        self._known[revision.metadata.name] = revision
        return revision.metadata.name

    def _version(self, name):
        return (self._known.get(name) or self.get(name)).metadata.resource_version


class Grpc(Driver):
    """A blocking stub. `drafts` is the storage of the repositories that it registers."""

    def __init__(self, server, namespace="default", drafts=None):
        super().__init__(server, namespace)
        self._drafts = drafts
        self._authorization = ("authorization", f"Bearer {server.token}")
        self._connect()

    def _connect(self):
        # Its own connection, as a client in another process would have.
        options = [*CHANNEL_OPTIONS, ("grpc.use_local_subchannel_pool", 1)]
        self._connection = grpc.insecure_channel(self.server.address, options)
        self._stub = engine_pb2_grpc.CaDEngineStub(self._connection)

    def __exit__(self, *_):
        self._connection.close()

    def another(self):
        return type(self)(self.server, self.namespace, self._drafts)

    def perform(self, method, **fields):
        """Returns the replies of all pages, or all of a stream. A watch ends with its first event."""
        replies = [self._call(method, **fields)]
        while token := getattr(replies[-1], "next_page_token", ""):
            replies.append(self._call(method, **fields, page_token=token))
        if METHODS[method].server_streaming:
            (replies,) = replies
            assert replies and not any(reply.HasField("error") for reply in replies), replies
        return replies

    def _call(self, method, **fields):
        kind = METHODS[method].input_type
        fields |= {"namespace": self.namespace} if "namespace" in kind.fields_by_name else {}
        return self._send(METHODS[method], GetMessageClass(kind)(**fields))

    def _send(self, method, request):
        with self._timed():
            reply = getattr(self._stub, method.name)(request, metadata=[self._authorization])
            if not method.server_streaming:
                return reply
            replies = list(itertools.islice(reply, 1 if method.name == WATCH else None))
        reply.cancel()
        return replies

    def _write(self, method, **fields):
        reply = self._call(method, **fields)
        assert reply.changed and not reply.conflicts, reply
        return self._keep(reply.package_revision)

    def register(self, name, url, login=None, deployment=False):
        spec = {"git": {"repo": url}, "deployment": deployment}
        spec |= {"drafts": self._drafts} if self._drafts else {}
        credentials = login and dict(zip(("username", "password"), login, strict=True))
        repository = {"metadata": {"name": name}, "spec": spec}
        self._call("RegisterRepository", repository=repository, credentials=credentials)

    def unregister(self, name):
        self._call("UnregisterRepository", name=name)

    def sync(self, name):
        self._call("SyncRepository", name=name)

    def list(self, repository, package=None):
        selector = {"repository": repository, "package_name": package}
        pages = self.perform("ListPackageRevisions", selector=selector)
        return [revision for page in pages for revision in page.package_revisions]

    def get(self, name):
        return self._known[self._keep(self._call("GetPackageRevision", name=name))]

    def create(self, repository, package, workspace, task):
        spec = {"repository": repository, "package_name": package, "workspace_name": workspace}
        return self._write("CreatePackageRevision", package_revision={"spec": {**spec, "tasks": [task]}})

    def clone(self, upstream, repository, package):
        return self.create(repository, package, "v1", {"clone": {"upstream": upstream}})

    def upgrade(self, local, workspace, old, new):
        spec = self._known[local].spec
        task = {"local": local, "old_upstream": old, "new_upstream": new}
        return self.create(spec.repository, spec.package_name, workspace, {"upgrade": task})

    def read(self, name):
        reply = self._call("ReadFiles", name=name)
        self._keep(reply.package_revision)
        return {path: file.data for path, file in reply.files.items()}

    def update(self, name, files):
        files = {path: {"data": data} for path, data in files.items()}
        self._write("UpdateFiles", name=name, resource_version=self._version(name), files=files)

    def propose(self, name):
        self._write("ProposePackageRevision", name=name, resource_version=self._version(name))

    def approve(self, name):
        self._write("ApprovePackageRevision", name=name, resource_version=self._version(name))

    def delete(self, name):
        self._call("DeletePackageRevision", name=name)


class Json(Grpc):
    """One kept-alive HTTP connection. As with Porch, only the exchange counts."""

    def _connect(self):
        self._connection = http.client.HTTPConnection(self.server.address)

    def _send(self, method, request):
        rule = method.GetOptions().Extensions[annotations_pb2.http]
        verb = rule.WhichOneof("pattern")
        fields = json_format.MessageToDict(request, preserving_proto_field_name=True)
        path = getattr(rule, verb).format(namespace=fields.pop("namespace", ""), name=fields.pop("name", ""))
        body = json.dumps(fields).encode() if rule.body else None
        if not rule.body:
            fields |= {f"selector.{key}": value for key, value in fields.pop("selector", {}).items()}
            path += f"?{urlencode(fields)}"
        with self._timed():
            self._connection.request(verb.upper(), path, body, dict([self._authorization]))
            reply = self._connection.getresponse()
            text = reply.readline() if method.name == WATCH else reply.read()
        if method.name == WATCH:
            self._connection.close()
        assert reply.status == 200, text
        message = GetMessageClass(method.output_type)
        if method.server_streaming:
            return [json_format.Parse(line, message()) for line in text.splitlines()]
        return json_format.Parse(text, message())


class Sdk(Driver):
    def __init__(self, server, namespace="default"):
        super().__init__(server, namespace)
        self._client = Client(server.address, token=server.token, namespace=namespace)

    def __exit__(self, *_):
        self._client.close()

    def _call(self, method, *arguments, **options):
        with self._timed():
            return getattr(self._client, method)(*arguments, **options)

    def _write(self, method, *arguments, **options):
        return self._keep(self._call(method, *arguments, **options).package_revision)

    def register(self, name, url, directory=""):
        self._call("register_repository", url, name, directory=directory)

    def sync(self, name):
        self._call("sync_repository", name)

    def list(self, repository, package=""):
        with self._timed():
            return list(self._client.list_revisions(repository=repository, package_name=package))

    def get(self, name):
        return self._known[self._keep(self._call("get_revision", name))]

    def init(self, repository, package):
        return self._write("init", repository, package, description=package)

    def clone(self, upstream, repository, package):
        return self._write("clone", upstream, repository, package)

    def copy(self, source, workspace):
        return self._write("copy", source, workspace)

    def upgrade(self, local, workspace, old, new):
        return self._write("upgrade", local, workspace, to=new)

    def read(self, name):
        contents = self._call("read_files", name)
        self._keep(contents.revision)
        return {path: file.data for path, file in contents.files.items()}

    def update(self, name, files):
        self._write("replace_files", name, self._version(name), files)

    def propose(self, name):
        self._write("propose", name)

    def approve(self, name):
        self._write("approve", name, self._version(name))

    def propose_deletion(self, name):
        self._write("propose_deletion", name)

    def delete(self, name):
        self._call("delete", name)

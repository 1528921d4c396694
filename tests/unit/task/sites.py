"""A blueprint, and sites that are edited copies of it."""

from lanai.engine.v1 import revision_pb2 as revisions
from lanai_core.files import File
from lanai_merge import conflict_file
from lanai_yaml import load
from tests.unit.task.driver import KPTFILE, config_map, edited, package, without
from tests.unit.task.test_tasks import SET_NAMESPACE

FAST_FORWARD = revisions.UPGRADE_STRATEGY_FAST_FORWARD
REPLACE = revisions.UPGRADE_STRATEGY_FORCE_DELETE_REPLACE
COPY = revisions.UPGRADE_STRATEGY_COPY_MERGE
RECORD = conflict_file.PATH

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args: [a]
        livenessProbe:
          tcpSocket: {port: 80}
      - name: proxy
        image: proxy:1
"""
PROXY = "      - name: proxy\n        image: proxy:1\n"
PROBE = "        livenessProbe:\n          tcpSocket: {port: 80}\n"
CONTAINER = "spec.template.spec.containers[name=web]"
V1 = package(
    {
        "web.yaml": WEB,
        "app.yaml": config_map(a="one", b="one"),
        "package-context.yaml": config_map("kptfile.kpt.dev", name="example"),
        "README.md": "one\n",
        "logo.png": File(b"\0one"),
        "sub/Kptfile": KPTFILE,
        "sub/db.yaml": config_map("db", c="one"),
    },
    SET_NAMESPACE,
)


def change(path, old, new):
    return lambda files: edited(files, path, old, new)


def delete(path):
    return lambda files: without(files, path)


def add(path, text):
    return lambda files: files | {path: File(text.encode())}


async def site(tasks, edit=dict, blueprint=V1):
    clone = (await tasks.clone(blueprint)).files
    return (await tasks.push(clone, edit(clone))).files


def values(files):
    return {
        path: load(file.data) if path.endswith(".yaml") else file
        for path, file in without(files, "Kptfile").items()
    }

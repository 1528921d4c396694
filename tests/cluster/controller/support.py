"""What the controller's tests share."""

import re

import pytest

from lanai_sdk.types import Action
from tests.cluster.control_plane import Refused

INIT = {"init": {"description": "A test"}}
LATEST = "porch.kpt.dev/latest-revision"
KPTFILE = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: web\n"
CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  size: {}\n"
WEB = {"web/Kptfile": KPTFILE, "web/config.yaml": CONFIG.format("small")}


def clone(name):
    return {"cloneFrom": {"upstreamRef": {"name": name}}}


def refused(words):
    return pytest.raises(Refused, match=re.escape(words))


def publish(space, package, repository="repo"):
    """Through the API. Returns once it is a resource."""
    name = space.api.init(repository, package).package_revision.metadata.name
    space.api.publish(name)
    space.ready(name, "Published")
    return name


def text(space, name, path):
    return space.api.read_files(name).files[path].data.decode()


def actions(space, name):
    return [(Action.Name(one.action).removeprefix("ACTION_"), one.actor) for one in space.api.history(name)][
        ::-1
    ]

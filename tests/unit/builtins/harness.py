"""Runs a builtin on YAML text, as the renderer does."""

import textwrap
from typing import NamedTuple

import pytest

from lanai_functions import Call, FunctionFailed, Resource, images, lookup
from lanai_yaml import dump, load, parse


class Ran(NamedTuple):
    text: str
    call: Call

    @property
    def documents(self):
        return load(self.text)

    @property
    def messages(self):
        return [result.message for result in self.call.results]


def resource(type_, name, namespace=None, *, labels=None, annotations=None, **fields):
    api_version, _, kind = type_.rpartition("/")
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value is not None}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(data=(), name="config", **more):
    return resource("v1/ConfigMap", name, data=dict(data, **more))


def custom(kind, **fields):
    return resource(f"fn.kpt.dev/v1alpha1/{kind}", "config") | fields


def thing(spec):
    """A resource as text, with these lines as its spec."""
    head = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: thing\nspec:\n"
    return head + textwrap.indent(textwrap.dedent(spec).strip("\n") + "\n", "  ")


def run(image, config, *resources, path="all.yaml"):
    """`resources` is one text, or documents as plain data."""
    file = parse(resources[0] if isinstance(resources[0], str) else dump(*resources), path)
    builtin = lookup.find(*images.resolve(image, ""))
    given = [Resource(node, path, index, "") for index, node in enumerate(file.documents)]
    config = config and Resource(parse(dump(config), "config.yaml").documents[0], "config.yaml", 0, "")
    call = Call(given, config, builtin.version)
    builtin.run(call)
    return Ran(file.dump().decode(), call)


def failure(*arguments):
    with pytest.raises(FunctionFailed) as caught:
        run(*arguments)
    return caught.value

"""Small packages, and a render in the test's own process."""

import contextlib
import textwrap

from lanai_core.files import File, overlay
from lanai_evaluator.host import Host
from lanai_evaluator.render import render
from lanai_yaml import load

KPTFILE = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\n"
LABELS = "image: set-labels:v0.1.5, configMap: {tier: web}"
SCRIPT = "image: 'starlark:v0.5', configPath: script.yaml"


class InProcess(Host):
    """`function` stands for the runtimes after the builtins."""

    def __init__(self, function=None):
        super().__init__()
        self.function = function

    def script(self):
        return contextlib.nullcontext()

    def run(self, image, constraint, resource_list):
        return self.function(resource_list) if self.function else "Get a runtime."


def kptfile(*mutators, validators=(), annotations=""):
    text = KPTFILE + (f"  annotations: {{{annotations}}}\n" if annotations else "") + "pipeline:\n"
    for group, steps in ("mutators", mutators), ("validators", validators):
        text += f"  {group}:\n" * bool(steps) + "".join(f"    - {{{step}}}\n" for step in steps)
    return text


def resource(name, kind="ConfigMap", rest=""):
    return f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{rest}"


def script(source):
    body = textwrap.indent(textwrap.dedent(source).strip("\n"), "  ")
    return f"apiVersion: fn.kpt.dev/v1alpha1\nkind: StarlarkRun\nmetadata:\n  name: s\nsource: |\n{body}\n"


def as_files(texts):
    return {path: File(text.encode()) if isinstance(text, str) else text for path, text in texts.items()}


class Rendered:
    def __init__(self, texts, function=None):
        before = as_files(texts)
        self.put, self.deleted, self.runs, self.error = render(InProcess(function), before)
        self.files = overlay(before, self.put, self.deleted)

    def text(self, path):
        return self.files[path].data.decode()

    def data(self, path):
        return load(self.files[path].data)[0]

    def labelled(self):
        return sorted(path for path in self.files if "tier" in self.data(path)["metadata"].get("labels", {}))


def run_script(source, **others):
    files = {f"{name}.yaml": text for name, text in others.items()}
    return Rendered({"Kptfile": kptfile(SCRIPT), "script.yaml": script(source), **files})

"""Packages to render. A different `salt` changes every resource, before and after rendering."""

import textwrap

import yaml

from tests.support.api import WEB

CATALOG = "ghcr.io/kptdev/krm-functions-catalog"
SCRIPT = """\
for item in ctx.resource_list["items"]:
  if item["kind"] == "Deployment":
    item["spec"]["template"]["spec"]["priorityClassName"] = "%s"
"""
REPLACEMENT = """\
apiVersion: fn.kpt.dev/v1alpha1
kind: ApplyReplacements
metadata:
  name: region
  annotations:
    config.kubernetes.io/local-config: "true"
replacements:
  - source: {kind: ConfigMap, name: setters, fieldPath: data.region}
    targets:
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.serviceAccountName]
        options: {create: true}
"""
VARIABLE = "- name: SETTING_{0}\n  value: the-value-of-setting-number-{0}\n"


def small(salt):
    """The `web` blueprint: five files and two functions."""
    return {name: data.replace(b"eu-west", salt.encode()) for name, data in WEB.items()} | {
        "deployment.yaml": _deployment("web", salt, 0)
    }


def medium(salt):
    """Ten files and 13 functions."""
    return _package(salt, 5, 0)


def large(salt):
    """Thirty Deployments, 550 kB in all, and 13 functions."""
    return _package(salt, 30, 211)


SAMPLES = {"small": small, "10 files, 13 functions": medium, "30 Deployments, 550 kB, 13 functions": large}


def _package(salt, deployments, variables):
    files = {name: data for name, data in small(salt).items() if name != "deployment.yaml"}
    files |= {f"web-{n}.yaml": _deployment(f"web-{n}", salt, variables) for n in range(deployments)}
    kptfile = yaml.safe_load(WEB["Kptfile"])
    kptfile["pipeline"]["mutators"] += _steps(salt)
    return files | {
        "Kptfile": yaml.safe_dump(kptfile, sort_keys=False).encode(),
        "copy.yaml": REPLACEMENT.encode(),
    }


def _deployment(name, salt, variables):
    more = textwrap.indent("".join(map(VARIABLE.format, range(variables))), " " * 12)
    text = WEB["deployment.yaml"].decode().replace("name: web", f"name: {name}", 1)
    return text.replace("env:\n", f"env:\n{more}").replace("name: REGION", f"name: REGION_{salt}").encode()


def _steps(salt):
    """Eleven more, at versions that Porch has as builtins where it has any."""

    def step(image, **config):
        return {
            "image": f"{CATALOG}/{image}",
            "configMap": {k.replace("_", "-"): v for k, v in config.items()},
        }

    return [
        step("set-labels:v0.1.5", tier="front"),
        step("set-labels:v0.1.5", release=salt),
        step("set-annotations:v0.1.4", owner="platform"),
        step("set-annotations:v0.1.4", change=salt),
        step("search-replace:v0.2.0", by_value="128Mi", put_value="256Mi"),
        step("search-replace:v0.2.0", by_path="spec.**.containerPort", put_value="8080"),
        {"image": f"{CATALOG}/apply-replacements:v0.1.1", "configPath": "copy.yaml"},
        step("starlark:v0.4.3", source=SCRIPT % "normal"),
        step("starlark:v0.4.3", source=SCRIPT % salt),
        step("apply-setters:v0.2.0", replicas="4"),
        step("set-namespace:v0.4.1", namespace=salt),
    ]

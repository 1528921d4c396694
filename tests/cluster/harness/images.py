"""Builds images and pushes them to the cluster's registries. No base image comes from outside."""

import importlib.metadata
import io
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from tests.cluster.harness.cluster import run

BUSYBOX = Path("/usr/bin/busybox")
ROOT = Path(__file__).resolve().parents[3]


def crane(cluster, *arguments):
    trust = {"SSL_CERT_FILE": str(cluster.ca_file), "DOCKER_CONFIG": str(cluster.docker_config.parent)}
    return run("crane", *arguments, environment=trust).strip()


def push_files(cluster, image, files, entrypoint, arguments=()):
    """A FROM-scratch image of executable files, each given as a path or as text."""
    with tempfile.NamedTemporaryFile(suffix=".tar") as layer:
        with tarfile.open(layer.name, "w") as archive:
            for name, content in files.items():
                data = content.read_bytes() if isinstance(content, Path) else content.encode()
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(data), 0o755
                archive.addfile(entry, io.BytesIO(data))
        crane(cluster, "append", "--oci-empty-base", "--new_layer", layer.name, "--new_tag", image)
    platform = "linux/" + ("arm64" if "aarch64" in sysconfig.get_platform() else "amd64")
    command = [f"--entrypoint={','.join(entrypoint)}", *(f"--cmd={one}" for one in arguments)]
    crane(cluster, "mutate", f"--set-platform={platform}", *command, image)
    return image


def push_dockerfile(cluster, image, dockerfile, context=ROOT, **build_arguments):
    arguments = [f"--build-arg={name}={value}" for name, value in build_arguments.items()]
    ignored = Path(f"{dockerfile}.dockerignore")
    arguments += [f"--ignorefile={ignored}"] if ignored.exists() else []
    offline = ["--pull-never", "--network=host", "--layers=false"]
    run("podman", "build", *offline, *arguments, f"--file={dockerfile}", f"--tag={image}", context)
    run("podman", "push", f"--authfile={cluster.docker_config}", image)
    return image


def python_base(name, distributions, programs=()):
    """Stands in for `python:3-slim`: this Python, with pip and these distributions already installed."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    standard = Path(sysconfig.get_path("stdlib"))
    files = {"usr/local/bin/python3": Path(sys.executable).resolve(), "bin/busybox": BUSYBOX}
    files |= {f"usr/local/bin/{Path(program).name}": Path(program) for program in programs}
    for part in standard.iterdir():
        if part.name not in ("site-packages", "test") and not part.name.startswith("config-"):
            for path in part.rglob("*") if part.is_dir() else [part]:
                if path.is_file() and ".opt-" not in path.name:
                    files[f"usr/local/lib/{version}/{path.relative_to(standard)}"] = path
    for distribution in _with_dependencies(["pip", *distributions]):
        for path in distribution.files:
            if ".." not in path.parts and path.locate().is_file():
                files[f"usr/local/lib/{version}/site-packages/{path}"] = path.locate()
    native = [path for target, path in files.items() if target.endswith(".so") or "/local/bin/" in target]
    listed = subprocess.run(["ldd", *native], capture_output=True, text=True).stdout
    for library in set(re.findall(r"(/\S+) \(0x", listed)):
        place = library if Path(library).name.startswith("ld-") else f"/lib/{Path(library).name}"
        files[place.lstrip("/")] = Path(library)
    with tempfile.NamedTemporaryFile(suffix=".tar") as layer:
        with tarfile.open(layer.name, "w", dereference=True) as archive:
            for target, path in files.items():
                archive.add(path, target)
            for applet in run(BUSYBOX, "--list").split():
                link = tarfile.TarInfo(f"bin/{applet}")
                link.type, link.linkname = tarfile.SYMTYPE, "busybox"
                if applet != "busybox":
                    archive.addfile(link)
            temporary = tarfile.TarInfo("tmp")
            temporary.type, temporary.mode = tarfile.DIRTYPE, 0o1777
            archive.addfile(temporary)
        run("podman", "import", "--change=ENV=PATH=/usr/local/bin:/bin", layer.name, name)
    return name


def push_wrapper(cluster):
    needs = ["googleapis-common-protos", "grpcio-health-checking", "grpcio-reflection"]
    base = python_base("localhost/python-for-wrapper", needs)
    image = f"{cluster.registry}/lanai-wrapper:test"
    return push_dockerfile(cluster, image, ROOT / "deploy/wrapper/Dockerfile", PYTHON_IMAGE=base)


def _with_dependencies(names):
    found, pending = {}, [Requirement(name) for name in names]
    while pending:
        wanted = pending.pop()
        distribution = importlib.metadata.distribution(wanted.name)
        if (distribution.name, *wanted.extras) not in found:
            found[distribution.name, *wanted.extras] = distribution
            for needed in map(Requirement, distribution.requires or ()):
                extras = ({"extra": extra} for extra in ("", *wanted.extras))
                if not needed.marker or any(map(needed.marker.evaluate, extras)):
                    pending.append(needed)
    return found.values()

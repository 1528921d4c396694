"""Builds images and pushes them to the cluster's registries. No base image comes from outside."""

import functools
import importlib.metadata
import io
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from tests.cluster.harness.cluster import run
from tests.support import needs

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
    offline = ["--pull-never", "--network=host", "--layers=false"]
    run("podman", "build", *offline, *arguments, f"--file={dockerfile}", f"--tag={image}", context)
    run("podman", "push", "--compression-format=zstd", f"--authfile={cluster.docker_config}", image)
    return image


def python_base(name, distributions, programs=None):
    """Stands in for `python:3-slim`: this Python, with pip and these distributions already installed."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    standard = Path(sysconfig.get_path("stdlib"))
    programs = {"usr/local/bin/python3": Path(sys.executable).resolve(), **(programs or {})}
    files = {"usr/local/bin/python": programs["usr/local/bin/python3"]}
    for part in standard.iterdir():
        if part.name not in ("site-packages", "test") and not part.name.startswith("config-"):
            for path in part.rglob("*") if part.is_dir() else [part]:
                if path.is_file() and ".opt-" not in path.name:
                    files[f"usr/local/lib/{version}/{path.relative_to(standard)}"] = path
    for distribution in _with_dependencies(["pip", *distributions]):
        for path in distribution.files:
            if ".." not in path.parts and path.locate().is_file():
                files[f"usr/local/lib/{version}/site-packages/{path}"] = path.locate()
    return base(name, programs, files)


def base(name, programs, files=None):
    """A local image of busybox, these files, and these programs with the libraries that they need."""
    files = {"bin/busybox": BUSYBOX, **programs, **(files or {})}
    native = [path for target, path in files.items() if target.endswith(".so") or target in programs]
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


@functools.cache
def push_wrapper(cluster):
    image = f"{cluster.registry}/lanai-wrapper:test"
    return push_dockerfile(cluster, image, ROOT / "deploy/wrapper/Dockerfile", PYTHON_IMAGE=wrapper_base())


@functools.cache
def lanai_base():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return python_base("localhost/python-for-lanai", project["dependencies"])


def git_base():
    core = Path(run("git", "--exec-path").strip())
    git = [Path(shutil.which("git")), core / "git", core / "git-http-backend"]
    programs = {"usr/local/bin/git": git[0], **{str(path).lstrip("/"): path for path in git[1:]}}
    return python_base("localhost/python-with-git", [], programs)


@functools.cache
def wrapper_base():
    wanted = ["googleapis-common-protos", "grpcio-health-checking", "grpcio-reflection"]
    return python_base("localhost/python-for-wrapper", wanted)


@functools.cache
def push_lanai(cluster):
    image = f"{cluster.registry}/lanai:test"
    return push_dockerfile(cluster, image, ROOT / "deploy/Dockerfile", PYTHON_IMAGE=lanai_base())


@functools.cache
def push_redis(cluster):
    program = Path(needs.program("redis-server")).resolve()
    image = base(f"{cluster.registry}/redis:test", {"usr/local/bin/redis-server": program})
    run("podman", "push", "--compression-format=zstd", image)
    return image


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

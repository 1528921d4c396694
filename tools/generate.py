"""Generates libs/lanai from protos/. With --check, fails if what is there is out of date."""

import filecmp
import shutil
import sys
import tempfile
from importlib import resources
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
GOOGLEAPIS = ROOT / ".build" / "googleapis"
TARGET = ROOT / "libs" / "lanai"
PUBLIC = "lanai/engine/v1/engine.proto"


def copy_googleapis() -> None:
    folder = GOOGLEAPIS / "google" / "api"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("annotations.proto", "http.proto", "httpbody.proto"):
        (folder / name).write_bytes((resources.files("google.api") / name).read_bytes())


def run_protoc(*arguments: str) -> None:
    includes = [PROTOS, GOOGLEAPIS, resources.files("grpc_tools") / "_proto"]
    if protoc.main(["protoc", *(f"-I{path}" for path in includes), *arguments]):
        sys.exit("protoc failed")


def module_of(file: FileDescriptorProto) -> str:
    return file.name.removesuffix(".proto").replace("/", ".") + "_pb2"


def interfaces(file: FileDescriptorProto, classes: dict[str, str]) -> str:
    """An abstract class for each service. Servicers and remote clients both implement it."""
    modules = {module_of(file)}
    body = []
    for service in file.service:
        body += ["", "", f"class {service.name}(abc.ABC):"]
        body.append(
            f'    DESCRIPTOR: ClassVar[Any] = {module_of(file)}.DESCRIPTOR.services_by_name["{service.name}"]'
        )
        for method in service.method:
            request, reply = classes[method.input_type], classes[method.output_type]
            modules |= {request.rpartition(".")[0], reply.rpartition(".")[0]}
            head = f"def {method.name}(self, request: {request})"
            signature = (
                f"{head} -> Stream[{reply}]" if method.server_streaming else f"async {head} -> {reply}"
            )
            body += ["", "    @abc.abstractmethod", f"    {signature}: ..."]
    top = [f"# Generated from {file.name}. Do not edit.", "import abc"]
    top.append("from collections.abc import AsyncIterator as Stream")
    top.append("from typing import Any, ClassVar")
    return "\n".join([*top, *(f"import {module}" for module in sorted(modules)), *body, ""])


def generate(out: Path) -> None:
    names = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.rglob("*.proto"))
    descriptors = out / "descriptors"
    run_protoc(f"--python_out={out}", f"--pyi_out={out}", f"-o{descriptors}", "--include_imports", *names)
    run_protoc(f"--grpc_python_out={out}", PUBLIC)
    files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    classes = {f".{f.package}.{m.name}": f"{module_of(f)}.{m.name}" for f in files for m in f.message_type}
    for file in files:
        if file.service:
            (out / file.name.replace(".proto", "_api.py")).write_text(interfaces(file, classes))
    for folder in [out / "lanai", *filter(Path.is_dir, (out / "lanai").rglob("*"))]:
        (folder / "__init__.py").touch()
    (out / "lanai" / "py.typed").touch()


def contents(folder: Path) -> set[Path]:
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found}


def main() -> None:
    copy_googleapis()
    with tempfile.TemporaryDirectory() as temporary:
        generate(Path(temporary))
        fresh = Path(temporary) / "lanai"
        wanted, present = contents(fresh), contents(TARGET)
        _, changed, missing = filecmp.cmpfiles(fresh, TARGET, sorted(map(str, wanted)), shallow=False)
        extra = sorted(map(str, present - wanted))
        if "--check" in sys.argv and (stale := changed + missing + extra):
            sys.exit(f"Generated code is out of date; run `make generate`: {', '.join(stale)}")
        for name in changed + missing:
            (TARGET / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(fresh / name, TARGET / name)
        for name in extra:
            (TARGET / name).unlink()


if __name__ == "__main__":
    main()

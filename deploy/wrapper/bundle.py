"""Packs the wrapper server with this Python and its C libraries, so that it starts in an empty image.

python bundle.py DIRECTORY
DIRECTORY/lib/ld.so --library-path DIRECTORY/lib DIRECTORY/bin/python3 -I -S -m lanai_wrapper
"""

from __future__ import annotations

import importlib
import py_compile
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

_ENTRIES = ("lanai_wrapper.__main__", "lanai_wrapper.install", "lanai_wrapper.service")
# Loaded only once the server runs.
_LATE = ("concurrent.futures.thread", "encodings.ascii", "encodings.idna", "encodings.latin_1", "runpy")
_STANDARD = Path(sysconfig.get_path("stdlib"))
_UNUSED = {"site-packages", "test", "tests", "idlelib", "tkinter", "lib2to3", "ensurepip", "pydoc_data"}


def build(bundle: Path) -> None:
    for name in (*_ENTRIES, *_LATE):
        importlib.import_module(name)
    major, minor = sys.version_info[:2]
    modules = bundle / f"lib/python{major}.{minor}"
    (modules / "lib-dynload").mkdir(parents=True)
    python = Path(sys.executable).resolve()
    _copy(python, bundle / "bin/python3")
    native = [python]
    # The whole standard library, for what it imports lazily. One file is quick to copy into each pod.
    with zipfile.ZipFile(bundle / f"lib/python{major}{minor}.zip", "w") as archive:
        loaded = {Path(getattr(module, "__file__", None) or "") for module in list(sys.modules.values())}
        for source in sorted(_STANDARD.rglob("*.py")):
            relative = source.relative_to(_STANDARD)
            if _UNUSED.isdisjoint(relative.parts) and source.stem != "sitecustomize":
                # Python compiles the rest if it ever needs them.
                if source in loaded:
                    compiled = _compile(source, bundle / "scratch.pyc")
                    archive.write(compiled, relative.with_suffix(".pyc"))
                    compiled.unlink()
                else:
                    archive.write(source, relative, zipfile.ZIP_DEFLATED, 1)
    for name, module in list(sys.modules.items()):
        source = Path(getattr(module, "__file__", None) or "")
        is_standard = name.partition(".")[0] in sys.stdlib_module_names or source.parent.name == "lib-dynload"
        if name == "__main__" or getattr(module, "__name__", "") != name or source.parent == _STANDARD:
            continue
        package = name.split(".") if source.stem == "__init__" else name.split(".")[:-1]
        if source.suffix == ".so":
            _copy(source, modules.joinpath(*(["lib-dynload"] if is_standard else package), source.name))
            native.append(source)
        elif source.suffix == ".py" and not is_standard:
            # With its siblings, which it may import lazily.
            for sibling in source.parent.glob("*.py") if package else [source]:
                target = modules.joinpath(*package, sibling.name + "c")
                if not target.exists():
                    _compile(sibling, target)
    _copy_libraries(native, bundle / "lib")


def _copy_libraries(programs: list[Path], into: Path) -> None:
    maps = Path("/proc/self/maps").read_text()
    loader = re.findall(r"/\S*/ld-(?:linux|musl)\S*", maps)[0]
    _copy(Path(loader), into / "ld.so")
    for program in programs:
        listed = subprocess.run([loader, "--list", program], capture_output=True, text=True, check=True)
        for name, path in re.findall(r"^\s*([^/\s]+) => (/\S+)", listed.stdout, re.MULTILINE):
            if not (into / name).exists():
                _copy(Path(path), into / name)


def _compile(source: Path, target: Path) -> Path:
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(str(source), str(target), source.name, doraise=True, invalidation_mode=unchecked)
    return target


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)


if __name__ == "__main__":
    build(Path(sys.argv[1]))

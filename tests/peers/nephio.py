"""The packages of the Nephio catalog, on its main branch and at its tags."""

import io
import subprocess
import tarfile
import tempfile

from lanai_core.files import EXECUTABLE, REGULAR, File
from lanai_functions import images, lookup
from lanai_yaml import parse


def packages(bundle):
    """Yields `path@main` or `path@version`, and the files. A subpackage also comes on its own."""
    with tempfile.TemporaryDirectory() as mirror:

        def git(*arguments):
            return subprocess.run(["git", "-C", mirror, *arguments], check=True, capture_output=True).stdout

        subprocess.run(["git", "clone", "--quiet", "--mirror", bundle, mirror], check=True)
        places = [(path, "main", "main") for path in _package_paths(git, "main")]
        for tag in git("tag").decode().split():
            top, _, version = tag.rpartition("/")
            places += [
                (path, version, tag) for path in _package_paths(git, tag) if f"{path}/".startswith(f"{top}/")
            ]
        for path, version, ref in places:
            with tarfile.open(fileobj=io.BytesIO(git("archive", f"{ref}:{path}"))) as archive:
                files = {
                    member.name: File(archive.extractfile(member).read(), _mode(member))
                    for member in archive
                    if member.isfile()
                }
            yield f"{path}@{version}", files


def _mode(member):
    return EXECUTABLE if member.mode & 0o100 else REGULAR


def _package_paths(git, ref):
    names = git("ls-tree", "-r", "-z", "--name-only", ref).decode().split("\0")
    return [name.removesuffix("/Kptfile") for name in names if name.endswith("/Kptfile")]


def images_of(files):
    kptfiles = [
        parse(file.data).documents[0] for path, file in files.items() if path.split("/")[-1] == "Kptfile"
    ]
    return {
        function.text_at("image")
        for kptfile in kptfiles
        for stage in ("mutators", "validators")
        for function in kptfile.seq_at("pipeline", stage) or ()
    }


def uses_only_builtins(files):
    return all(lookup.find(*images.resolve(image, "")) for image in images_of(files))

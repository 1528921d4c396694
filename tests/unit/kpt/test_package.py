from lanai_core.files import SYMLINK, File
from lanai_kpt.package import Package

ONE = File(b"kind: A\n")
FILES = {
    **dict.fromkeys(
        ["Kptfile", "a.yaml", "a/z.yml", "a/b/Kptfile", "a/b/c/Kptfile", "a/b/skip.yaml", "x.txt"], ONE
    ),
    "a/b/c/skip.yaml": ONE,
    "a/b/.krmignore": File(b"!\n[z-a]\nskip.yaml\nc/\n"),
    "link/Kptfile": File(b"../Kptfile", SYMLINK),
    "comment.yaml": File(b"# alone\n"),
}


def test_each_resource_belongs_to_the_innermost_package():
    package = Package(FILES)
    assert package.subpackages("") == ["a/b"]
    assert [(resource.package, resource.path) for resource in package.read_all()] == [
        *(("", path) for path in ("Kptfile", "a/z.yml", "a.yaml")),
        ("a/b", "Kptfile"),
        *(("a/b/c", path) for path in ("Kptfile", "skip.yaml")),
    ]


def test_only_files_that_changed_are_written():
    package = Package(FILES)
    resources = package.read_all()
    assert package.write(resources) == ({}, [])
    resources[1].path, resources[1].index = "a.yaml", None
    assert package.write(resources) == ({"a.yaml": File(b"kind: A\n---\nkind: A\n")}, ["a/z.yml"])

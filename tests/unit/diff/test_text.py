"""The unified view, checked against Git itself."""

import os
import random
import subprocess

import pytest

from lanai.engine.v1 import files_pb2, review_pb2
from lanai_core.files import EXECUTABLE, SUBMODULE, SYMLINK, File
from lanai_diff import _align, diff
from tests.support import needs


def write(directory, files):
    for path, (data, mode) in files.items():
        target = directory / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode == SYMLINK:
            target.symlink_to(data.decode())
        else:
            target.write_bytes(data)
            target.chmod(mode & 0o777)


def git(directory, *args, stdin=None):
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = [needs.program("git"), "-c", "core.quotePath=false", *args]
    return subprocess.run(
        command, cwd=directory, input=stdin, env=env, check=True, capture_output=True
    ).stdout


def patch(old, new):
    return "".join(file.unified for file in diff(old, new).files)


def numbered(*changed):
    return File(
        "".join(f"  {n}{'!' * (n in changed)}\n" if n % 9 else f"key{n}:\n" for n in range(40)).encode()
    )


def test_the_text_is_what_git_prints(tmp_path):
    both = {
        "added": (None, File(b"a\n")),
        "added empty": (None, File(b"")),
        "binary": (File(b"\0a"), File(b"\0b")),
        "binary mode": (File(b"\0"), File(b"\0", EXECUTABLE)),
        "crlf": (File(b"a\r\nb\r\n"), File(b"a\r\nb\n")),
        "deleted": (File(b"a\nb"), None),
        "emptied": (File(b"a\n"), File(b"")),
        "ending": (File(b"a\nb"), File(b"a\nb\n")),
        "form feed": (File("a\x0cb\u2028c\n".encode()), File(b"d\n")),
        "hunks": (numbered(), numbered(1, 8, 16, 33, 39)),
        "link": (File(b"a", SYMLINK), File(b"b", SYMLINK)),
        "mode": (File(b"a\n"), File(b"b\n", EXECUTABLE)),
        'odd\t"é\x1b': (None, File("é\n".encode())),
        "retyped": (File(b"a\n"), File(b"a", SYMLINK)),
        "same": (File(b"a"), File(b"a")),
    }
    old, new = ({path: pair[side] for path, pair in both.items() if pair[side]} for side in (0, 1))
    git(tmp_path, "init", "-q", "--bare", "repo")
    trees = []
    for name, files in (("old", old), ("new", new)):
        write(tmp_path / name, files)
        git(tmp_path, "--git-dir=repo", f"--work-tree={name}", "add", "-A")
        trees.append(git(tmp_path, "--git-dir=repo", "write-tree").decode().strip())
    printed = git(tmp_path, "--git-dir=repo", "diff", "--no-renames", *trees).decode().split("\n")
    assert patch(old, new) == "\n".join(line for line in printed if not line.startswith("index "))


@pytest.mark.parametrize("exact_pairs", [2**26, 64])
def test_git_applies_random_patches(tmp_path, monkeypatch, exact_pairs):
    monkeypatch.setattr(_align, "_EXACT_PAIRS", exact_pairs)
    rng, old, new = random.Random(exact_pairs), {}, {}
    for number in range(400):
        words = rng.choice([2, 5, 100])
        lines = [f"{rng.randrange(words)}\n" for _ in range(rng.randrange(60))]
        old[f"f{number}"] = File("".join(lines).encode()[: rng.choice([None, None, -1])])
        for _ in range(rng.randrange(6)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randrange(4)] = [f"{rng.randrange(words)}\n" for _ in range(rng.randrange(4))]
        new[f"f{number}"] = File("".join(lines).encode()[: rng.choice([None, None, -1])])
    write(tmp_path, old)
    git(tmp_path, "apply", stdin=patch(old, new).encode())
    assert {path: File((tmp_path / path).read_bytes()) for path in new} == new


@pytest.mark.parametrize("distinct", [10**9, 50])
def test_a_few_edits_to_a_long_file_stay_few(distinct):
    rng = random.Random(1)
    lines = [f"{rng.randrange(distinct)}\n" for _ in range(50_000)]
    edited = ["first\n", *lines[:20_000], *lines[20_100:40_000], "new\n", *lines[40_000:-1]]
    (file,) = diff({"f": File("".join(lines).encode())}, {"f": File("".join(edited).encode())}).files
    assert (file.added_lines, file.deleted_lines) == (2, 101)


def test_an_inserted_block_stays_whole():
    item = "- name: {}\n  kind: a\n  size: 1\n"
    old, new = ("".join(map(item.format, names)).encode() for names in ("ac", "abc"))
    marks = "".join(line[0] for line in patch({"f": File(old)}, {"f": File(new)}).splitlines()[4:])
    assert marks.strip() == "+++"


def test_each_file_says_how_it_changed():
    old = {"gone": File(b"a\nb\n"), "latin1": File(b"\xe9"), "module": File(b"1" * 40, SUBMODULE)}
    new = {"latin1": File(b"\xe8", EXECUTABLE), "module": File(b"2" * 40, SUBMODULE)}
    gone, latin1, module = diff(old, new).files
    assert (gone.type, gone.added_lines, gone.deleted_lines) == (review_pb2.CHANGE_TYPE_DELETED, 0, 2)
    assert latin1.binary
    assert latin1.new_mode == files_pb2.FILE_MODE_EXECUTABLE
    assert f"+Subproject commit {'2' * 40}\n" in module.unified

"""Seeded property tests of raw trees, deltas and commit messages, with dulwich as the oracle."""

import random

import pytest
from dulwich.objects import Commit as ParsedCommit
from dulwich.objects import Tree

from lanai.engine.v1.revision_pb2 import Task
from lanai_git.format import commits, moves, tasks
from lanai_git.storage import deltas, trees
from lanai_git.storage.mirror import Mirror, Shelf
from lanai_git.storage.objects import TREE, Objects, patched

# Names and hashes that look like parts of other entries.
NAMES = [b"a", b"a.b", b"a-", b"a0", b"b a", b"40000 a", b" a", *(b"n%d" % n for n in range(120))]
HASHES = [(b"40000 a\0" * 3)[:20].hex(), (b" a\0" * 7)[:20].hex(), "00" * 19 + "01", "ab" * 20]


def entry(rng):
    return trees.Entry(rng.choice([0o40000, 0o100644, 0o120000]), rng.choice(HASHES))


def encoded(entries):
    tree = Tree()
    for name, (mode, id) in entries.items():
        tree.add(name, mode, id.encode())
    return tree.as_raw_string()


def test_raw_tree_edits_agree_with_dulwich(tmp_path):
    rng, mirror = random.Random(1), Mirror(Shelf(tmp_path), "mirror")
    with mirror.writing() as db:
        objects, old = Objects(mirror, db), {name: entry(rng) for name in NAMES}
        root = objects.put(TREE, encoded(old))
        for _ in range(300):
            names = (
                rng.sample(NAMES[: rng.choice([7, 127])], rng.choice([1, 2, 7]))
                if rng.random() < 0.9
                else NAMES[:40]
            )
            edits = {name: entry(rng) if rng.random() < 0.7 else None for name in names}
            new = {name: it for name, it in (old | edits).items() if it}
            before, root = objects.get(root), trees.rewrite(objects, root, edits)
            mirror.shelf.objects.clear()
            assert objects.get(root) == encoded(new)
            assert [trees.find(objects.get(root), name) for name in NAMES[:7]] == [
                new.get(name) for name in NAMES[:7]
            ]
            expected = {
                (name, old.get(name), new.get(name)) for name in edits if old.get(name) != new.get(name)
            }
            assert set(trees.differences(before, objects.get(root))) == expected
            old = new
    mirror.close()


def test_deltas_round_trip():
    rng = random.Random(2)
    for _ in range(100):
        old = rng.randbytes(rng.choice([1, 300, 200_000]))
        start = rng.randrange(len(old))
        new = (
            old[:start] + rng.randbytes(rng.choice([1, 127, 128, 500])) + old[rng.randint(start, len(old)) :]
        )
        assert patched(old, deltas.between(old, new)) == new


def test_any_text_survives_a_commit():
    rng = random.Random(3)
    pieces = [
        "\n",
        "\r",
        "\0",
        "kpt:",
        '{"package":"x"}',
        "Lanai-Actor: ",
        '"',
        "\\",
        "<",
        ">",
        "é",
        "\u2028",
        " ",
    ]
    for _ in range(300):
        actor, comment = ("".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(2))
        annotation = commits.Annotation("app", "ws", "0", {"type": "init", "init": {"description": comment}})
        message = commits.message(
            "Subject", annotation, commits.quoted({"Action": "create", "Actor": actor, "Comment": comment})
        )
        raw = commits.encode("1" * 40, ["2" * 40], commits.Identity(actor, actor), 10**15, message)
        ParsedCommit.from_raw_string(1, raw).check()
        commit = commits.Commit("", raw)
        move = moves.of_commit(commit)
        assert (commit.annotations, commit.parents, move.actor, move.comment) == (
            [annotation],
            ["2" * 40],
            actor,
            comment,
        )
        assert moves.load(move.dump()) == move


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[]",
        "null",
        '{"package":1}',
        '{"package":"a","task":7}',
        '{"package":"\\ud800","task":{"type":"init","init":3}}',
        "[" * 5000,
    ],
)
def test_a_bad_annotation_is_tolerated(line):
    commit = commits.Commit("", f"tree {'1' * 40}\n\nSubject\n\n kpt:{line}\nLanai-Time: 3\n".encode())
    assert all(
        it.path.encode() and tasks.from_porch(it.task) in (None, Task(init={})) for it in commit.annotations
    )
    assert commit.time == 0


@pytest.mark.parametrize(
    "task",
    [
        Task(init={"description": "d", "keywords": ["k"], "site": "s"}),
        Task(clone={"upstream": "bp.app.v1"}),
        Task(clone={"git": {"repo": "/r", "ref": "v1", "directory": "app"}}),
        Task(edit={"source": "r.app.v1"}),
        Task(upgrade={"local": "l", "old_upstream": "o", "new_upstream": "n", "strategy": 4}),
    ],
)
def test_tasks_round_trip(task):
    assert tasks.from_porch(tasks.to_porch(task)) == tasks.from_trailer(tasks.to_trailer(task)) == task

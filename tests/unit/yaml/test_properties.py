"""Random edits to generated and real files. LANAI_SEEDS=20000 runs a longer sweep."""

import json
import os
import random
import re
import subprocess
import tarfile
import weakref
from io import BytesIO

import pytest

from lanai_core.errors import LanaiError
from lanai_yaml import Map, Scalar, YamlFile, assign, load, parse
from tests.support import needs
from tests.unit.yaml import generate
from tests.unit.yaml.generate import comments_in, edit, walk

SEEDS = int(os.environ.get("LANAI_SEEDS", "200"))


def generated(rng, anchors=False):
    while True:
        data = generate.Text(rng, anchors).file()
        try:
            return data, parse(data)
        except LanaiError:
            # A random comment after a block scalar can be badly indented.
            continue


def canonical(data):
    return json.dumps(data, sort_keys=True)


def check_rewrite(data, file):
    """Setting every comment and setting it back takes each line through the writer."""
    for root in file.documents:
        for node in walk(root):
            if not node.is_alias:
                before = node.comment
                node.comment = "other"
                node.comment = before
    assert file.dump() == data


def check_edits(rng, file, donors, follows_anchors=False, json_safe=False):
    models = [root.plain() for root in file.documents]
    for _ in range(rng.choice([1, 1, 3, 10])):
        place = rng.randrange(len(models))
        edit(rng, file.documents[place], models[place], donors + file.documents, json_safe)
        if follows_anchors:
            models[place] = file.documents[place].plain()
    written = file.dump()
    assert canonical([root.plain() for root in file.documents]) == canonical(models)
    assert canonical(load(written)) == canonical(models)
    return written


def rewriting_gives_the_same_bytes(rng):
    check_rewrite(*generated(rng, anchors=rng.random() < 0.3))


def comments_read_the_same_once_the_text_is_cut(rng):
    _, file = generated(rng, anchors=True)
    nodes = [node for root in file.documents for node in walk(root) if not node.is_alias]
    before = [(node.comment, node.head_comment) for node in reversed(nodes)][::-1]
    assert all(node._seat.slot for node in nodes if node._seat)
    assert [(node.comment, node.head_comment) for node in nodes] == before


def a_changed_comment_shows_in_every_entry_that_holds_it(rng):
    data, file = generated(rng)
    marks = [found.end() for found in re.finditer(rb"# ", data)]
    at = rng.choice(marks or [0])
    changed = parse(data[:at] + b"new " * bool(marks) + data[at:])
    for old, new in zip(
        *([n for root in it.documents for n in walk(root)] for it in (file, changed)), strict=True
    ):
        if old.commented_as(new):
            assert [(n.comment, n.head_comment) for n in walk(old)] == [
                (n.comment, n.head_comment) for n in walk(new)
            ]


def a_closed_file_is_freed_without_the_collector(rng):
    _, file = generated(rng)
    values = [root.plain() for root in file.documents]
    nodes = [weakref.ref(node) for root in file.documents for node in walk(root)]
    file.close()
    assert canonical([root.plain() for root in file.documents]) == canonical(values)
    del file
    assert not any(node() for node in nodes)


def edits_match_plain_data(rng):
    data, file = generated(rng)
    written = check_edits(rng, file, generated(rng)[1].documents)
    if b"\n" in data:
        assert written.count(b"\r\n") == written.count(b"\n") * (b"\r\n" in data)
    for node in (node for root in file.documents for node in walk(root)):
        assert comments_in((node.comment + node.head_comment).encode()) <= comments_in(written)


def edits_with_anchors_are_written_as_they_read(rng):
    check_edits(rng, generated(rng, anchors=True)[1], generated(rng, anchors=True)[1].documents, True)


def an_edit_through_an_alias_changes_nothing_else(rng):
    _, file = generated(rng, anchors=True)
    models = [root.plain() for root in file.documents]
    views = [(root, node) for root in file.documents for node in walk(root) if node.is_alias]
    if views:
        root, node = rng.choice(views)
        # An alias inside an anchored node is itself shared.
        if not any(view._target in ancestors(node) for _, view in views) and b"<<" not in file.dump():
            twin = models[file.documents.index(root)]
            for step in node.path()[:-1]:
                twin = twin[step]
            twin[node.key] = "changed"
            node.parent.set(node.key, "changed")
    assert canonical(load(file.dump())) == canonical(models)


def ancestors(node):
    return [node.parent, *ancestors(node.parent)] if node.parent else []


def additions_keep_every_comment(rng):
    data, file = generated(rng)
    for _ in range(5):
        root = rng.choice(file.documents)
        edit(rng, root, root.plain(), [], additive=True)
    assert comments_in(file.dump()) == comments_in(data)


def setting_a_scalar_changes_one_line(rng):
    data, file = generated(rng, anchors=True)
    scalars = [s for root in file.documents for s in root.scalars() if s.text in ("web", "q", "1", "true")]
    if scalars:
        scalar = rng.choice(scalars)
        before = scalar.value
        scalar.set("changed")
        pairs = zip(data.split(b"\n"), file.dump().split(b"\n"), strict=True)
        assert sum(old != new for old, new in pairs) == 1
        scalar.set(before)
        assert file.dump() == data


def equality_is_that_of_plain_data(rng):
    data, file = generated(rng, anchors=rng.random() < 0.3)
    other = parse(data)
    check_edits(rng, other, [], follows_anchors=True)
    for versions in (file, other), (file, parse(other.dump())):
        ours, theirs = ([node for root in it.documents for node in walk(root)] for it in versions)
        for left, right in zip(ours, theirs, strict=False):
            assert (
                left.equals(right)
                == right.equals(left)
                == (canonical(left.plain()) == canonical(right.plain()))
            )


def deletion_takes_no_other_entrys_comments(rng):
    data, file = generated(rng)
    root = rng.choice(file.documents)
    node = rng.choice(list(walk(root)))
    if node.parent:
        node.parent.pop(node.key)
        alone = YamlFile("", [{"moved": node}]).dump()
        assert comments_in(data) - comments_in(file.dump()) <= comments_in(alone) or in_flow(node)


def in_flow(node):
    return node._seat.slot.kind == "flow"


def documents_move_with_their_comments(rng):
    (data, file), (other_data, other) = generated(rng, anchors=True), generated(rng, anchors=True)
    roots = file.documents + other.documents
    rng.shuffle(roots)
    cut = rng.randrange(len(roots) + 1)
    file.documents, other.documents = roots[:cut], [root.copy() for root in roots[cut:]]
    assert canonical(load(file.dump()) + load(other.dump())) == canonical([root.plain() for root in roots])
    assert comments_in(file.dump() + other.dump()) == comments_in(data + other_data)


def assign_gives_the_value(rng):
    data, file = generated(rng, anchors=rng.random() < 0.5)
    assert [assign(root, root.plain()) for root in file.documents] == file.documents
    assert file.dump() == data
    wanted = [generate.mutate(rng, root.plain()) for root in file.documents]
    given = parse(YamlFile("", wanted).dump()).documents if rng.random() < 0.5 else wanted
    file.documents = [assign(root, value) for root, value in zip(file.documents, given, strict=True)]
    assert canonical(load(file.dump())) == canonical(wanted)


def mistyped_text_is_refused_or_edited_rightly(rng):
    lines = generated(rng, anchors=True)[0].decode().split("\n")
    text = "\n".join(lines[: rng.randint(1, 12)])
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        typed = rng.choice(
            [*" \t\n\r-?:,[]{}#&*!|>'\"%\x85\u2028", "", "? ", "- ", ": ", "&a ", "\n---", "! "]
        )
        text = text[:at] + typed + text[at + rng.randrange(3) :]
    try:
        file = parse(text)
    except LanaiError:
        return
    assert file.dump() == text.encode()
    if file.documents:
        check_edits(rng, file, [], follows_anchors=True)


def json_stays_json(rng):
    data, _ = generate.json_text(rng)
    check_rewrite(data, parse(data, "a.json"))
    file = parse(data, "a.json")
    written = check_edits(
        rng, file, [parse("a: !t [0x1, 'b'] # c\nd: ~\ne: |\n  f\n").documents[0]], json_safe=True
    )
    assert canonical(json.loads(written)) == canonical(file.documents[0].plain())


PROPERTIES = [
    rewriting_gives_the_same_bytes,
    comments_read_the_same_once_the_text_is_cut,
    edits_match_plain_data,
    edits_with_anchors_are_written_as_they_read,
    an_edit_through_an_alias_changes_nothing_else,
    a_changed_comment_shows_in_every_entry_that_holds_it,
    a_closed_file_is_freed_without_the_collector,
    additions_keep_every_comment,
    setting_a_scalar_changes_one_line,
    equality_is_that_of_plain_data,
    deletion_takes_no_other_entrys_comments,
    documents_move_with_their_comments,
    assign_gives_the_value,
    mistyped_text_is_refused_or_edited_rightly,
    json_stays_json,
]


@pytest.mark.parametrize("holds", PROPERTIES)
def test_generated_files(holds):
    for seed in range(SEEDS):
        try:
            holds(random.Random(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise


@pytest.fixture(scope="module")
def real_files(tmp_path_factory):
    git, clone = needs.program("git"), tmp_path_factory.mktemp("catalog")
    subprocess.run(
        [git, "clone", "-q", "--bare", needs.shared("conformance/nephio-catalog.bundle"), clone], check=True
    )
    with tarfile.open(
        fileobj=BytesIO(subprocess.check_output([git, "-C", clone, "archive", "main"]))
    ) as archive:
        files = [(member.name, archive.extractfile(member).read()) for member in archive if member.isfile()]
    files += [(str(p), p.read_bytes()) for p in needs.shared("conformance/render").glob("*/input/**/*.yaml")]
    return [(name, data) for name, data in files if name.endswith((".yaml", ".yml", "Kptfile"))]


def test_real_files(real_files):
    assert len(real_files) > 800
    donors = []
    for seed in range(max(1, SEEDS // 1000)):
        rng = random.Random(seed)
        for name, data in real_files:
            if len(data) < 50_000 or SEEDS > 1000:
                check_rewrite(data, parse(data, name))
            file = parse(data, name)
            if any(isinstance(root, Map) for root in file.documents):
                aliases = b"*" in data and any(
                    node.is_alias for root in file.documents for node in walk(root)
                )
                check_edits(rng, file, donors, follows_anchors=aliases)
                donors = [
                    root for root in file.documents if not isinstance(root, Scalar) and len(data) < 9999
                ]

"""Seeded YAML in every layout that people write, and random edits mirrored on plain data."""

import copy
import json
import re

from lanai_yaml import Map, Scalar, Seq, assign

STRINGS = [
    *[
        "web",
        "two words",
        "é✓😀",
        "",
        " ",
        "true",
        "no",
        "1",
        "1.5",
        "0x1F",
        "1:30",
        "2024-01-02",
        "~",
        "null",
    ],
    *[
        "a: b",
        "a #b",
        "#",
        "-",
        "- a",
        "[a]",
        "a,b",
        "{",
        "*a",
        "&a",
        "!a",
        "it's",
        '"',
        "\\",
        "%",
        "---",
        "<<",
    ],
    *["a\nb", "a\n", "a\n\n", "\n", "\na", " a\nb\n", "a\n b\n\nc\n", "a \nb", "\ta\n", "a\n# b\n", "a\n  "],
    *["a\r\nb", "\x00", "\x85", "\u2028", "\ufeff", "a\tb", "?", ":a", "a:", "http://a/b?c=d", "k" * 1100],
]
OTHERS = [None, True, False, 0, -7, 2**40, 1.5, 1e20, float("inf")]
WRITTEN = [
    "web",
    "a b",
    "é😀",
    "1",
    "1.50",
    "true",
    "~",
    "null",
    "on",
    "'q'",
    "'it''s'",
    '"d\\n"',
    '""',
    "a#b",
]
WRITTEN += ["!!str 5", "!custom x", "2024-01-02", "http://a:80", "-1", "'#'"]


class Text:
    """Writes random YAML. Every comment is unique, such as `# c12.`"""

    def __init__(self, rng, anchors):
        self.rng = rng
        self.with_anchors = anchors
        self.count = 0
        self.anchors = {}

    def chance(self, odds):
        return self.rng.random() < odds

    def unique(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def comment(self):
        return self.rng.choice(["# ", "#", "## "]) + self.unique("c") + "."

    def tail(self):
        return (
            self.rng.choice([" ", "   ", "\t"]) + self.comment()
            if self.chance(0.25)
            else " " * self.chance(0.1)
        ) + "\n"

    def trivia(self, column):
        text = ""
        while self.chance(0.2):
            margin = " " * self.rng.choice([column, column, column, 0, column + 1])
            text += self.rng.choice([margin + self.comment(), margin + self.comment(), "", margin]) + "\n"
        return text

    def key(self):
        key = self.unique("k")
        return self.rng.choice([key] * 6 + [f"'{key}'", f'"{key}"', f"{key} ", f"é {key}"])

    def anchored(self, kind, write):
        """The node's properties, and its text."""
        if not (self.with_anchors and self.chance(0.2)):
            return "!tag" * (kind != "scalar" and self.chance(0.03)), write()
        name, text = self.unique("a"), write()
        self.anchors[name] = kind
        return "&" + name, text

    def alias(self, kind=None):
        names = [name for name, found in self.anchors.items() if kind in (None, found)]
        return "*" + self.rng.choice(names) if names and self.chance(0.25) else ""

    def flow(self, column, depth):
        if alias := self.alias():
            return alias
        if depth <= 0 or self.chance(0.4):
            return " ".join(self.anchored("scalar", lambda: self.rng.choice(WRITTEN))).lstrip()
        kind = self.rng.choice(["map", "list"])
        return " ".join(self.anchored(kind, lambda: self.flow_collection(kind, column, depth))).lstrip()

    def flow_collection(self, kind, column, depth):
        rng, spread, pad = self.rng, self.chance(0.3), " " * self.chance(0.2)
        text, size = "{" if kind == "map" else "[", rng.randrange(4)
        for place in range(size):
            text += (
                self.tail() + self.trivia(column + 2) + " " * (column + 2)
                if spread
                else " "
                if place
                else pad
            )
            if kind == "map" and self.chance(0.1):
                text += self.key() + rng.choice(["", ": "])
            else:
                text += (self.key() + ": ") * (kind == "map" or self.chance(0.05)) + self.flow(
                    column + 2, depth - 1
                )
            if place < size - 1 or self.chance(0.1):
                text += rng.choice([",", ",", " ,"])
        return text + (self.tail() + " " * (column + 1) if spread else pad) + ("}" if kind == "map" else "]")

    def block_scalar(self, column):
        step = self.rng.choice([2, 2, 4])
        explicit = self.chance(0.2)
        lines = [" first" if explicit else "first"]
        lines += self.rng.choices(["text", "", "  deeper", "# text", "a: b", " "], k=self.rng.randrange(4))
        header = self.rng.choice("|>") + str(step) * explicit + self.rng.choice(["", "", "-", "+"])
        return (
            header + self.tail() + "".join((line and " " * (column + step) + line) + "\n" for line in lines)
        )

    def value(self, column, depth, in_list):
        """All that follows a colon or dash."""
        rng, margin = self.rng, " " * (column + 2)
        if depth <= 0 or self.chance(0.45):
            form = rng.randrange(12)
            if form == 0:
                return self.tail().replace("\t", " ")
            if form < 3:
                return " " + " ".join(self.anchored("scalar", lambda: self.block_scalar(column))).lstrip()
            if form == 3:
                return " " + rng.choice(["a\n{}b", "'a\n\n{}b'", '"a\\\n{}b"']).format(margin) + self.tail()
            gap = rng.choice([" "] * 8 + ["   ", self.tail().replace("\t", " ") + margin])
            return gap + self.flow(column, 2 if form < 7 else 0) + self.tail()
        kind = rng.choice(["map", "map", "list"])
        step = rng.choice([2, 2, 2, 3, 4] + [0] * 4 * (kind == "list" and not in_list))
        properties, text = self.anchored(kind, lambda: self.block(kind, column + step, depth - 1))
        if (
            in_list
            and not properties
            and self.chance(0.85)
            and text.split("\n")[0].lstrip()[:1] not in ("", "#")
        ):
            return text[column + 1 :]
        return (properties and " " + properties) + self.tail().replace("\t", " ") + text

    def block(self, kind, column, depth):
        text, margin = "", " " * column
        if kind == "map" and (alias := self.alias("map")):
            text = f"{margin}<<: {self.rng.choice([alias, f'[{alias}]'])}\n"
        for _ in range(self.rng.randint(1, 4)):
            intro = (
                "-"
                if kind == "list"
                else f"? {self.key()}\n{margin}:"
                if self.chance(0.02)
                else self.key() + ":"
            )
            text += self.trivia(column) + margin + intro + self.value(column, depth, kind == "list")
        return text

    def file(self):
        rng, text = self.rng, ""
        for place in range(rng.choice([1, 1, 1, 2, 3])):
            self.anchors = {}
            if place or self.chance(0.2):
                text += self.trivia(0) + ("---\n" + self.trivia(0)) * self.chance(0.15) + "---" + self.tail()
            if self.chance(0.1):
                text += self.trivia(0) + self.flow_collection("map", 0, 3) + self.tail()
            else:
                text += self.block(rng.choice(["map"] * 5 + ["list"]), rng.choice([0] * 9 + [2]), 3)
            text += self.trivia(0) + "...\n" * self.chance(0.05)
        text += ("---\n" + self.trivia(0)) * self.chance(0.1)
        text = text.removesuffix("\n") if self.chance(0.15) else text
        return ("\ufeff" * self.chance(0.1) + text.replace("\n", rng.choice(["\n"] * 4 + ["\r\n"]))).encode()


def json_text(rng):
    layout = rng.choice([{}, {"indent": 2}, {"indent": 4}, {"indent": "\t"}, {"separators": (",", ":")}])
    data = {"a": random_data(rng, 3, json_safe=True), "b": random_data(rng, 3, json_safe=True)}
    return json.dumps(data, ensure_ascii=False, **layout).encode() + b"\n" * rng.randrange(2), layout


def random_data(rng, depth=2, json_safe=False):
    strings = [s for s in STRINGS if not json_safe or (len(s) < 99 and s not in ("\x85", "\u2028", "\ufeff"))]
    form = rng.randrange(6 if depth else 4)
    if form < 4:
        return rng.choice(strings if form else OTHERS[: -1 if json_safe else None])
    items = [random_data(rng, depth - 1, json_safe) for _ in range(rng.randrange(4))]
    return items if form == 4 else {rng.choice(strings): item for item in items}


def comments_in(data):
    return set(re.findall(r"c\d+\.", data.decode()))


def children(node):
    return node.values() if isinstance(node, Map) else list(node) if isinstance(node, Seq) else []


def walk(node):
    yield node
    for child in children(node):
        yield from walk(child)


def pick(rng, root, model=None):
    """A random node, and its twin in the plain data."""
    node = root
    while (
        below := [child for child in children(node) if not isinstance(child, Scalar)]
    ) and rng.random() < 0.65:
        node = rng.choice(below)
        model = None if model is None else model[node.key]
    return node, model


def mutate(rng, data, json_safe=False):
    """Plain data with a few random changes."""
    if rng.random() < 0.1:
        return random_data(rng, json_safe=json_safe)
    if isinstance(data, dict):
        kept = {key: mutate(rng, value, json_safe) for key, value in data.items() if rng.random() < 0.9}
        return kept | ({"added": 1} if rng.random() < 0.2 else {})
    if isinstance(data, list):
        items = [mutate(rng, item, json_safe) for item in data if rng.random() < 0.9]
        return rng.sample(items, len(items)) if rng.random() < 0.2 else items
    return data


def edit(rng, root, model, donors, json_safe=False, additive=False):
    """Makes one random edit to a document, and the same to its plain data."""
    node, twin = pick(rng, root, model)
    if isinstance(node, Scalar):
        return
    value = plain = random_data(rng, json_safe=json_safe)
    if donors and rng.random() < 0.3:
        value = rng.choice([donor := pick(rng, rng.choice(donors))[0], *children(donor)])
        plain = value.plain()
    plain = copy.deepcopy(plain)
    is_map = isinstance(node, Map)
    fresh = rng.choice(STRINGS[:-1]) if rng.random() < 0.3 else f"new{rng.randrange(10**6)}"
    action = "add" if additive or not len(node) else rng.choice(["add", "set", "set", "pop", "move", "other"])
    place = rng.randrange(len(node) + (action == "add"))
    key = fresh if action == "add" else node.keys()[place] if is_map else place
    if is_map and fresh in twin:
        return
    if action == "add" and is_map:
        node.set(key, value) if place == len(node) else node.insert(place, key, value)
        twin[key] = plain
    elif action == "add":
        node.insert(place, value)
        twin.insert(place, plain)
    elif action == "set":
        node.set(key, value)
        twin[key] = plain
    elif action == "pop":
        node.pop(key)
        del twin[key]
    elif action == "move" and is_map:
        node.reorder(rng.sample(node.keys(), len(node)))
    elif action == "move":
        order = rng.sample(range(len(node)), len(node))
        node.replace([node[position] for position in order])
        twin[:] = [twin[position] for position in order]
    elif (form := rng.randrange(5)) == 0 and is_map:
        node.rename(key, fresh)
        twin[fresh] = twin.pop(key)
    elif form == 1:
        node[key].comment = rng.choice(["", "note", "a\nb: c"])
    elif form == 2:
        node[key].head_comment = rng.choice(["", "note", "two\nlines"])
    elif form == 3:
        node.flow = not node.flow
    else:
        twin[key] = mutate(rng, node[key].plain(), json_safe)
        assert assign(node[key], copy.deepcopy(twin[key])).equals(twin[key])

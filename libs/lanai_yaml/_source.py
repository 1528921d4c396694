"""Text to libyaml's node graph, with the checks that libyaml leaves out."""

from __future__ import annotations

import gc
import operator
import re
from typing import TYPE_CHECKING, Any

import yaml
from yaml import MappingNode, ScalarNode, SequenceNode
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from lanai_core import limits
from lanai_core.errors import LanaiError, Reason
from lanai_yaml import _surrogates
from lanai_yaml._typing import NUMBER_START, STANDARD, WORDS, resolve, same

if TYPE_CHECKING:
    from lanai_yaml._habit import Habit
    from lanai_yaml._layout import Layout
    from lanai_yaml._node import Node

# One of PyYAML's nodes, or an AliasNode. Their fields are untyped.
Raw = Any

BOM = "\ufeff"
NEWLINE = re.compile(r"\r\n?|\n")
# Towards the limit on aliases, a long string counts as one node for every so many characters.
_NODE_CHARACTERS = 100
_MAYBE_ANCHOR = re.compile(r"&(?<![^\s\[{,:?]&)[\w-]")


class AliasNode(yaml.Node):
    """An alias where it stands. Its value is the anchored node."""


class _Parser(CParser):
    # The composer calls these for each node. Builtins that do nothing cost far less than PyYAML's
    # resolver, and leave the tag empty unless the text gives one.
    resolve = staticmethod("".format)
    descend_resolver = staticmethod(operator.is_)
    ascend_resolver = staticmethod(tuple)


class Source:
    """A parsed text. It never changes, so any number of trees can share it."""

    def __init__(self, data: bytes | str, name: str) -> None:
        self.name = name
        text = self._decode(data)
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        first_break = NEWLINE.search(self.text)
        self.newline = first_break[0] if first_break else "\n"
        # The ids of anchored nodes, aliases and their ancestors; and the tree's nodes for them.
        self.linked: set[int] = set()
        self.linked_nodes: dict[int, Node] = {}
        # Filled on demand, by id of the collection.
        self.layouts: dict[int, Layout] = {}
        self.habit: Habit | None = None
        # By id of a collection, the last one that it differed from. A merge asks again at each level.
        self._unlike: dict[int, Raw] = {}
        self.roots = [root for root in self._compose() if not is_empty(root)]
        self._check()

    def error(self, message: str, line: int, reason: Reason = Reason.INVALID_YAML) -> LanaiError:
        return LanaiError(reason, message, file=self.name, line=line)

    def _too_deep(self, mark: Any) -> LanaiError:
        message = f"YAML is nested more than {limits.YAML_DEPTH} levels deep"
        return self.error(message, mark.line + 1, Reason.LIMIT_EXCEEDED)

    def _decode(self, data: bytes | str) -> str:
        try:
            return data if isinstance(data, str) else data.decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error("invalid YAML: the text is not UTF-8", line) from None

    def _compose(self) -> list[Raw]:
        text, self._masked = _surrogates.masked(self.text)
        # libyaml drops one leading BOM without counting it, so a second one must not lead.
        encoded = (BOM + text).encode(errors="surrogatepass")
        parser = _Parser(encoded)
        # The collector would scan the growing graph again and again, and triple the time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            if self._masked or _MAYBE_ANCHOR.search(text):
                return self._compose_events(parser)
            return [parser.get_node() for _ in iter(parser.check_node, False)]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = encoded.count(b"\n", 0, error.position) + 1
            raise self.error(f"invalid YAML: {error.reason}", line) from None
        finally:
            if collecting:
                gc.enable()

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> LanaiError:
        mark, context = error.problem_mark, error.context_mark
        try:
            # libyaml has a depth limit of its own, which it reports as bad syntax. Ours comes sooner.
            self._compose_events(_Parser(BOM + self.text[: mark.index if mark else 0]))
        except LanaiError as earlier:
            return earlier
        except yaml.YAMLError:
            pass
        message = f"invalid YAML: {error.problem}"
        if error.context and context:
            message += f" ({error.context} at line {context.line + 1})"
        if mark is None:
            return self.error(message, 0)
        # The cause may be invisible in an editor.
        if self.text.startswith("\t", mark.index):
            message += "; indent with spaces, not tabs"
        elif "\xa0" in "".join(self.text.splitlines()[max(mark.line - 2, 0) : mark.line + 1]):
            message += "; there is a no-break space (U+00A0) on or just above this line"
        return self.error(message, mark.line + 1)

    def _compose_events(self, parser: Any) -> list[Raw]:
        """Slower than libyaml's composer, but it keeps aliases in place and lets an anchor be redefined."""
        roots: list[Raw] = []
        anchors: dict[str, Raw] = {}
        # Nodes and levels in each finished anchored node, with its aliases expanded.
        extents: dict[int, tuple[int, int]] = {}
        expanded = 0

        def compose(event: Any, depth: int) -> tuple[Raw, int, int]:
            nonlocal expanded
            marks = event.start_mark, event.end_mark
            if isinstance(event, yaml.AliasEvent):
                target, line = anchors.get(event.anchor or ""), event.start_mark.line + 1  # type: ignore[union-attr]
                if id(target) not in extents:
                    fault = "is inside its own anchor" if target else "has no anchor"
                    raise self.error(f"invalid YAML: alias *{event.anchor} {fault}", line)
                size, height = extents[id(target)]
                expanded += size
                if expanded > limits.YAML_ALIAS_NODES:
                    message = f"YAML aliases expand to more than {limits.YAML_ALIAS_NODES:,} nodes"
                    raise self.error(message, line, Reason.LIMIT_EXCEEDED)
                if depth + height > limits.YAML_DEPTH:
                    raise self._too_deep(event.start_mark)
                alias = AliasNode("", target, *marks)
                self.linked.add(id(alias))
                return alias, size, height
            tag = "" if event.tag in (None, "!") else event.tag
            size, height = 1, 0
            node: Raw
            if isinstance(event, yaml.ScalarEvent):
                value = self._masked.get(marks[1].index, event.value) if event.style == '"' else event.value
                node = ScalarNode(tag, value, *marks, event.style)
                size += len(event.value) // _NODE_CHARACTERS
            else:
                kind = MappingNode if isinstance(event, yaml.MappingStartEvent) else SequenceNode
                node = kind(tag, [], *marks, event.flow_style)
            if event.anchor:
                anchors[event.anchor] = node
                self.linked.add(id(node))
            if type(node) is not ScalarNode:
                if depth >= limits.YAML_DEPTH:
                    raise self._too_deep(event.start_mark)
                while not isinstance(inner := parser.get_event(), yaml.CollectionEndEvent):
                    child, child_size, child_height = compose(inner, depth + 1)
                    node.value.append(child)
                    size, height = size + child_size, max(height, child_height)
                    if id(child) in self.linked:
                        self.linked.add(id(node))
                height += 1
                node.end_mark = inner.end_mark
                if type(node) is MappingNode:
                    node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
            if event.anchor:
                extents[id(node)] = size, height
            return node, size, height

        for event in iter(parser.get_event, None):
            if isinstance(event, yaml.NodeEvent):
                anchors.clear()
                roots.append(compose(event, 0)[0])
        return roots

    def _check(self) -> None:
        """Refuses duplicate keys and deep nesting, a level at a time."""
        level = [root for root in self.roots if type(root) is not ScalarNode]
        for _ in range(limits.YAML_DEPTH):
            below: list[Raw] = []
            for node in level:
                if type(node) is MappingNode:
                    keys = set()
                    for key, value in node.value:
                        keys.add(key.value if type(key) is ScalarNode else self.key(key))
                        if type(value) is not ScalarNode:
                            below.append(value)
                    if len(keys) != len(node.value):
                        self._refuse_duplicate(node)
                elif type(node) is SequenceNode:
                    below += [item for item in node.value if type(item) is not ScalarNode]
            level = below
            if not level:
                return
        for node in level:
            if type(node) is not AliasNode:
                raise self._too_deep(node.start_mark)

    def _refuse_duplicate(self, node: Raw) -> None:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = self.key(key), key.start_mark.line + 1
            if name in lines:
                raise self.error(f"invalid YAML: key {name!r} is already set at line {lines[name]}", line)
            lines[name] = line

    def key(self, raw: Raw) -> str:
        """Keys are strings. A flow collection, as in a template's `{{ x }}`, goes by its text."""
        raw = anchored(raw)
        if type(raw) is ScalarNode:
            return str(raw.value)
        if not raw.flow_style:
            raise self.error("invalid YAML: a key is a block map or list", raw.start_mark.line + 1)
        return self.text[raw.start_mark.index : raw.end_mark.index].strip()

    def plain(self, raw: Raw) -> Any:
        kind = type(raw)
        if kind is ScalarNode:
            text = raw.value
            if not raw.tag and (raw.style or (text not in WORDS and text[0] not in NUMBER_START)):
                return text
            return resolve(text, raw.style, raw.tag)[1]
        plain = self.plain
        if kind is SequenceNode:
            return [plain(item) for item in raw.value]
        if kind is AliasNode:
            return plain(raw.value)
        result: dict[str, Any] = {}
        for key, value in raw.value:
            name = key.value if type(key) is ScalarNode else self.key(key)
            if name == "<<" and is_merge(key, value):
                merged = plain(value)
                for defaults in merged if isinstance(merged, list) else [merged]:
                    for inherited, default in defaults.items():
                        result.setdefault(inherited, default)
            else:
                result[name] = plain(value)
        return result

    def same(self, raw: Raw, other: Source, theirs: Raw) -> bool:
        """Whether two nodes with no aliases in them have one value. It builds neither, if it can."""
        kind = type(raw)
        if kind is not type(theirs):
            return False
        if kind is ScalarNode:
            alike = raw.value == theirs.value and raw.style == theirs.style and raw.tag == theirs.tag
            return alike or same(self.plain(raw), other.plain(theirs))
        if self._unlike.get(id(raw)) is theirs:
            return False
        if self.reads_alike(raw, other, theirs) or self._same_entries(raw, other, theirs):
            return True
        self._unlike[id(raw)] = theirs
        return False

    def _same_entries(self, raw: Raw, other: Source, theirs: Raw) -> bool:
        pairs = zip(raw.value, theirs.value, strict=False)
        if type(raw) is SequenceNode:
            return len(raw.value) == len(theirs.value) and all(self.same(a, other, b) for a, b in pairs)
        if len(raw.value) == len(theirs.value):
            for (key, left), (their_key, right) in pairs:
                if key.value != their_key.value or key.value == "<<":
                    break
                if not self.same(left, other, right):
                    return False
            else:
                return True
        return same(self.plain(raw), other.plain(theirs))

    def reads_alike(self, raw: Raw, other: Source, theirs: Raw) -> bool:
        """Two collections have one text in one column, and no tag whose meaning a directive could change."""
        start, their_start = raw.start_mark, theirs.start_mark
        if start.column != their_start.column or raw.flow_style != theirs.flow_style:
            return False
        text = self.text[start.index : raw.end_mark.index]
        return text == other.text[their_start.index : theirs.end_mark.index] and "!" not in text


def anchored(raw: Raw) -> Raw:
    return raw.value if type(raw) is AliasNode else raw


def is_empty(raw: Raw) -> bool:
    return type(raw) is ScalarNode and raw.start_mark.index == raw.end_mark.index


def is_merge(key: Raw, value: Raw) -> bool:
    if key.value != "<<" or key.style or key.tag not in ("", STANDARD + "merge"):
        return False
    sources = value.value if type(value) is SequenceNode else [value]
    return all(type(anchored(source)) is MappingNode for source in sources)

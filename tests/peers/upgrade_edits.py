"""Random edits to a package, such as people make. Every value written is unique, so it can be traced."""

from typing import NamedTuple

from lanai_core.files import File
from lanai_merge.identity import Identity, identify, is_kptfile, yaml_paths
from lanai_yaml import Map, Scalar, Seq, YamlFile, parse

_STRUCTURAL = ("apiVersion", "kind", "metadata", "name", "namespace")


class Edit(NamedTuple):
    action: str
    file: str
    resource: Identity | None = None
    path: tuple = ()
    token: str = ""


def resource_files(files):
    """The files that are safe to edit at random: not those that configure the pipeline."""
    kptfiles = b"".join(file.data for path, file in files.items() if is_kptfile(path))
    return [
        path
        for path in yaml_paths(files)
        if not is_kptfile(path)
        and path.rpartition("/")[2].encode() not in kptfiles
        and b"kptfile.kpt.dev" not in files[path].data
        and parse(files[path].data).documents
    ]


def _nodes(node):
    """Everything below a node, but for what names a resource or an item."""
    children = node.items() if isinstance(node, Map) else enumerate(node) if isinstance(node, Seq) else ()
    for key, child in children:
        if key not in _STRUCTURAL:
            yield child
            yield from _nodes(child)


class Editor:
    """Two editors with one `shared` seed often pick the same place, and so clash."""

    def __init__(self, files, side, own, shared):
        self.files, self.edits = dict(files), []
        self._side, self._own, self._shared = side, own, shared

    def edit(self):
        token = f"{self._side}-{len(self.edits)}-{self._own.randrange(10**6)}"
        place, kind = self._shared.random(), self._shared.random()
        paths = resource_files(self.files)
        if kind > 0.6:
            # Workloads hold most of the keyed lists.
            paths = [path for path in paths if b"containers:" in self.files[path].data] or paths
        if kind < 0.12 or not paths:
            self._plain_file(token)
        elif kind < 0.2:
            self._kptfile(token)
        else:
            self._resource(paths[int(place * len(paths))], token)

    def _choose(self, options):
        position = self._shared.random()
        return options[int((position if self._own.random() < 0.6 else self._own.random()) * len(options))]

    def _plain_file(self, token):
        path = self._own.choice(["README.md", "README.md", "notes.txt"])
        if path in self.files and self._own.random() < 0.2:
            del self.files[path]
            self.edits.append(Edit("delete file", path))
        else:
            self.files[path] = File(self.files.get(path, File(b"")).data + f"{token}\n".encode())
            self.edits.append(Edit("write file", path, token=token))

    def _kptfile(self, token):
        file = parse(self.files["Kptfile"].data)
        *above, key = self._own.choice(
            [("info", "description"), ("info", "site"), ("metadata", "labels", "a")]
        )
        file.documents[0].ensure_map(*above).set(key, token)
        self.files["Kptfile"] = File(file.dump())
        self.edits.append(Edit("set", "Kptfile", None, (*above, key), token))

    def _resource(self, path, token):
        file = parse(self.files[path].data)
        resource = self._choose(file.documents)
        nodes = list(_nodes(resource))
        node = self._choose(nodes) if nodes else None
        luck = self._own.random()
        if luck < 0.07:
            file.documents.remove(resource)
            edit = Edit("delete resource", path, identify(resource))
        elif luck < 0.15:
            new = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": token}, "data": {"a": "b"}}
            if self._own.random() < 0.5:
                path, file = f"{token}.yaml", YamlFile()
            file.documents += YamlFile("", [new]).documents
            edit = Edit("add resource", path, token=token)
        elif luck < 0.25 or node is None:
            key = self._own.choice(["a", "b"])
            resource.ensure_map("metadata", "labels").set(key, token)
            edit = Edit("set", path, identify(resource), ("metadata", "labels", key), token)
        else:
            place = node.path()
            action = self._field(node, token)
            edit = Edit(action, path, identify(resource), place, "" if action == "delete" else token)
        self.edits.append(edit)
        if file.documents:
            self.files[path] = File(file.dump(), self.files.get(path, File(b"")).mode)
        else:
            del self.files[path]

    def _field(self, node, token):
        if self._own.random() < 0.2 and len(node.parent) > 1:
            node.parent.pop(node.key)
            return "delete"
        if isinstance(node, Scalar):
            node.set(token)
        elif isinstance(node, Map):
            node.set(self._own.choice(["added", f"{self._side}Added"]), token)
        elif len(node) and isinstance(node[-1], Map):
            item = node.append(node[-1].plain())
            for key in [key for key in ("name", "mountPath", "port", "containerPort") if key in item] or [
                "added"
            ]:
                item.set(key, token)
        else:
            node.append(token)
        return "set"

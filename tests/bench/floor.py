"""The floor: a bare `git push` of the refs that each step of a lifecycle moves."""

import base64
import time

from tests.support.api import WEB, under
from tests.support.git_server import commit, git


class Floor:
    """`local` is a copy of the remote. Commits are made there beforehand, and only pushes count."""

    def __init__(self, local, url, login=None, approvals_only=False):
        self.local, self.url, self._approvals_only = local, url, approvals_only
        self.seconds = 0.0
        secret = login and base64.b64encode(":".join(login).encode()).decode()
        self._options = ["-c", f"http.extraHeader=Authorization: Basic {secret}"] if login else []

    def prepare(self, package):
        """Returns the refspecs of each step."""
        draft, proposed = (f"refs/heads/{state}/{package}/v1" for state in ("drafts", "proposed"))
        cloned, updated = (
            under(package, {name: data + f"# {package} {step}\n".encode() for name, data in WEB.items()})
            for step in (1, 2)
        )
        first = commit(self.local, cloned, "draft", parent="main")
        notes = commit(self.local, {f"{package}/w-v1.json": package}, "notes")
        second = commit(self.local, updated, "draft")
        third = commit(self.local, {}, "draft")
        published = commit(self.local, updated)
        approval = [f"{published}:refs/heads/main", f"{published}:refs/tags/{package}/v1"]
        if self._approvals_only:
            return {"approve": [*approval, f"{notes}:refs/notes/lanai"]}
        return {
            "clone": [f"{first}:{draft}", f"{notes}:refs/notes/lanai"],
            "update": [f"{second}:{draft}"],
            "propose": [f"{third}:{proposed}", f":{draft}"],
            "approve": [*approval, f":{proposed}"],
        }

    def push(self, refspecs):
        start = time.perf_counter()
        git(self.local, *self._options, "push", "--quiet", "--atomic", self.url, *refspecs)
        self.seconds += time.perf_counter() - start

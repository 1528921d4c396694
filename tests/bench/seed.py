"""Fills a repository with published revisions, in Porch's layout, without a server."""

import json
import subprocess

from tests.support.api import WEB
from tests.support.git_server import ENVIRONMENT, create_repository, git

# With the placeholder, five revisions to a package.
TAGS = 4


def seed(path, revisions):
    """Packages `seed-0`, `seed-1`... lie side by side at the root, which is the costliest layout."""
    create_repository(path)
    with subprocess.Popen(
        ["git", "-C", path, "fast-import", "--quiet"], stdin=subprocess.PIPE, env=ENVIRONMENT
    ) as importer:
        mark = 0
        for number in range(1, TAGS + 1):
            for index in range(revisions // (TAGS + 1)):
                mark += 1
                importer.stdin.write(_approval(f"seed-{index}", number, mark))
    assert importer.returncode == 0
    git(path, "pack-refs", "--all")
    git(path, "repack", "-adq")


def _approval(package, number, mark):
    def data(content):
        return b"data %d\n%s\n" % (len(content), content)

    note = json.dumps(
        {"package": package, "workspaceName": f"v{number}", "revision": str(number)}, separators=",:"
    )
    committer = f"Seed <seed@example.com> {1700000000 + mark} +0000"
    stream = f"commit refs/heads/main\nmark :{mark}\ncommitter {committer}\n".encode()
    stream += data(f"Approving package revision {package}/{number}\n\nkpt:{note}\n".encode())
    stream += b"from refs/heads/main^0\n" if mark == 1 else b""
    files = {
        **WEB,
        "Kptfile": WEB["Kptfile"].replace(b"name: web", f"name: {package}".encode()),
        "deployment.yaml": WEB["deployment.yaml"].replace(b"128Mi", b"%dMi" % (128 + mark)),
    }
    for name, content in files.items():
        stream += f"M 644 inline {package}/{name}\n".encode() + data(content)
    return stream + f"reset refs/tags/{package}/v{number}\nfrom :{mark}\n\n".encode()

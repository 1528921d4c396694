"""`make run`: a server with a blueprint repository and an empty deployment repository, all under .lanai/."""

import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from lanai_registry.directory import write_private
from lanai_settings import local

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".lanai"
LANAI = Path(sys.executable).with_name("lanai")

NEXT = """
Two repositories are registered: blueprints, and the empty deployment repository sites.
In another terminal, from this directory:

  source .lanai/env
  lanai rpkg get
  lanai rpkg clone blueprints.web.v1 shop --repository sites
  lanai rpkg diff sites.shop.v1
  lanai rpkg propose sites.shop.v1
  lanai rpkg approve sites.shop.v1
  git -C .lanai/sites.git show main:shop/deployment.yaml

Or call the API, if you have grpcurl:

  grpcurl -plaintext -H "authorization: Bearer $LANAI_TOKEN" $LANAI_SERVER \\
    lanai.engine.v1.CaDEngine/ListPackageRevisions

Ctrl-C stops the server. Delete .lanai to start afresh.
"""


def make_repository(name: str, packages: list[Path]) -> Path:
    """A bare repository with each package published as v1."""
    path = HOME / f"{name}.git"
    if path.exists():
        return path
    with tempfile.TemporaryDirectory() as work:

        def git(*arguments: str | Path) -> None:
            identity = ["-c", "user.name=Lanai", "-c", "user.email=lanai@example.com"]
            environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
            subprocess.run(["git", *identity, *arguments], cwd=work, env=environment, check=True)

        git("init", "--quiet", "--initial-branch=main")
        for package in packages:
            shutil.copytree(package, Path(work, package.name))
        git("add", ".")
        git("commit", "--quiet", "--allow-empty", "--message", "Start the repository")
        for package in packages:
            git("tag", f"{package.name}/v1")
        git("clone", "--quiet", "--bare", ".", path)
    return path


def admin_token() -> str:
    path = HOME / "token"
    if not path.exists():
        write_private(path, secrets.token_urlsafe(32).encode())
    return path.read_text()


def main() -> int:
    # The server announces itself under XDG_STATE_HOME, so this keeps it apart from any other.
    os.environ.update(LANAI_TOKEN=admin_token(), XDG_STATE_HOME=str(HOME / "state"))
    blueprints = make_repository("blueprints", sorted((ROOT / "examples" / "blueprints").iterdir()))
    sites = make_repository("sites", [])

    command = [str(LANAI), "serve", "--data-dir", str(HOME / "data"), *sys.argv[1:]]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert server.stdout is not None
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, lambda *_: server.terminate())
    try:
        # The server's first line says that it is ready; it has none if it fails to start.
        print(ready := server.stdout.readline(), end="")
        if not ready or (found := local.find()) is None:
            return server.poll() or 1
        os.environ["LANAI_SERVER"] = found.address
        subprocess.run([LANAI, "repo", "register", blueprints, "--name=blueprints"], check=True)
        subprocess.run([LANAI, "repo", "register", sites, "--name=sites", "--deployment"], check=True)
        lines = [f"export {name}={shlex.quote(os.environ[name])}" for name in ("LANAI_SERVER", "LANAI_TOKEN")]
        programs = shlex.quote(f"{LANAI.parent}:{ROOT / '.tools' / 'bin'}")
        write_private(HOME / "env", "\n".join([*lines, f'export PATH={programs}:"$PATH"', ""]).encode())
        print(NEXT, flush=True)
        return server.wait()
    finally:
        server.terminate()


if __name__ == "__main__":
    sys.exit(main())

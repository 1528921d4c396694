"""The `lanai` command against a real Gitea, over HTTPS with a private CA and over SSH."""

import secrets
import shutil

import pytest
import yaml

from tests.support import needs
from tests.support.gitea import USER, Gitea, make_ca, make_ssh_key
from tests.support.server import Server, eventually

BLUEPRINT = {
    f"web/{path.name}": path.read_text() for path in (needs.ROOT / "examples/blueprints/web").iterdir()
}
NOTES = "refs/notes/lanai"


class User:
    """Runs `lanai` in a namespace of its own."""

    def __init__(self, server):
        self.server = server
        self.namespace = f"test-{secrets.token_hex(6)}"

    def __call__(self, command, *arguments, **options):
        done = self.server.lanai(*command.split(), *arguments, "-n", self.namespace, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refused(self, command, *arguments):
        done = self.server.lanai(*command.split(), *arguments, "-n", self.namespace)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr

    def revisions(self):
        return {item["metadata"]["name"]: item for item in yaml.safe_load_all(self("rpkg get -o yaml"))}


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as gitea:
        yield gitea


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Only a command or a webhook starts a sync.
    with Server(tmp_path_factory.mktemp("lanai"), settings="sync_seconds: 86400") as server:
        yield server


@pytest.fixture
def lanai(server):
    return User(server)


@pytest.fixture
def remote(gitea):
    """The name of a new repository in Gitea."""
    name = f"sites-{secrets.token_hex(4)}"
    gitea.create(name)
    return name


@pytest.mark.timeout(600)
@pytest.mark.parametrize("transport", ["https", "ssh"])
def test_the_lifecycle_and_a_rebuild_from_git(transport, gitea, tmp_path):
    blueprints, sites = f"blueprints-{transport}", f"sites-{transport}"
    gitea.create(blueprints, BLUEPRINT)
    gitea.api("POST", f"repos/{USER}/{blueprints}/tags", {"tag_name": "web/v1", "target": "main"})
    gitea.create(sites, {})
    server = Server(tmp_path)
    lanai = User(server)

    def register():
        login = gitea.flags(transport)
        lanai("repo register --name blueprints", gitea.url(blueprints, transport), *login)
        lanai("repo register --name sites --deployment --create-branch", gitea.url(sites, transport), *login)

    with server:
        register()
        lanai("rpkg clone blueprints.web.v1 shop --repository sites --set region=eu-north")
        assert "refs/heads/drafts/shop/v1" in gitea.refs(sites)
        lanai("rpkg pull sites.shop.v1", tmp_path / "shop")
        deployment = tmp_path / "shop" / "deployment.yaml"
        deployment.write_text(deployment.read_text().replace("128Mi", "1Gi"))
        lanai("rpkg push sites.shop.v1", tmp_path / "shop")
        lanai("rpkg propose sites.shop.v1")
        assert lanai("rpkg approve sites.shop.v1") == "sites.shop.v1 approved\n"
        assert set(gitea.refs(sites)) == {"refs/heads/main", "refs/tags/shop/v1", NOTES}

        lanai("rpkg copy blueprints.web.v1 --workspace v2")
        newer = BLUEPRINT["web/deployment.yaml"].replace("nginx:1.27", "nginx:1.28")
        lanai("rpkg put blueprints.web.v2 deployment.yaml -", input=newer)
        lanai("rpkg propose blueprints.web.v2")
        lanai("rpkg approve blueprints.web.v2")
        lanai("rpkg upgrade sites.shop.v1 --workspace v2")
        lanai("rpkg propose sites.shop.v2")
        lanai("rpkg approve sites.shop.v2")
        published = gitea.git(sites, "show", "shop/v2:shop/deployment.yaml")
        for kept in ("namespace: shop", "value: eu-north", "memory: 1Gi", "image: nginx:1.28"):
            assert kept in published

        lanai("rpkg label sites.shop.v2 tier=edge")
        assert '"tier":"edge"' in gitea.git(sites, "grep", "tier", NOTES)
        lanai("rpkg propose-delete sites.shop.v1")
        assert "refs/heads/deletionProposed/shop/v1" in gitea.refs(sites)
        lanai("rpkg del sites.shop.v1")
        assert set(gitea.refs(sites)) == {"refs/heads/main", "refs/tags/shop/v2", NOTES}

        lanai("rpkg copy sites.shop.v2 --workspace next")
        before = lanai.revisions(), lanai("rpkg history sites.shop.v2 -o json")
        assert before[0]["sites.shop.v2"]["metadata"]["labels"]["tier"] == "edge"

    shutil.rmtree(server.data_directory)
    with server:
        register()
        assert (lanai.revisions(), lanai("rpkg history sites.shop.v2 -o json")) == before
    gitea.git(sites, "fsck", "--strict")


def test_a_wrong_password_is_refused(lanai, gitea, remote):
    error = lanai.refused(
        "repo register", gitea.url(remote), *gitea.flags(), "--repo-basic-password", "s3cret"
    )
    assert "credentials" in error
    assert "s3cret" not in error + lanai.server.log
    assert lanai("repo get -o name") == ""


def test_an_unknown_ca_is_refused(lanai, gitea, remote, tmp_path):
    login = ["--repo-basic-username", USER, "--repo-basic-password", gitea.password]
    for trust in ([], ["--repo-ca-file", make_ca(tmp_path)]):
        assert "certificate" in lanai.refused("repo register", gitea.url(remote), *login, *trust)


def test_a_wrong_host_key_is_refused(lanai, gitea, remote, tmp_path):
    known_hosts = tmp_path / "known_hosts"
    known_hosts.write_text(f"[127.0.0.1]:{gitea.ssh_port} {make_ssh_key(tmp_path / 'other', 'ssh-rsa')}\n")
    flags = ["--repo-ssh-key-file", gitea.key_file, "--repo-known-hosts-file", known_hosts]
    assert "host key" in lanai.refused("repo register", gitea.url(remote, "ssh"), *flags).lower()


def test_giteas_refusals_over_ssh_reach_the_user(lanai, gitea, remote, tmp_path):
    error = lanai.refused("repo register", gitea.url("misspelt", "ssh"), *gitea.flags("ssh"))
    assert f"Cannot find repository: {USER}/misspelt" in error

    key = {"title": "reader", "key": make_ssh_key(tmp_path / "reader"), "read_only": True}
    gitea.api("POST", f"repos/{USER}/{remote}/keys", key)
    flags = ["--repo-ssh-key-file", tmp_path / "reader", "--repo-known-hosts-file", gitea.known_hosts_file]
    lanai("repo register --name sites", gitea.url(remote, "ssh"), *flags)
    assert "not authorized to write" in lanai.refused("rpkg init shop --repository sites --workspace v1")


def test_a_token_is_rotated(lanai, gitea, remote):
    old, new = (
        gitea.api("POST", f"users/{USER}/tokens", {"name": name, "scopes": ["write:repository"]})
        for name in ("old", "new")
    )
    trust = ["--repo-ca-file", gitea.ca_file]
    lanai("repo register --name sites", gitea.url(remote), *trust, "--repo-bearer-token", old["sha1"])
    gitea.api("DELETE", f"users/{USER}/tokens/{old['id']}")
    assert "credentials" in lanai.refused("rpkg init shop --repository sites --workspace v1")

    lanai("repo update sites --repo-basic-username", USER, "--repo-basic-password", new["sha1"])
    assert "credentials" in lanai.refused("repo update sites --repo-bearer-token", old["sha1"])
    lanai("rpkg init shop --repository sites --workspace v1")
    assert "refs/heads/drafts/shop/v1" in gitea.refs(remote)


def test_an_ssh_key_is_rotated(lanai, gitea, remote, tmp_path):
    old = gitea.add_key(tmp_path / "old")
    flags = ["--repo-ssh-key-file", tmp_path / "old", "--repo-known-hosts-file", gitea.known_hosts_file]
    lanai("repo register --name sites", gitea.url(remote, "ssh"), *flags)
    gitea.api("DELETE", f"user/keys/{old}")
    assert "key" in lanai.refused("rpkg init shop --repository sites --workspace v1")

    lanai("repo update sites --repo-ssh-key-file", gitea.key_file)
    lanai("rpkg init shop --repository sites --workspace v1")
    assert "refs/heads/drafts/shop/v1" in gitea.refs(remote)


@pytest.mark.parametrize("transport", ["https", "ssh"])
def test_a_protected_branch_refuses_in_giteas_words(transport, lanai, gitea, remote):
    rules = f"repos/{USER}/{remote}/branch_protections"
    gitea.api("POST", rules, {"rule_name": "main", "enable_push": False})
    lanai("repo register --name sites", gitea.url(remote, transport), *gitea.flags(transport))
    lanai("rpkg init shop --repository sites --workspace v1 --propose")
    before = gitea.refs(remote)

    assert "Not allowed to push to protected branch main" in lanai.refused("rpkg approve sites.shop.v1")
    assert gitea.refs(remote) == before

    gitea.api("DELETE", f"{rules}/main")
    lanai("rpkg approve sites.shop.v1")
    assert "refs/tags/shop/v1" in gitea.refs(remote)


def test_a_push_webhook_starts_a_sync(lanai, gitea, remote):
    secret = secrets.token_hex()
    lanai("repo register --name sites", gitea.url(remote), *gitea.flags(), "--webhook-secret", secret)
    path = f"/v1/namespaces/{lanai.namespace}"
    target = f"{lanai.server.url}{path}/repositories/sites:webhook"
    config = {"url": target, "content_type": "json", "secret": secret}
    hook = {"type": "gitea", "active": True, "events": ["push"], "config": config}
    gitea.api("POST", f"repos/{USER}/{remote}/hooks", hook)

    gitea.add_files(remote, BLUEPRINT)
    eventually(lambda: lanai.server.http("GET", f"{path}/packageRevisions/sites.web.main").status == 200)
    assert list(lanai.revisions()) == ["sites.web.main"]

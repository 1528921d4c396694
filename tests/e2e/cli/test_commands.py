"""The `lanai` command against a real server."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from tests.e2e.cli.conftest import WEB
from tests.support.git_server import GitServer, commit, git

BAD_STEP = "    - image: starlark:v0.5\n      configMap:\n        source: fail('not today')\n"


def publish(lanai, name):
    assert lanai(f"rpkg propose {name}").out == f"{name} proposed\n"
    assert lanai(f"rpkg approve {name}").out == f"{name} approved\n"


def edit(lanai, name, path, old, new):
    text = lanai(f"rpkg cat {name} {path}").out
    assert old in text
    assert lanai(f"rpkg put {name} {path} -", text.replace(old, new)).out == f"{name} updated\n"


def new_blueprint(lanai):
    lanai("rpkg copy blueprints.web.v1 --workspace v2")
    edit(lanai, "blueprints.web.v2", "deployment.yaml", "nginx:1.27", "nginx:1.28")
    publish(lanai, "blueprints.web.v2")


def test_a_revision_from_clone_to_deletion(lanai, site):
    assert lanai("rpkg propose site.shop.v1 site.nope.v1", code=1).out == "site.shop.v1 proposed\n"
    assert lanai("rpkg propose site.shop.v1") == ("", "site.shop.v1 is already proposed\n")
    assert (
        lanai("rpkg reject site.shop.v1 --comment Later").out
        == "site.shop.v1 no longer proposed for approval\n"
    )
    publish(lanai, "site.shop.v1")
    assert lanai("rpkg get site.shop.v1").out == (
        "NAME           PACKAGE   WORKSPACENAME   REVISION   LATEST   LIFECYCLE   REPOSITORY\n"
        "site.shop.v1   shop      v1              1          true     Published   site\n"
    )
    assert lanai("pkg get --repository site").rows[1] == ["site.shop", "shop", "site", "1"]
    assert "namespace: shop" in lanai("pkg cat site.shop service.yaml").out
    history = lanai("rpkg history site.shop.v1").rows
    assert [row[2] for row in history[1:]] == ["approve (v1)", "propose", "reject", "propose", "create"]
    assert history[3][-1] == "Later"

    assert "site.shop.v1 failed (" in lanai("rpkg del site.shop.v1", code=1).err
    lanai("rpkg propose-delete --repository site --name shop")
    assert "not confirmed" in lanai("pkg del site.shop", code=1).err
    assert "site.shop.v1 deleted" in lanai("pkg del site.shop", "y\n").out
    assert lanai("rpkg get --repository site").out == ""
    lanai("repo unreg site")
    assert lanai("repo get -o name").out == "repository.config.porch.kpt.dev/blueprints\n"


def test_output_formats_and_selectors(lanai, site, namespace):
    assert (
        lanai("rpkg label packagerevision.porch.kpt.dev/site.shop.v1 tier=edge old=x").out
        == "site.shop.v1 labeled\n"
    )
    assert "--overwrite" in lanai("rpkg label site.shop.v1 tier=core", code=1).err
    lanai("rpkg label site.shop.v1 tier=core old- --overwrite")
    lanai("rpkg annotate site.shop.v1 note=a=b")

    shown = json.loads(lanai("rpkg get site.shop.v1 -ojson").out)
    assert shown == yaml.safe_load(lanai("rpkg get -l 'tier in (core)' -o=yaml").out)
    assert (shown["metadata"]["labels"], shown["metadata"]["annotations"]) == (
        {"tier": "core"},
        {"note": "a=b"},
    )
    assert shown["spec"]["tasks"] == [
        {"type": "clone", "clone": {"upstreamRef": {"upstreamRef": {"name": "blueprints.web.v1"}}}}
    ]
    assert lanai("rpkg get --revision -1 -o jsonpath={.metadata.name}").out == "blueprints.web.main"
    assert (
        lanai("rpkg get --sort-by .spec.revision -o jsonpath={.items[*].spec.workspaceName}").out
        == "main v1 v1"
    )
    columns = "-o custom-columns=REV:.spec.revision,UP:.status.upstreamLock.git.ref"
    assert lanai(f"rpkg get --field-selector spec.lifecycle=Draft {columns}").rows == [
        ["REV", "UP"],
        ["<none>", "web/v1"],
    ]
    row = lanai(
        f"-A rpkg get --field-selector metadata.namespace={namespace} -l tier -L tier -owide --no-headers"
    ).rows
    assert [(one[0], one[1], one[-1]) for one in row] == [(namespace, "site.shop.v1", "core")]
    assert "selector" in lanai("rpkg get -l '=='", code=1).err


def test_a_directory_is_pushed_again_and_again_but_never_over_another_s_edit(lanai, site):
    lanai("rpkg pull site.shop.v1 mine")
    lanai("rpkg pull site.shop.v1 theirs")
    Path("mine/.git").mkdir()
    Path("mine/.git/config").write_text("private")
    Path("mine/logo.png").write_bytes(b"\x89PNG\xff")
    Path("mine/outside").symlink_to("../../elsewhere")
    pushed = lanai("rpkg push site.shop.v1 mine")
    assert pushed.out == "site.shop.v1 pushed\n"
    assert '[PASS] "ghcr.io/kptdev/krm-functions-catalog/apply-setters:v0.2.0"' in pushed.err
    Path("mine/logo.png").chmod(0o755)
    Path("mine/service.yaml").unlink()
    lanai("rpkg push site.shop.v1 mine")
    assert "Pull it again" in lanai("rpkg push site.shop.v1 theirs", code=1).err
    assert "exists" in lanai("rpkg pull site.shop.v1 theirs", code=1).err

    assert "outside: not written" in lanai("rpkg pull site.shop.v1 third").err
    assert not os.path.lexists("third/outside")
    Path("third/new.txt").write_text("new")
    lanai("rpkg push site.shop.v1 third")
    modes = {row[0]: row[1] for row in lanai("rpkg cat site.shop.v1").rows[1:]}
    assert modes.keys() == WEB.keys() - {"service.yaml"} | {"logo.png", "outside", "new.txt"}
    assert (modes["logo.png"], modes["outside"]) == ("100755", "120000")


def test_pull_piped_to_push_loses_nothing(lanai, site):
    lanai("rpkg put site.shop.v1 docs/README.md -", "Read me\r\n")
    before = git(site, "rev-parse", "drafts/shop/v1")
    pulled = lanai("rpkg pull site.shop.v1").out
    lanai("rpkg push site.shop.v1 -", pulled)
    assert git(site, "rev-parse", "drafts/shop/v1") == before
    lanai("rpkg push site.shop.v1 -", pulled.replace("128Mi", "256Mi"))
    assert git(site, "diff", "--numstat", before, "drafts/shop/v1") == "1\t1\tshop/deployment.yaml"
    lanai("rpkg push site.shop.v1 -", pulled, code=1)
    assert "no resources" in lanai("rpkg push site.shop.v1 - --force", "", code=1).err


def test_a_failed_render_tells_why_and_can_be_mended(lanai, site):
    lanai("rpkg annotate site.shop.v1 porch.kpt.dev/push-on-render-failure=true")
    lanai("rpkg pull site.shop.v1 work")
    Path("work/broken.yaml").write_text("a: 1\n b: [\n")
    assert "broken.yaml:2" in lanai("rpkg push site.shop.v1 work", code=1).err
    Path("work/broken.yaml").unlink()
    good = Path("work/Kptfile").read_text()
    Path("work/Kptfile").write_text(good.replace("  mutators:\n", f"  mutators:\n{BAD_STEP}"))
    failed = lanai("rpkg push site.shop.v1 work", code=1).err
    assert "[FAIL]" in failed and "not today" in failed and "saved despite" in failed
    Path("work/Kptfile").write_text(good)
    lanai("rpkg push site.shop.v1 work")
    publish(lanai, "site.shop.v1")


def test_dry_runs_show_the_change_and_write_nothing(lanai, site):
    lanai("rpkg pull site.shop.v1 work")
    Path("work/service.yaml").unlink()
    refs, pin = git(site, "for-each-ref"), Path("work/.KptRevisionMetadata").read_text()
    for line, expected in {
        "rpkg push site.shop.v1 work": "- Service/shop/web (service.yaml)",
        "rpkg rm site.shop.v1 service.yaml": "- Service/shop/web (service.yaml)",
        "rpkg eval site.shop.v1 --image set-labels:v0.2 -- tier=edge": "tier",
        "rpkg init other --repository site --workspace v1": "+ README.md",
        "rpkg clone blueprints.web.v1 other --repository site --set replicas=9": "+  replicas: 9 ",
        "rpkg clone blueprints.web.v1 site.shop.v1 --subpackage-dir inner": "(inner/service.yaml)",
        "rpkg label site.shop.v1 a=b": "labeled",
        "rpkg propose site.shop.v1": "proposed",
        "rpkg del --repository site": "site.shop.v1 deleted",
        "repo update site --description x": "updated",
        "repo unregister site": "unregistered",
    }.items():
        group, verb, rest = line.split(" ", 2)
        out = lanai(f"{group} {verb} --dry-run {rest}").out
        assert "(dry run)" in out and expected in out, line
    assert (git(site, "for-each-ref"), Path("work/.KptRevisionMetadata").read_text()) == (refs, pin)


def test_what_was_reviewed_is_what_is_published(lanai, site):
    publish(lanai, "site.shop.v1")
    for workspace in ("a", "b"):
        lanai(f"rpkg copy site.shop.v1 --workspace {workspace}")
    lanai("rpkg diff site.shop.a --exit-code")
    lanai("rpkg diff site.shop.nope --exit-code", code=2)
    edit(lanai, "site.shop.a", "deployment.yaml", "128Mi", "256Mi")
    edit(lanai, "site.shop.b", "service.yaml", "port: 80", "port: 8080")
    early = re.search(r"Resource version: (\S+)", lanai("rpkg diff site.shop.a").out)[1]
    lanai("rpkg propose site.shop.a site.shop.b")

    review = lanai("rpkg diff site.shop.a --exit-code", code=1).out
    assert "containers[name=web].resources.limits.memory\n      - 128Mi\n      + 256Mi\n" in review
    assert "\n+              memory: 256Mi\n" in lanai("rpkg diff site.shop.v1 site.shop.a -u").out
    assert "1 file changed, 1 insertion(+), 1 deletion(-)" in lanai("rpkg diff site.shop.a --stat").out
    assert (
        json.loads(lanai("rpkg diff site.shop.a -o json").out)["diff"]["files"][0]["path"]
        == "deployment.yaml"
    )
    lanai(f"rpkg approve site.shop.a --resource-version {early}", code=1)
    version = re.search(r"Resource version: (\S+)", review)[1]
    lanai(f"rpkg approve site.shop.a --resource-version {version} --comment Fine")

    assert "rebase" in lanai("rpkg approve site.shop.b", code=1).err
    lanai("rpkg approve site.shop.b --supersede --dry-run")
    lanai("rpkg reject site.shop.b")
    assert lanai("rpkg rebase site.shop.b").out == "site.shop.b rebased\n"
    publish(lanai, "site.shop.b")
    both = lanai("pkg cat site.shop deployment.yaml service.yaml").out
    assert "256Mi" in both and "8080" in both
    lanai("rpkg restore site.shop.v1 --workspace back")
    assert "- 8080\n" in lanai("rpkg diff site.shop.back").out.replace("port: ", "")
    assert len(json.loads(lanai("pkg history site.shop --limit 2 -o json").out)) == 2


def test_an_upgrade_s_conflicts_wait_for_a_decision(lanai, site):
    edit(lanai, "site.shop.v1", "deployment.yaml", "nginx:1.27", "nginx:ours")
    publish(lanai, "site.shop.v1")
    assert lanai("rpkg upgrade --discover downstream").out == "All downstream packages are up to date.\n"
    new_blueprint(lanai)
    assert lanai("rpkg upgrade --discover=upstream site.shop.v1").rows[1] == [
        "site.shop.v1",
        "blueprints",
        "v2",
    ]
    assert ["blueprints.web.v2", "site.shop.v1", "v1->v2"] in lanai("rpkg upgrade --discover downstream").rows
    assert lanai("rpkg lineage site.shop.v1").out == (
        "blueprints.web.v1 (Published v1)\n└── site.shop.v1 (Published v1) out of date: upstream has v2\n"
    )

    assert "nginx:ours" in lanai("rpkg upgrade site.shop.v1 --workspace v2 --on-conflict fail", code=1).err
    upgraded = lanai("rpkg upgrade site.shop.v1 --workspace v2 --revision 2")
    assert upgraded.out == "site.shop.v1 upgraded to site.shop.v2\n"
    listed = lanai("rpkg conflicts site.shop.v2").out
    assert listed in upgraded.err
    assert "  original: nginx:1.27\n  local:    nginx:ours\n  upstream: nginx:1.28\n" in listed
    lanai("rpkg propose site.shop.v2", code=1)
    lanai(f"rpkg resolve site.shop.v2 --keep local {re.match(r'Conflict ([^:]+):', listed)[1]}")
    publish(lanai, "site.shop.v2")
    assert "nginx:ours" in lanai("pkg cat site.shop deployment.yaml").out


def test_a_subpackage_is_cloned_and_upgraded(lanai, site):
    lanai("rpkg init parent --repository site --workspace v1")
    lanai("rpkg clone ./blueprints.git/web@v1 site.parent.v1 --subpackage-dir web")
    new_blueprint(lanai)
    lanai("rpkg upgrade site.parent.v1 --subpackage-dir web --to blueprints.web.v2")
    assert "nginx:1.28" in lanai("rpkg cat site.parent.v1 web/deployment.yaml").out


def test_a_fleet_is_rolled_out_approved_and_upgraded(lanai, site):
    targets = "defaults: {repository: site, labels: {fleet: edge}}\ntargets:\n"
    targets += "".join(f"- package: p{number}\n  setters: {{replicas: {number}}}\n" for number in range(3))
    refs = git(site, "for-each-ref")
    Path("bad.yaml").write_text(f"{targets}- package: p3\n  repository: nowhere\n- package: Not_A_Name\n")
    refused = lanai("rpkg rollout blueprints.web.v1 -f bad.yaml", code=1).err
    assert "bad.yaml:10: " in refused and "bad.yaml:11: " in refused
    assert git(site, "for-each-ref") == refs

    assert lanai("rpkg rollout blueprints.web.v1 -f -", targets).rows[-1] == ["created", "3"]
    assert lanai("rpkg rollout blueprints.web.v1 -f -", targets).rows[-1] == ["already done", "3"]
    assert "replicas: 2" in lanai("rpkg cat site.p2.v1 deployment.yaml").out
    edit(lanai, "site.p1.v1", "deployment.yaml", "nginx:1.27", "nginx:ours")
    assert lanai("rpkg propose -l fleet=edge").rows[-1] == ["proposed", "3"]
    asked = lanai("rpkg approve -l fleet=edge", "n\n", code=1)
    assert len(asked.rows) == 4 and "Approve 3 revisions? [y/N]" in asked.err
    assert lanai("rpkg approve -l fleet=edge", "yes\n").rows[-1] == ["approved", "3"]

    new_blueprint(lanai)
    upgraded = lanai("rpkg upgrade --dependents-of blueprints.web.v2 -l fleet=edge --workspace v2")
    assert upgraded.rows[-2:] == [["upgraded", "2"], ["with conflicts", "1"]]
    assert "site.p1.v2 has 1 open conflict" in upgraded.err
    proposed = lanai("rpkg propose --repository site --workspace v2", code=1)
    assert proposed.rows[-2:] == [["proposed", "2"], ["failed", "1"]]
    assert "site.p1.v2 failed (" in proposed.err


def test_a_bulk_approval_covers_only_what_was_listed(lanai, site, monkeypatch, single_server, namespace):
    def meanwhile(question):
        assert (
            single_server.lanai("-n", namespace, "rpkg", "label", "site.shop.v1", "changed=yes").returncode
            == 0
        )

    lanai("rpkg propose site.shop.v1")
    monkeypatch.setattr("lanai_cli.bulk.confirm", meanwhile)
    assert lanai("rpkg approve --repository site", code=1).rows[-1] == ["failed", "1"]


def test_credentials_come_from_files_and_can_be_rotated(lanai, tmp_path):
    with GitServer(tmp_path / "git", basic=("robot", "first"), tls=True) as host:
        Path("ca.pem").write_text(host.ca_bundle)
        login = "--repo-ca-file ca.pem --repo-basic-username robot --repo-basic-password-file -"
        url = host.create("private")
        lanai(f"repo register {url} {login} --require-second-approver", "wrong", code=1)
        lanai(f"repo register {url} {login} --require-second-approver", "\ufefffirst\r\n")
        host.basic = ("robot", "second")
        commit(host.path("private"), {"a/Kptfile": WEB["Kptfile"].data})
        lanai("repo sync private", code=1)
        lanai(
            "repo update private --repo-basic-password-file - --require-second-approver=false --author A",
            "second\n",
        )
        assert lanai("repo sync --all").out == "private synced\n"
        shown = yaml.safe_load(lanai("repo get private -o yaml").out)
        assert (shown["spec"]["git"]["author"], shown["status"]["packageCount"]) == ("A", 1)
        assert "requireSecondApprover" not in shown["spec"]
        lanai("repo unregister private")


def test_an_empty_version_approves_nothing(lanai, site):
    lanai("rpkg propose site.shop.v1")
    assert "is empty" in lanai("rpkg approve site.shop.v1 --resource-version ''", code=1).err
    assert "Proposed" in lanai("rpkg get site.shop.v1").out


@pytest.mark.parametrize("command", ["token create wide", "role grant user:ana"])
def test_a_role_is_never_wider_than_asked(lanai, command):
    assert "--repository" in lanai(f"{command} --role author:team-a --repository site", code=1).err


def test_tokens_and_roles(lanai, site, namespace):
    Path("token").write_text(
        lanai(f"token create {namespace} --role viewer --repository site --expires 1h").out
    )
    assert lanai("whoami --token-file token").rows[1] == [namespace, "<none>", f"viewer:{namespace}/site"]
    assert lanai("rpkg get --token-file token -o name").out == "packagerevision.porch.kpt.dev/site.shop.v1\n"
    lanai("rpkg propose site.shop.v1 --token-file token", code=1)
    assert namespace in lanai("token list").out
    lanai(f"token revoke {namespace}")
    lanai("whoami --token-file token", code=1)

    lanai(f"role grant group:{namespace} --role approver")
    assert [f"group:{namespace}", f"approver:{namespace}"] in lanai("role list").rows
    lanai(f"role revoke group:{namespace} --role approver:{namespace}")
    assert namespace not in lanai("role list").out


def test_the_shell_completes_names(lanai, site, monkeypatch):
    assert "_LANAI_COMPLETE=bash_complete" in lanai("completion bash").out
    monkeypatch.setenv("_LANAI_COMPLETE", "bash_complete")
    for words, expected in {"lanai rpkg ap": "approve", "lanai rpkg approve si": "site.shop.v1"}.items():
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert lanai("").out == f"plain,{expected}\n"

"""Runs in the cluster's namespaces: starts the registries and the node, and then the command."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.cluster.harness import node
from tests.cluster.harness.cluster import PASSWORD, USER, Cluster, run, until


def start_registries(cluster):
    work = cluster.work
    node.certificate(cluster.ca_file, work / "registry.key", f"IP:{cluster.address}")
    (work / "htpasswd").write_text(run("htpasswd", "-Bbn", USER, PASSWORD))
    auths = {cluster.private: {"auth": base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()}}
    cluster.docker_config.write_text(json.dumps({"auths": auths}))
    password = {"auth": {"htpasswd": {"realm": "test", "path": f"{work}/htpasswd"}}}
    for name, host, more in (("registry", cluster.registry, {}), ("private", cluster.private, password)):
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": f"/var/lib/{name}"}},
            "http": {
                "addr": host,
                "tls": {"certificate": str(cluster.ca_file), "key": f"{work}/registry.key"},
            },
            **more,
        }
        node.start(name, "docker-registry", "serve", node.write(work / f"{name}.json", config))
        for directory in (work / "certs.d" / host, Path("/etc/containers/certs.d", host)):
            directory.mkdir(parents=True)
            (directory / "ca.crt").write_text(cluster.ca_file.read_text())
        (work / "certs.d" / host / "hosts.toml").write_text(f'[host."https://{host}"]\nca = "ca.crt"\n')
    Path("/etc/containers/containers.conf").write_text(
        '[containers]\ndefault_ulimits = []\n[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
    )
    for host in (cluster.registry, cluster.private):
        until(lambda host=host: node.is_listening(host), f"the registry at {host}")


def main():
    cluster = Cluster()
    own_node = "LANAI_KIND_NODE" not in os.environ
    try:
        if own_node:
            node.start_network(cluster)
            node.start_api_server(cluster)
        start_registries(cluster)
        if own_node:
            node.start_node(cluster)
        until(lambda: cluster.kubectl("wait", "--for=condition=Ready", "node", "--all"), "the node")
        until(lambda: cluster.kubectl("get", "serviceaccount", "default"), "the controllers")
    except Exception:
        for log in sorted(Path("/var/log").glob("*.log")):
            print(f"--- {log.name}", *log.read_text(errors="replace").splitlines()[-15:], sep="\n")
        raise
    return subprocess.call(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())

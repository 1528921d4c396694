"""A one-node Kubernetes, with DNS, from plain processes. They end with their PID namespace."""

import json
import secrets
import socket
import subprocess
from pathlib import Path

from tests.cluster.harness import images
from tests.cluster.harness.cluster import run, until

SERVICES = "10.96.0.0/16"
PODS = "10.244.0.0/24"


def start(name, *command):
    with open(f"/var/log/{name}.log", "wb") as log:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data))
    return path


def is_listening(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def certificate(path, key, name):
    """Self-signed, so it is its own CA. `name` is `IP:address` or `DNS:host`."""
    request = "openssl req -x509 -nodes -days 2 -subj /CN=test -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    run(*request.split(), "-out", path, "-keyout", key, "-addext", f"subjectAltName={name}")


def start_network(cluster):
    """There is no default route: nothing here can reach the host's network."""
    commands = [
        "link set lo up",
        "link add node0 type bridge",
        f"address add {cluster.address}/24 dev node0",
        "link set node0 up",
        f"route add {SERVICES} dev node0",
    ]
    run("ip", "-batch", "-", input="\n".join(commands) + "\n")


def start_api_server(cluster):
    work, address, token, etcd = cluster.work, cluster.address, secrets.token_hex(), "http://127.0.0.1:2379"
    run("openssl", "genrsa", "-out", work / "accounts.key", "2048")
    start(
        "etcd",
        "etcd",
        "--data-dir=/run/etcd",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
    )
    start(
        "kube-apiserver",
        "kube-apiserver",
        f"--etcd-servers={etcd}",
        f"--cert-dir={work}/api",
        f"--bind-address={address}",
        f"--advertise-address={address}",
        f"--service-cluster-ip-range={SERVICES}",
        f"--service-account-key-file={work}/accounts.key",
        f"--service-account-signing-key-file={work}/accounts.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--token-auth-file={write(work / 'tokens.csv', f'{token},admin,1,system:masters')}",
        "--authorization-mode=RBAC",
        "--kubelet-preferred-address-types=InternalIP",
    )
    server = {"server": f"https://{address}:6443", "certificate-authority": f"{work}/api/apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "lanai-test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "lanai-test",
    }
    write(cluster.kubeconfig, config)


def start_node(cluster):
    work, kubeconfig = cluster.work, f"--kubeconfig={cluster.kubeconfig}"
    _start_containerd(cluster)
    until(lambda: cluster.kubectl("get", "--raw=/readyz"), "the API server")
    alone = (kubeconfig, "--leader-elect=false", "--secure-port=0")
    start("kube-scheduler", "kube-scheduler", *alone)
    start(
        "kube-controller-manager",
        "kube-controller-manager",
        *alone,
        f"--service-account-private-key-file={work}/accounts.key",
        f"--root-ca-file={work}/api/apiserver.crt",
        "--flex-volume-plugin-dir=/var/lib/flex",
    )
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupDriver": "cgroupfs",
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "resolvConf": "",
        "clusterDNS": [cluster.address],
        "clusterDomain": "cluster.local",
        "volumePluginDir": "/var/lib/flex",
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        # Open to all, but only these namespaces can reach it.
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
    }
    config = write(work / "kubelet.json", kubelet)
    start("kubelet", "kubelet", kubeconfig, f"--config={config}", f"--node-ip={cluster.address}")
    start(
        "kube-proxy",
        "kube-proxy",
        kubeconfig,
        "--proxy-mode=iptables",
        f"--cluster-cidr={PODS}",
        "--oom-score-adj=0",
        *(
            f"--conntrack-{one}=0"
            for one in ("max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait")
        ),
    )
    corefile = f"""
        .:53 {{
            bind {cluster.address}
            kubernetes cluster.local {{
                kubeconfig {cluster.kubeconfig} lanai-test
            }}
        }}
    """
    start("coredns", "coredns", "-conf", write(work / "Corefile", corefile))
    Path("/etc/resolv.conf").write_text(f"nameserver {cluster.address}\nsearch cluster.local\n")


def _start_containerd(cluster):
    pause = images.push_files(
        cluster, f"{cluster.registry}/pause:1", {"busybox": images.BUSYBOX}, ["/busybox", "sleep", "9999999"]
    )
    bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "hairpinMode": True}
    network = {
        "cniVersion": "1.0.0",
        "name": "pods",
        "plugins": [{**bridge, "ipam": {"type": "host-local", "ranges": [[{"subnet": PODS}]]}}],
    }
    write(cluster.work / "cni/pods.conflist", network)
    config = f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{pause}"
        # Without CAP_SYS_RESOURCE, a sandbox cannot lower its score.
        restrict_oom_score_adj = true
        cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{cluster.work}/cni" }}
        registry = {{ config_path = "{cluster.work}/certs.d" }}
    """
    start("containerd", "containerd", "--config", write(cluster.work / "containerd.toml", config))

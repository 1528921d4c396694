# kind create cluster --config deploy/kind.yaml && tilt up
# Options go after `--`, as in `tilt up -- --port 7651`.

version_settings(check_updates=False, constraint=">=0.33.0")
config.define_string("port", usage="the local port of the gateway")
config.define_string("context", usage="a kubectl context to allow, if it is not a local cluster's")
config.define_string("registry", usage="where to push images, if the cluster cannot load them")
for name in ["python", "wrapper-python", "git", "redis"]:
    config.define_string(name + "-image", usage="a mirror of that base image")
options = config.parse()

if "context" in options:
    allow_k8s_contexts(options["context"])
if "registry" in options:
    default_registry(options["registry"])
update_settings(k8s_upsert_timeout_secs=120)

SERVICES = ["gateway", "engine", "validation", "lifecycle", "draft", "task", "evaluator", "runner", "git", "controller"]
SOURCES = ["libs", "services", "clients"]
KUBECTL = ["kubectl", "--context", k8s_context()]


def base(option, argument="PYTHON_IMAGE"):
    return {argument: options[option]} if option in options else {}


# All services share one image. A change reaches every container, and restarts only those that it concerns.
docker_build(
    "lanai",
    ".",
    dockerfile="deploy/Dockerfile",
    target="dev",
    build_args=base("python-image"),
    only=SOURCES + ["pyproject.toml", "requirements.lock", "deploy/dev/reload.sh"],
    live_update=[sync(source, "/app/" + source) for source in SOURCES]
    + [run("kill -HUP 1", trigger=["libs", "clients", "services/lanai_serve"])]
    + [
        run('[ "${COMPONENT:-controller}" != %s ] || kill -HUP 1' % name, trigger="services/lanai_" + name)
        for name in SERVICES
    ],
)
docker_build(
    "lanai-wrapper",
    ".",
    dockerfile="deploy/wrapper/Dockerfile",
    build_args=base("python-image") | base("wrapper-python-image"),
    only=["requirements.lock", "libs", "services/lanai_wrapper", "deploy/wrapper/bundle.py"],
    match_in_env_vars=True,
)
docker_build(
    "lanai-git-server",
    ".",
    dockerfile="deploy/dev/Dockerfile",
    build_args=base("git-image", "GIT_IMAGE"),
    only=["deploy/dev/git_server.py", "tests/support/git_server.py", "examples/blueprints"],
)

REDIS = "docker.io/library/redis:8"
k8s_yaml(blob(str(kustomize("deploy/dev")).replace(REDIS, options.get("redis-image", REDIS))))

local_resource("tokens", ["deploy/tokens.sh"] + KUBECTL[1:], labels="setup")
for name in SERVICES + ["redis"]:
    k8s_resource("lanai-" + name, resource_deps=["uncategorized", "tokens"], labels="lanai")
k8s_resource("lanai-gateway", port_forwards=port_forward(int(options.get("port", "7650")), 7650))
k8s_resource("git-server", labels="samples")
k8s_resource(
    new_name="repositories",
    objects=["blueprints:repository", "sites:repository"],
    resource_deps=["git-server"] + ["lanai-" + name for name in SERVICES],
    labels="samples",
)
local_resource(
    "registered",
    KUBECTL + ["--namespace=default", "wait", "--for=condition=Ready", "--timeout=3m", "repo/blueprints", "repo/sites"],
    resource_deps=["repositories"],
    labels="samples",
)

"""The pod evaluator, on real pods."""

import asyncio
import contextlib
import time

import pytest

from lanai.porch.evaluator_api import FunctionEvaluator
from lanai.porch.evaluator_pb2 import EvaluateFunctionRequest
from lanai_core.errors import Reason
from lanai_rpc import client
from tests.cluster.functions import NAMESPACE, soon, started
from tests.cluster.harness import images
from tests.support.api import refused

GROUP = "config.porch.kpt.dev/v1alpha1"


async def shell(chain, image, command):
    return (await chain.run(image, "", f"shell {command}".encode())).stdout.decode().strip()


def ids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def running_in(functions, pod):
    return functions.kubectl("exec", pod["metadata"]["name"], "-c", "function", "--", "/busybox", "ps")


async def test_a_scratch_image_runs_confined(functions, cluster):
    image = functions.push("confined:v1", word="$(HOME)")
    async with started(functions.section()) as chain:
        assert (await chain.run(image, "", b"a PLACEHOLDER")).stdout == b"a $(HOME)\n"
        failed = await chain.run(image, "", b"shell seq 100000; echo why >&2; exit 3")
        assert (failed.exit_code, failed.stderr, failed.stdout.split()[-1]) == (3, b"why\n", b"100000")
        assert await shell(chain, image, "id -u") == "65534"
        assert await shell(chain, image, "touch /x /wrapper-server-tools/x 2>&1 | grep -c Read-only") == "2"
        assert await shell(chain, image, "touch /tmp/x && echo writable") == "writable"
        assert await shell(chain, image, "find /var/run /run -name token; env | grep LANAI") == ""
        assert await shell(chain, image, "awk '/CapEff/ { print $2 }' /proc/self/status") == "0" * 16
        # What a function leaves behind is killed, and reaped.
        await shell(chain, image, "sleep 1000 & echo")
        (pod,) = functions.pods(image)
        await soon(lambda: len(running_in(functions, pod).splitlines()) == 4, "only the wrapper")

    assert set(pod["spec"]["containers"][0]["resources"]["limits"]) >= {"cpu", "memory"}
    (policy,) = cluster.list("networkpolicies", NAMESPACE)
    assert policy["spec"]["policyTypes"] == ["Egress"] and "egress" not in policy["spec"]
    assert policy["spec"]["podSelector"]["matchExpressions"][0]["key"] in pod["metadata"]["labels"]
    # The pod outlives the evaluator, and serves nobody else.
    async with client.channel(f"{pod['status']['podIP']}:9446") as channel:
        with refused(Reason.UNAUTHENTICATED):
            await client.connect(FunctionEvaluator, channel).EvaluateFunction(EvaluateFunctionRequest())
    async with started(functions.section()) as restarted:
        assert await shell(restarted, image, "ls /tmp") == "x"
    assert ids(functions.pods(image)) == ids([pod])


async def test_50_cold_calls_from_two_replicas_stay_under_the_cap(functions):
    image = functions.push("crowded:v1")
    section = functions.section(max_pods_per_function=3)
    async with started(section) as one, started(section) as other:
        calls = [
            shell(chain, image, f"sleep 1; echo {n} $(hostname)") for n, chain in enumerate([one, other] * 25)
        ]
        answers = [answer.split() for answer in await asyncio.gather(*calls)]
    assert [int(n) for n, _ in answers] == list(range(50))
    pods = {pod["metadata"]["name"] for pod in functions.pods(image, leaving=True)}
    assert len(pods) == 3 and {host for _, host in answers} <= pods
    # Events count the pods that came and went, too.
    events = functions.cluster.list("events", NAMESPACE, "--field-selector=reason=Scheduled")
    assert sum(event["involvedObject"]["name"].startswith("fn-crowded-") for event in events) == 3


@pytest.mark.parametrize("how", ["deleted", "crashed"])
async def test_a_pod_killed_in_mid_call_is_replaced(functions, how):
    image = functions.push(f"{how}:v1")
    async with started(functions.section(max_pods_per_function=1)) as chain:
        await shell(chain, image, "touch /tmp/first")
        (first,) = functions.pods(image)
        call = asyncio.create_task(shell(chain, image, "test -e /tmp/first && sleep 1000; echo done"))
        await soon(lambda: "sleep 1000" in running_in(functions, first), "the call")
        if how == "deleted":
            functions.kubectl("delete", "pod", first["metadata"]["name"], "--force", "--grace-period=0")
        else:
            # The wrapper server is the only child of the container's first process.
            kill = "kill -9 $(ps -o pid,ppid | awk '$2 == 1 { print $1 }')"
            await asyncio.to_thread(run_until_killed, functions, first, kill)
        assert await call == "done"
    assert len(functions.pods(image)) == 1 and ids(functions.pods(image)) != ids([first])


def run_until_killed(functions, pod, command):
    # The container may end under the command, which then has no exit code of its own.
    with contextlib.suppress(AssertionError):
        functions.kubectl(
            "exec", pod["metadata"]["name"], "-c", "function", "--", "/busybox", "sh", "-c", command
        )


async def test_a_deleted_pod_finishes_its_calls(functions):
    image = functions.push("drained:v1")
    async with started(functions.section()) as chain:
        await shell(chain, image, "touch /tmp/first")
        (first,) = functions.pods(image)
        call = asyncio.create_task(shell(chain, image, "until test -e /tmp/go; do sleep 0.1; done; ls /tmp"))
        await soon(lambda: "/tmp/go" in running_in(functions, first), "the call")
        functions.kubectl("delete", "pod", first["metadata"]["name"], "--wait=false")
        async with asyncio.timeout(60):
            while await shell(chain, image, "ls /tmp"):
                pass
        run_until_killed(functions, first, "touch /tmp/go")
        assert (await call).split() == ["first", "go"]


async def test_callers_that_give_up_leak_nothing_and_the_idle_pod_is_collected(functions):
    image = functions.push("abandoned:v1")
    section = functions.section(time_to_live="3s", scan_seconds=0.5, max_pods_per_function=1)
    async with started(section) as chain, started(section):
        early = [asyncio.create_task(shell(chain, image, "echo")) for _ in range(10)]
        late = asyncio.create_task(shell(chain, image, "sleep 1000 & sleep 1000"))
        (pod,) = await soon(lambda: functions.pods(image), "the pod")
        for call in early:
            call.cancel()
        await soon(lambda: "sleep 1000" in running_in(functions, pod), "the call")
        assert len(functions.services(pod)) == 1

        # A busy pod outlives its time to live, although another replica watches it too.
        def last_used():
            (same,) = functions.pods(image)
            return float(same["metadata"]["annotations"].get("lanai.dev/last-used", 0))

        beyond = time.time() + 4
        await soon(lambda: last_used() > beyond, "the pod to age")
        assert ids(functions.pods(image)) == ids([pod])
        late.cancel()
        # The wrapper would hold up the pod's end for a function that still ran.
        await soon(lambda: not functions.pods(image, leaving=True), "the pod to go")
        await soon(lambda: not functions.services(pod), "the service to go")


async def test_an_image_that_cannot_be_pulled_fails_with_the_cause(functions, cluster, monkeypatch):
    image = functions.push("secret:v1")
    section = functions.section()
    async with started(section) as chain:
        with refused(Reason.FUNCTION_NOT_FOUND, "the registry does not have it"):
            await chain.run(f"{cluster.private}/team/absent:v1", "", b"")
    async with started({**section, "registries": {"docker_config": str(cluster.docker_config)}}) as chain:
        with refused(Reason.FUNCTION_UNAVAILABLE, "TLS failed", "certificate"):
            await chain.run(image, "", b"")
    section["registries"] = {"ca_file": str(cluster.ca_file)}
    monkeypatch.setenv("DOCKER_CONFIG", "/nonexistent")
    async with started(section) as chain:
        with refused(Reason.FUNCTION_UNAVAILABLE, "denied access"):
            await chain.run(image, "", b"")
    # The user's own Docker config opens the registry to the evaluator, but is not copied for the node.
    monkeypatch.setenv("DOCKER_CONFIG", str(cluster.docker_config.parent))
    async with started(section) as chain:
        with refused(Reason.FUNCTION_UNAVAILABLE, "cannot start a pod", "401 Unauthorized"):
            await chain.run(image, "", b"")
    assert not functions.pods(image)


async def test_a_moved_tag_replaces_the_pod_and_a_constraint_finds_the_highest(functions, cluster):
    functions.push("moving:v1.2.0", "old")
    image = functions.push("moving:v1.10.0", "before")
    async with started(functions.section()) as chain:
        output = await chain.run(f"{cluster.private}/team/moving", "^1", b"PLACEHOLDER")
        assert (output.stdout, output.image) == (b"before\n", image)
        (first,) = functions.pods(image)
        # The tag now names an index of platforms.
        after = functions.push("moving:platform", "after")
        images.crane(cluster, "index", "append", "--manifest", after, "--tag", image)
        async with asyncio.timeout(60):
            while (await chain.run(image, "", b"PLACEHOLDER")).stdout != b"after\n":
                pass
        await soon(lambda: not ids([first]) & ids(functions.pods(image, leaving=True)), "the old pod to go")


async def test_resources_configure_pods_without_a_restart(functions, cluster):
    image = functions.push("tuned:v1")
    container = {"name": "function", "image": "replaced", "env": [{"name": "FROM", "value": "template"}]}
    template = {"metadata": {"labels": {"team": "a"}}, "spec": {"containers": [container]}}
    service = {"metadata": {"labels": {"mesh": "on"}}, "spec": {"ports": [{"port": 80, "targetPort": 9446}]}}
    spec = {"image": "tuned", "prefixes": [f"{cluster.private}/team"], "podExecutor": {"tags": ["v1"]}}
    cluster.apply(
        functions.resource("v1", "PodTemplate", "base-pod-template", template=template),
        functions.resource(GROUP, "ServiceTemplate", "base-service-template", template=service),
    )

    def status(name):
        (found,) = cluster.list("functionconfigs", NAMESPACE, f"--field-selector=metadata.name={name}")
        return found.get("status", {})

    async with started(functions.section(through_service=True)) as chain:
        cluster.apply(functions.resource(GROUP, "FunctionConfig", "tuned", spec=spec))
        (warm,) = await soon(lambda: functions.pods(image), "the warm-up")
        assert await shell(chain, image, "echo $FROM $(id -u)") == "template 65534"
        assert ids(functions.pods(image)) == ids([warm]) and warm["metadata"]["labels"]["team"] == "a"
        assert functions.services(warm)[0]["metadata"]["labels"]["mesh"] == "on"

        spec["podExecutor"]["templateOverrides"] = {
            "securityContext": {"runAsUser": 1000},
            "container": {"env": [{"name": "FROM", "value": "override"}]},
        }
        cluster.apply(*(functions.resource(GROUP, "FunctionConfig", n, spec=spec) for n in ("tuned", "twin")))
        await soon(lambda: status("tuned").get("functionRunnerObservedGeneration") == 2, "the status")
        assert await shell(chain, image, "echo $FROM $(id -u)") == "override 1000"
        assert not ids([warm]) & ids(functions.pods(image))
        assert "tuned already has" in await soon(lambda: status("twin").get("error"), "the twin's status")

        functions.kubectl("delete", "functionconfigs", "--all")
        await soon(lambda: not chain.has_policy, "the deletion")
        assert chain.admit(image, "") == image


async def test_the_longest_unused_pod_gives_way_at_the_limit(functions):
    first, second = functions.push("first:v1"), functions.push("second:v1")
    async with started(functions.section(max_pods=1)) as chain:
        busy = asyncio.create_task(shell(chain, first, "sleep 1000"))
        (pod,) = await soon(lambda: functions.pods(first), "the pod")
        await soon(lambda: "sleep 1000" in running_in(functions, pod), "the call")
        with refused(Reason.OVERLOADED, "busy"):
            await shell(chain, second, "echo")
        busy.cancel()
        await asyncio.wait([busy])
        assert await shell(chain, second, "echo in") == "in"
    assert not functions.pods(first)


async def test_a_namespace_without_rights_stops_the_start(functions):
    with refused(Reason.FUNCTION_UNAVAILABLE, "forbidden"):
        async with started(functions.section(namespace="default")):
            pass

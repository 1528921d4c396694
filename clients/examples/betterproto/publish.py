"""Publishes a package with one ConfigMap. Usage: publish.py REPOSITORY PACKAGE"""

import os
import sys

import grpc
from gen.lanai.engine import v1 as lanai
from grpc_status import rpc_status

CONFIG_MAP = b"""\
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  text: Hello from betterproto
"""


class Defaults(grpc.UnaryUnaryClientInterceptor):
    """Adds the token and a deadline, for which the generated methods have no parameter."""

    def intercept_unary_unary(self, continuation, details, request):
        metadata = [("authorization", f"Bearer {os.environ['LANAI_TOKEN']}")]
        return continuation(details._replace(metadata=metadata, timeout=60), request)


def publish(engine: lanai.CaDEngineStub, repository: str, package: str) -> None:
    spec = lanai.PackageRevisionSpec(repository=repository, package_name=package, workspace_name="v1")
    draft = engine.create_package_revision(
        lanai.CreatePackageRevisionRequest(package_revision=lanai.PackageRevision(spec=spec))
    ).package_revision
    name = draft.metadata.name

    # Each write names the version that it builds on, and returns the next.
    edited = engine.update_files(
        lanai.UpdateFilesRequest(
            name=name,
            resource_version=draft.metadata.resource_version,
            files={"greeting.yaml": lanai.File(data=CONFIG_MAP)},
            partial=True,
        )
    ).package_revision
    proposed = engine.propose_package_revision(
        lanai.MoveRequest(name=name, resource_version=edited.metadata.resource_version)
    ).package_revision
    published = engine.approve_package_revision(
        lanai.ApprovePackageRevisionRequest(name=name, resource_version=proposed.metadata.resource_version)
    ).package_revision
    print(f"Published {name} as revision {published.spec.revision}")


def report(error: grpc.RpcError) -> None:
    """Prints the causes of an error. To handle one, match on its reason."""
    print(f"{error.code().name}: {error.details()}", file=sys.stderr)
    status = rpc_status.from_call(error)
    for detail in status.details if status else ():
        if detail.TypeName() == "lanai.engine.v1.ErrorDetail":
            for cause in lanai.ErrorDetail.parse(detail.value).violations:
                print(f"  {cause.reason} ({cause.object}): {cause.hint}", file=sys.stderr)


if __name__ == "__main__":
    # Plain text suits loopback only. Elsewhere, use grpc.secure_channel.
    with grpc.insecure_channel(os.environ["LANAI_SERVER"]) as channel:
        try:
            publish(lanai.CaDEngineStub(grpc.intercept_channel(channel, Defaults())), *sys.argv[1:])
        except grpc.RpcError as error:
            report(error)
            sys.exit(1)

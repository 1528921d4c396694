"""The mutating webhook, which stamps a PackageRevision with who wrote it. It refuses nothing."""

from __future__ import annotations

import base64
import json

from aiohttp import web

from lanai_controller import editors, stamps
from lanai_controller.queue import WorkQueue
from lanai_controller.resources import REPOSITORY, at
from lanai_controller.world import World
from lanai_core import limits
from lanai_kube.client import Kube
from lanai_kube.kinds import Kind, Object, Selector
from lanai_kube.mirror import Key, Mirror

CONFIGURATION = Kind(
    "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"
)
_ACCESS_REVIEW = Kind("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews")
# An object, and what it replaces.
_BODY_BYTES = 8 * limits.MIB


def application(kube: Kube) -> web.Application:
    async def stamp(call: web.Request) -> web.Response:
        try:
            review = await call.json()
            review["response"] = await _answer(kube, review.pop("request"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise web.HTTPBadRequest(text="not an AdmissionReview of a PackageRevision") from None
        return web.json_response(review)

    app = web.Application(client_max_size=_BODY_BYTES)
    app.router.add_post("/stamp{again:(/again)?}", stamp)
    return app


async def _answer(kube: Kube, request: Object) -> Object:
    new, old, user = request["object"], request.get("oldObject"), request["userInfo"]
    reaching = stamps.reaching(new, old)
    allowed = reaching if reaching and await _may_register(kube, user, request["namespace"]) else []
    name = user["username"]
    annotations = stamps.stamped(new, old, name, allowed) | editors.stamped(new, old, name)
    response = {"uid": request["uid"], "allowed": True}
    if annotations != (at(new, "metadata", "annotations") or {}):
        patch = json.dumps([{"op": "add", "path": "/metadata/annotations", "value": annotations}])
        response |= {"patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}
    return response


async def _may_register(kube: Kube, user: Object, namespace: str) -> bool:
    group = REPOSITORY.api_version.partition("/")[0]
    action = {"namespace": namespace, "verb": "create", "group": group, "resource": REPOSITORY.plural}
    asked: Object = {key: user[key] for key in ("uid", "groups", "extra") if key in user}
    spec = {**asked, "user": user["username"], "resourceAttributes": action}
    return bool(at(await kube.create(_ACCESS_REVIEW, "", {"spec": spec}), "status", "allowed"))


class Trust:
    """Keeps the certificate in the webhook's configuration. Only the leader does, so none can fight."""

    def __init__(self, world: World, certificate: bytes) -> None:
        self._world, self._bundle = world, base64.b64encode(certificate).decode()
        self.queue = WorkQueue(CONFIGURATION.plural, self._reconcile, workers=1, longest_pause=10)
        own = Selector(fields="metadata.name=lanai-controller")
        self.configurations = Mirror(world.kube, CONFIGURATION, selector=own, on_change=self.queue.add)

    async def _reconcile(self, key: Key) -> None:
        if found := self.configurations.get(key[1]):
            wanted = [
                {**hook, "clientConfig": {**hook["clientConfig"], "caBundle": self._bundle}}
                for hook in found.get("webhooks", [])
            ]
            if wanted != found.get("webhooks", []):
                await self._world.patch(CONFIGURATION, found, {"webhooks": wanted})

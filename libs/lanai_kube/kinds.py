"""The kinds of resource that Lanai uses, and where the API serves them."""

from __future__ import annotations

from typing import Any, NamedTuple

Object = dict[str, Any]


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str

    def path(self, namespace: str = "", name: str = "") -> str:
        root = "apis" if "/" in self.api_version else "api"
        parts = (root, self.api_version, namespace and f"namespaces/{namespace}", self.plural, name)
        return "/" + "/".join(filter(None, parts))


class Selector(NamedTuple):
    labels: str = ""
    fields: str = ""

    @property
    def query(self) -> dict[str, str]:
        return {"labelSelector": self.labels, "fieldSelector": self.fields}


ALL = Selector()

EVENT = Kind("v1", "Event", "events")
POD = Kind("v1", "Pod", "pods")
POD_TEMPLATE = Kind("v1", "PodTemplate", "podtemplates")
SECRET = Kind("v1", "Secret", "secrets")
SERVICE = Kind("v1", "Service", "services")
NETWORK_POLICY = Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
FUNCTION_CONFIG = Kind("config.porch.kpt.dev/v1alpha1", "FunctionConfig", "functionconfigs")
SERVICE_TEMPLATE = Kind("config.porch.kpt.dev/v1alpha1", "ServiceTemplate", "servicetemplates")

"""Which service calls which, and so what the settings must say for one to run alone."""

from __future__ import annotations

from lanai_core.errors import LanaiError, Reason, raise_all
from lanai_settings.load import variable
from lanai_settings.schema import Settings

# Each comes before the services that it calls, which is the order in which they stop.
CALLS = {
    "gateway": ("engine",),
    "engine": ("validation", "lifecycle", "draft", "task", "evaluator", "git"),
    "validation": ("git",),
    "lifecycle": (),
    "draft": ("git",),
    "task": ("evaluator", "git"),
    "evaluator": (),
    "runner": (),
    "git": (),
}
_USE_CACHE = ("engine", "validation", "task", "git")


def has_own_runner(settings: Settings) -> bool:
    return bool(settings.functions.get("functions_dir")) and not settings.functions.get("runner_address")


def check_service(settings: Settings, service: str) -> None:
    if service not in CALLS:
        raise LanaiError(
            Reason.INVALID_SETTINGS, f"{service!r} is not one of the services: {', '.join(CALLS)}"
        )
    wanted = {f"services.{name}": bool(settings.address_of(name)) for name in CALLS[service]}
    if service != "gateway" and not settings.services.directory:
        wanted["services.listen"] = bool(settings.services.listen)
        # On a network, only this tells another service from a stranger.
        wanted["services.token"] = bool(settings.services.token)
    # Over a network, draft-commit finds a repository's Git adapter through the cache.
    if service in _USE_CACHE or (service == "draft" and not settings.services.directory):
        wanted["redis_url"] = bool(settings.redis_url)
    if service == "runner":
        wanted["functions.functions_dir"] = bool(settings.functions.get("functions_dir"))
    raise_all([_missing(service, key) for key, is_set in wanted.items() if not is_set])


def _missing(service: str, key: str) -> LanaiError:
    where = "" if key.startswith("functions.") else f" (or {variable(key)})"
    return LanaiError(
        Reason.INVALID_SETTINGS, f"the {service} service needs the setting {key}{where}", field=key
    )

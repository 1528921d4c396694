"""Gives the errors that Envoy itself answers JSON clients with the shape of the engine's."""

from __future__ import annotations

from typing import Any

from envoy_data_plane.envoy.config.accesslog import v3 as log
from envoy_data_plane.envoy.config.core import v3 as core
from envoy_data_plane.envoy.config.route import v3 as route
from envoy_data_plane.envoy.extensions.filters.network.http_connection_manager import v3 as manager
from envoy_data_plane.envoy.type.matcher import v3 as matcher
from envoy_data_plane.google.protobuf import Struct

from lanai_core.errors import Reason
from lanai_gateway import fields

_ENVOYS_WORDS = "%LOCAL_REPLY_BODY%"
_SEE_THE_API = "/openapi.json describes the API."
_UNKNOWN_FIELD = (Reason.INVALID_REQUEST, f"%DYNAMIC_METADATA({fields.NAMESPACE}:fault)%", _SEE_THE_API)
_REFUSALS = {
    400: (Reason.INVALID_REQUEST, _ENVOYS_WORDS, _SEE_THE_API),
    404: (Reason.UNIMPLEMENTED, _ENVOYS_WORDS, _SEE_THE_API),
    408: (Reason.DEADLINE_EXCEEDED, "the request took too long to arrive", ""),
    413: (Reason.LIMIT_EXCEEDED, "the request is larger than the server accepts", ""),
    503: (Reason.SERVICE_UNAVAILABLE, "the engine is not available", "Try again shortly."),
}


def local_replies() -> manager.LocalReplyConfig:
    fault = matcher.MetadataMatcher(
        filter=fields.NAMESPACE,
        path=[matcher.MetadataMatcherPathSegment(key="fault")],
        value=matcher.ValueMatcher(present_match=True),
    )
    unknown = log.MetadataFilter(matcher=fault, match_if_key_not_found=False)
    return manager.LocalReplyConfig(
        mappers=[
            _mapper([_status_is(400), log.AccessLogFilter(metadata_filter=unknown)], _UNKNOWN_FIELD),
            *(_mapper([_status_is(status), _is_json()], refusal) for status, refusal in _REFUSALS.items()),
        ]
    )


def _mapper(tests: list[log.AccessLogFilter], refusal: tuple[Reason, str, str]) -> manager.ResponseMapper:
    return manager.ResponseMapper(
        filter=log.AccessLogFilter(and_filter=log.AndFilter(filters=tests)),
        body_format_override=core.SubstitutionFormatString(json_format=Struct.from_dict(_body(*refusal))),
    )


def _body(reason: Reason, message: str, hint: str) -> dict[str, Any]:
    violation = {"reason": reason.name, "message": message, **({"hint": hint} if hint else {})}
    details = [
        {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason.name, "domain": "lanai"},
        {"@type": "type.googleapis.com/lanai.engine.v1.ErrorDetail", "violations": [violation]},
    ]
    return {"code": int(reason.code), "message": message, "details": details}


def _status_is(status: int) -> log.AccessLogFilter:
    value = core.RuntimeUInt32(default_value=status, runtime_key=f"lanai.status.{status}")
    return log.AccessLogFilter(
        status_code_filter=log.StatusCodeFilter(comparison=log.ComparisonFilter(value=value))
    )


def _is_json() -> log.AccessLogFilter:
    """A request that has been transcoded, or that never was gRPC."""
    transcoded = route.HeaderMatcher(name="x-envoy-original-method", present_match=True)
    not_grpc = route.HeaderMatcher(
        name="content-type",
        string_match=matcher.StringMatcher(prefix="application/grpc"),
        invert_match=True,
        treat_missing_header_as_empty=True,
    )
    either = [log.AccessLogFilter(header_filter=log.HeaderFilter(header=h)) for h in (transcoded, not_grpc)]
    return log.AccessLogFilter(or_filter=log.OrFilter(filters=either))

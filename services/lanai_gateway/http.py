"""What Envoy does with a request: its filters and its routes."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import betterproto2
from envoy_data_plane.envoy.config.core import v3 as core
from envoy_data_plane.envoy.config.route import v3 as route
from envoy_data_plane.envoy.extensions.filters.http.cors import v3 as cors
from envoy_data_plane.envoy.extensions.filters.http.grpc_json_transcoder import v3 as transcoder
from envoy_data_plane.envoy.extensions.filters.http.grpc_web import v3 as grpc_web
from envoy_data_plane.envoy.extensions.filters.http.health_check import v3 as health_check
from envoy_data_plane.envoy.extensions.filters.http.router import v3 as router
from envoy_data_plane.envoy.extensions.filters.network.http_connection_manager import v3 as manager
from envoy_data_plane.envoy.type import v3 as types
from envoy_data_plane.envoy.type.matcher import v3 as matcher
from envoy_data_plane.google.protobuf import Any, Struct
from envoy_data_plane.message_pool import default_message_pool

from lanai_core import limits
from lanai_gateway.descriptors import descriptor_set
from lanai_gateway.fields import known_fields_only
from lanai_gateway.refusals import local_replies
from lanai_settings.schema import Settings

API = "lanai.engine.v1.CaDEngine"
# Clusters. All lead to the engine; calls that need no token have their own, so as not to crowd out the rest.
ENGINE = "engine"
WEBHOOKS = "webhooks"
PROBES = "probes"

STREAMS = 2 * (limits.WATCHERS + limits.CALLS_IN_FLIGHT + limits.WRITES_IN_FLIGHT)
# The largest message, in base64.
JSON_BYTES = limits.MESSAGE_BYTES * 3 // 2
# Webhooks, health and reflection need no token.
WEBHOOK_BYTES = 8 * limits.MIB
PROBE_BYTES = 64 * 1024
# Also how far a JSON watcher that has stopped reading is buffered for.
EVENT_BYTES = 4 * limits.MIB

OPENAPI = Path(__file__).with_name("openapi.json")
# The engine believes none of these. They are dropped so that nothing behind it ever can.
IDENTITY_HEADERS = (
    *(f"x-forwarded-{part}" for part in ("user", "groups", "email")),
    *(f"x-remote-{part}" for part in ("user", "group")),
    *(f"impersonate-{part}" for part in ("user", "group", "uid")),
    *(f"x-lanai-{part}" for part in ("user", "service-token")),
    "cookie",
)

_NEVER = timedelta(0)


@dataclass(eq=False, repr=False)
class BodySizeLimit(betterproto2.Message):
    """Counts a body as it streams by. It is newer than envoy-data-plane."""

    max_request_bytes: int = betterproto2.field(1, betterproto2.TYPE_UINT32)


default_message_pool.register_message(
    "envoy.extensions.filters.http.body_size_limit.v3", "BodySizeLimit", BodySizeLimit
)


def connection_manager(settings: Settings) -> manager.HttpConnectionManager:
    descriptors = descriptor_set()
    # Only what no engine has seen is sent to another.
    retries = route.RetryPolicy(retry_on="connect-failure,refused-stream,reset-before-request", num_retries=3)
    host = route.VirtualHost(name="lanai", domains=["*"], routes=_routes(descriptors), retry_policy=retries)
    return manager.HttpConnectionManager(
        stat_prefix="gateway",
        http_filters=_filters(settings, descriptors),
        route_config=route.RouteConfiguration(
            virtual_hosts=[host],
            typed_per_filter_config={"cors": Any.pack(_cors(settings))} if settings.cors_origins else {},
            request_headers_to_remove=list(IDENTITY_HEADERS),
            max_direct_response_body_size_bytes=4 * limits.MIB,
        ),
        local_reply_config=local_replies(),
        # Every client counts as external, so its x-request-id and x-envoy-* headers are not believed.
        use_remote_address=True,
        always_set_request_id_in_response=True,
        request_headers_timeout=timedelta(seconds=30),
        stream_idle_timeout=_NEVER,
        # A JSON stream that fails after its first line can say why only in trailers.
        http_protocol_options=core.Http1ProtocolOptions(enable_trailers=True),
        http2_protocol_options=core.Http2ProtocolOptions(
            max_concurrent_streams=STREAMS,
            initial_stream_window_size=limits.MIB,
            initial_connection_window_size=16 * limits.MIB,
        ),
    )


def _filters(settings: Settings, descriptors: bytes) -> list[manager.HttpFilter]:
    healthz = health_check.HealthCheck(
        pass_through_mode=False,
        headers=[route.HeaderMatcher(name=":path", string_match=matcher.StringMatcher(exact="/healthz"))],
        cluster_min_healthy_percentages={ENGINE: types.Percent(value=1)},
    )
    return [
        _filter("healthz", healthz),
        *([_filter("cors", cors.Cors())] if settings.cors_origins else []),
        _filter("webhook-limit", BodySizeLimit(WEBHOOK_BYTES), disabled=True),
        _filter("probe-limit", BodySizeLimit(PROBE_BYTES), disabled=True),
        _filter("grpc-web", grpc_web.GrpcWeb()),
        _filter("known-fields", known_fields_only()),
        _filter("json", _transcoder(descriptors, JSON_BYTES)),
        _filter("router", router.Router(suppress_envoy_headers=True)),
    ]


def _filter(name: str, config: betterproto2.Message, disabled: bool = False) -> manager.HttpFilter:
    return manager.HttpFilter(name=name, typed_config=Any.pack(config), disabled=disabled)


def _transcoder(descriptors: bytes, body_bytes: int) -> transcoder.GrpcJsonTranscoder:
    return transcoder.GrpcJsonTranscoder(
        proto_descriptor_bin=descriptors,
        services=[API],
        print_options=transcoder.GrpcJsonTranscoderPrintOptions(stream_newline_delimited=True),
        match_incoming_request_route=True,
        convert_grpc_status=True,
        query_param_unescape_plus=True,
        request_validation_options=transcoder.GrpcJsonTranscoderRequestValidationOptions(
            reject_unknown_method=True,
            reject_unknown_query_parameters=True,
            reject_binding_body_field_collisions=True,
        ),
        max_request_body_size=body_bytes,
        max_response_body_size=body_bytes,
    )


def _routes(descriptors: bytes) -> list[route.Route]:
    # Any configuration switches a filter on, even one that it has no use for.
    on = Any.pack(route.FilterConfig(config=Any.pack(Struct()), is_optional=True))
    off = Any.pack(route.FilterConfig(disabled=True))
    json = core.HeaderValueOption(
        header=core.HeaderValue(key="content-type", value="application/json"),
        append_action=core.HeaderValueOptionHeaderAppendAction.OVERWRITE_IF_EXISTS_OR_ADD,
    )
    engine = route.RouteAction(cluster=ENGINE, timeout=_NEVER)
    brief = route.RouteActionMaxStreamDuration(max_stream_duration=timedelta(seconds=30))
    # A limit on size means nothing if the message may be compressed.
    uncompressed = ["grpc-encoding"]
    return [
        route.Route(
            match=route.RouteMatch(path="/openapi.json"),
            direct_response=route.DirectResponseAction(
                status=200, body=core.DataSource(filename=str(OPENAPI))
            ),
            response_headers_to_add=[json],
            typed_per_filter_config={"json": off},
        ),
        route.Route(
            match=_matching(".*(:webhook|/ReceiveWebhook).*"),
            route=route.RouteAction(cluster=WEBHOOKS, timeout=_NEVER, max_stream_duration=brief),
            typed_per_filter_config={"webhook-limit": on},
            request_headers_to_remove=uncompressed,
        ),
        route.Route(
            match=route.RouteMatch(prefix="/grpc."),
            route=route.RouteAction(cluster=PROBES, timeout=_NEVER),
            typed_per_filter_config={"probe-limit": on},
            request_headers_to_remove=uncompressed,
        ),
        route.Route(
            match=_matching(".*:watch"),
            route=engine,
            typed_per_filter_config={"json": Any.pack(_transcoder(descriptors, EVENT_BYTES))},
        ),
        # These filters would let it pass, but only after each has been set up for it.
        route.Route(
            match=route.RouteMatch(prefix=f"/{API}/", grpc=route.RouteMatchGrpcRouteMatchOptions()),
            route=engine,
            typed_per_filter_config=dict.fromkeys(("grpc-web", "known-fields", "json"), off),
        ),
        route.Route(match=route.RouteMatch(prefix="/"), route=engine),
    ]


def _matching(pattern: str) -> route.RouteMatch:
    return route.RouteMatch(safe_regex=matcher.RegexMatcher(regex=pattern))


def _cors(settings: Settings) -> cors.CorsPolicy:
    return cors.CorsPolicy(
        allow_origin_string_match=[matcher.StringMatcher(exact=origin) for origin in settings.cors_origins],
        allow_methods="GET,POST,PATCH,DELETE",
        allow_headers="authorization,content-type,grpc-timeout,x-grpc-web,x-user-agent,traceparent,tracestate",
        expose_headers="grpc-status,grpc-message,grpc-status-details-bin,x-request-id",
        max_age="3600",
    )

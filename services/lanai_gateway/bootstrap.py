"""Envoy's whole configuration: where it listens, and where it finds the engine."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path

from envoy_data_plane.envoy.config.bootstrap import v3 as bootstrap
from envoy_data_plane.envoy.config.cluster import v3 as cluster
from envoy_data_plane.envoy.config.core import v3 as core
from envoy_data_plane.envoy.config.endpoint import v3 as endpoint
from envoy_data_plane.envoy.config.listener import v3 as listener
from envoy_data_plane.envoy.extensions.transport_sockets.tls import v3 as tls
from envoy_data_plane.envoy.extensions.upstreams.http import v3 as upstream
from envoy_data_plane.envoy.type import v3 as types
from envoy_data_plane.google.protobuf import Any

from lanai_core import limits
from lanai_gateway import http
from lanai_settings.schema import Settings

WEBHOOKS_IN_FLIGHT = 32
# A client that stops reading keeps its stream's window out of the connection's, which others share. That
# is renewed only when half of it has been read, so all the streams together must stay below the other half.
_LARGEST_WINDOW = 2**31 - 1
_STREAMS_PER_CONNECTION = 512


def build(settings: Settings, admin_socket: Path) -> bootstrap.Bootstrap:
    engine = settings.address_of("engine")
    return bootstrap.Bootstrap(
        # The admin interface can stop Envoy and log every header, so it is never on a port.
        admin=bootstrap.Admin(address=core.Address(pipe=core.Pipe(path=str(admin_socket), mode=0o600))),
        static_resources=bootstrap.BootstrapStaticResources(
            listeners=[_listener(settings)],
            clusters=[
                _cluster(http.ENGINE, engine, http.STREAMS, [_health_check()]),
                _cluster(http.WEBHOOKS, engine, WEBHOOKS_IN_FLIGHT, []),
                # grpcurl keeps its reflection stream open for as long as it watches.
                _cluster(http.PROBES, engine, limits.WATCHERS, []),
            ],
        ),
    )


def _listener(settings: Settings) -> listener.Listener:
    host = "127.0.0.1" if settings.host == "localhost" else settings.host
    address = core.SocketAddress(address=host, port_value=settings.port, ipv4_compat=host == "::")
    manager = listener.Filter(name="http", typed_config=Any.pack(http.connection_manager(settings)))
    chain = listener.FilterChain(filters=[manager])
    if settings.tls.cert_file:
        chain.transport_socket = core.TransportSocket(name="tls", typed_config=Any.pack(_tls(settings)))
        chain.transport_socket_connect_timeout = timedelta(seconds=30)
    return listener.Listener(
        name="gateway",
        address=core.Address(socket_address=address),
        filter_chains=[chain],
        # A port that is taken must fail, not be shared with a stranger.
        enable_reuse_port=False,
    )


def _tls(settings: Settings) -> tls.DownstreamTlsContext:
    certificate = tls.TlsCertificate(
        certificate_chain=core.DataSource(filename=str(settings.tls.cert_file)),
        private_key=core.DataSource(filename=str(settings.tls.key_file)),
    )
    return tls.DownstreamTlsContext(
        common_tls_context=tls.CommonTlsContext(
            tls_certificates=[certificate], alpn_protocols=["h2", "http/1.1"]
        )
    )


def _cluster(name: str, address: str, in_flight: int, checks: list[core.HealthCheck]) -> cluster.Cluster:
    if address.startswith("unix:"):
        discovery = cluster.ClusterDiscoveryType.STATIC
        where = core.Address(pipe=core.Pipe(path=address.removeprefix("unix:")))
    else:
        # Every address of the name, so that calls are balanced across replicas.
        discovery = cluster.ClusterDiscoveryType.STRICT_DNS
        host, _, port = address.rpartition(":")
        where = core.Address(
            socket_address=core.SocketAddress(address=host.strip("[]"), port_value=int(port))
        )
    member = endpoint.LbEndpoint(endpoint=endpoint.Endpoint(address=where))
    http2 = upstream.HttpProtocolOptionsExplicitHttpConfig(
        http2_protocol_options=core.Http2ProtocolOptions(
            max_concurrent_streams=_STREAMS_PER_CONNECTION,
            initial_stream_window_size=limits.MIB,
            initial_connection_window_size=_LARGEST_WINDOW,
        )
    )
    breaker = cluster.CircuitBreakersThresholds(
        max_requests=in_flight, max_pending_requests=in_flight, max_retries=in_flight
    )
    return cluster.Cluster(
        name=name,
        type=discovery,
        dns_lookup_family=cluster.ClusterDnsLookupFamily.V4_PREFERRED,
        load_assignment=endpoint.ClusterLoadAssignment(
            cluster_name=name, endpoints=[endpoint.LocalityLbEndpoints(lb_endpoints=[member])]
        ),
        typed_extension_protocol_options={
            "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": Any.pack(
                upstream.HttpProtocolOptions(explicit_http_config=http2)
            )
        },
        circuit_breakers=cluster.CircuitBreakers(thresholds=[breaker]),
        health_checks=checks,
        dns_refresh_rate=timedelta(seconds=2),
        ignore_health_on_host_removal=True,
        connect_timeout=timedelta(seconds=2),
        # By default a change in health arrives a second late, and is ignored once most replicas are unwell.
        common_lb_config=cluster.ClusterCommonLbConfig(
            update_merge_window=timedelta(0), healthy_panic_threshold=types.Percent(value=1)
        ),
    )


def _health_check() -> core.HealthCheck:
    well, unwell = timedelta(seconds=1), timedelta(milliseconds=50)
    return core.HealthCheck(
        grpc_health_check=core.HealthCheckGrpcHealthCheck(service_name=http.API),
        timeout=timedelta(seconds=10),
        interval=well,
        unhealthy_interval=unwell,
        no_traffic_interval=unwell,
        no_traffic_healthy_interval=well,
        healthy_threshold=1,
        unhealthy_threshold=1,
    )

"""The Envoy in front of the engine: one port for gRPC, gRPC-Web and JSON."""

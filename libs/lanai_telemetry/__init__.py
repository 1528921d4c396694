"""Logs, metrics and traces. `calls.Observer` wraps a service; what is not switched on is not imported."""

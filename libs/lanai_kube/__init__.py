"""Kubernetes as plain JSON: a client, and caches that watches keep current."""

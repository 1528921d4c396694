"""Reconciles the Kubernetes resources, as a client of the gateway."""

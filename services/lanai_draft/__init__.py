"""Gathers a write into one commit, and makes retries safe."""

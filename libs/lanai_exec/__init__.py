"""Runs a function as a process, and serves it. The function runner and the wrapper server share this."""

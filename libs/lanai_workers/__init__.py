"""Worker processes for CPU work and untrusted scripts.

`pool.Pool` is the parent's side. `worker` holds what a function may call while it runs in one.
"""

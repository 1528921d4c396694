"""Worker processes for CPU work and untrusted scripts.

`pool.Pool` is a server's side and `forked.run` a command's. `worker` holds what a function may call in one.
"""

"""The function runner: runs cached binaries by `exec_path`."""

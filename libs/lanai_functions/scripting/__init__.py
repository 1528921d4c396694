"""Starlark as kpt's function has it, on starlark-rust. Scripts reach no file, network or environment."""

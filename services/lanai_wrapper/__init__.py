"""The wrapper server: runs inside a function's own image, and starts the function for each call."""

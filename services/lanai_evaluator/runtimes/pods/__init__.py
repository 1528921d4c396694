"""The pod evaluator: runs function images in pods, behind the wrapper server."""

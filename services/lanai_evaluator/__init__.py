"""The function evaluator: runs Kptfile pipelines through the runtime chain."""

"""The composition root: the only package that knows several services, and how they are run."""

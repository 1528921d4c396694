"""Where container images live, and what their registries say of them."""

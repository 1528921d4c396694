"""The server's settings (`schema`, `load`), and how clients find a server on their machine (`local`)."""

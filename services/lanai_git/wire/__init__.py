"""Git's smart protocol, and the transports that carry it."""

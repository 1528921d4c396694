"""The state machine of a package revision."""

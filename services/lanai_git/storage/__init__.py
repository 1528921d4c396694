"""The mirror of a remote: Git objects, refs and the index, in one disposable SQLite file."""

"""The Git adapter: the only code that speaks Git.

`wire` talks to remotes, `storage` holds each remote's mirror, and `format` knows what refs, commit messages
and notes mean. `index` derives revisions from those, and `write` turns changes into pushes. A `Remote` ties
them together for one Git repository, and `service` serves all the remotes of a shard.
"""

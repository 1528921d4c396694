"""The repository cache: an index of revisions, an ordered change log, and contents by Git tree id.

`store` is the small interface that Redis and memory both implement. The Git adapter alone writes,
through `writer.IndexWriter`; everyone else reads through `reader.Cache`. All of it can be lost at any time.
"""

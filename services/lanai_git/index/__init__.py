"""Derives packages and revisions from Git alone, redoing only what a change touches."""

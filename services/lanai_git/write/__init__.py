"""Turns changes into commits, and commits into atomic pushes."""

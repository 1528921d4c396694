"""What Lanai and Porch keep in Git: refs, commit messages and notes."""

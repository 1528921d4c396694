"""Task coordination: makes and changes a revision's files. Files in, files out."""

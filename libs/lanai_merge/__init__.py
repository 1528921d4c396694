"""Three-way merging of kpt packages. Pure: files in, files out."""

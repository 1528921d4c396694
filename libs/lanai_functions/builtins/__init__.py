"""One file for each builtin function; `lanai_functions` says what a file holds."""

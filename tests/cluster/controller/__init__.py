"""The controller and admission, against a real API server, Git host and `lanai serve`."""

"""One module for each command or group of commands. `lanai_cli.main` imports one when it is called."""

# The settings that an overlay may replace. docs/server.md lists them all.
workers: 2
metrics: {host: 0.0.0.0, port: 9464}
functions:
  functions_dir: /opt/functions
  container_runtime: none
  pods: {}

#!/bin/sh
# reload COMMAND...: runs the command again after SIGHUP or a crash, so the container keeps its changed files.
trap 'kill $child' HUP
trap 'stopping=1; kill $child' TERM
until [ "$stopping" ]; do
  "$@" &
  child=$!
  # A signal ends `wait` early.
  while kill -0 $child 2>/dev/null; do wait $child; done
  sleep 0.5
done

#!/usr/bin/env bash
# Installs the named programs if they are missing: into .tools from conda-forge where micromamba or conda
# is at hand, else from Debian when run as root. It only warns if it cannot; tests that need them skip.
set -u
cd "$(dirname "$0")/.."
export PATH="$PWD/.tools/bin:$PATH"

conda=$(command -v micromamba || command -v mamba || command -v conda)
for program in "$@"; do
  command -v "$program" >/dev/null && continue
  echo "Installing $program"
  if [ -n "$conda" ]; then
    if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi
    package=$program
    [ "$program" = node ] && package=nodejs
    "$conda" "$verb" --quiet --yes --prefix "$PWD/.tools" --override-channels -c conda-forge "$package"
  elif [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && apt-get install -qq --yes --no-install-recommends "$program"
  fi
  command -v "$program" >/dev/null || echo "Cannot install $program: please install it yourself." >&2
done
exit 0

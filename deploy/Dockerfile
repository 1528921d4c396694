# The image of every service, the gateway and the controller. Build it from the repository's root:
#   docker build -f deploy/Dockerfile -t lanai .
ARG PYTHON_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS dependencies
COPY pyproject.toml requirements.lock /tmp/
# The root is read-only, so what has no bytecode now is compiled at every start.
RUN cd /tmp \
    && python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >wanted \
    && python -m pip install --no-cache-dir --disable-pip-version-check --constraint requirements.lock --requirement wanted \
    && python -m compileall -q -x '/(site-packages|test|tests)/' "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && printf '#!/bin/sh\nexec python -P -m lanai_cli "$@"\n' >/usr/local/bin/lanai \
    && chmod +x /usr/local/bin/lanai \
    && mkdir -p /opt/functions \
    && rm pyproject.toml requirements.lock wanted
ENV PYTHONPATH=/app/libs:/app/services:/app/clients HOME=/tmp
CMD ["lanai", "--help"]

# For Tilt, which copies changed files into running containers.
FROM dependencies AS dev
COPY --chown=65532:65532 libs /app/libs
COPY --chown=65532:65532 services /app/services
COPY --chown=65532:65532 clients /app/clients
COPY deploy/dev/reload.sh /usr/local/bin/reload
USER 65532:65532
RUN python -m compileall -q /app

FROM dependencies
COPY libs /app/libs
COPY services /app/services
COPY clients /app/clients
RUN python -m compileall -q /app
USER 65532:65532

# A Git server with sample repositories, for development only: it asks for no password.
ARG GIT_IMAGE=docker.io/library/python:3.11-bookworm

FROM ${GIT_IMAGE}
COPY tests/support/git_server.py /app/tests/support/
COPY deploy/dev/git_server.py /app/
COPY examples/blueprints /app/blueprints
USER 65532:65532
CMD ["python", "/app/git_server.py"]

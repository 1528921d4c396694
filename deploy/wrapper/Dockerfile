# The wrapper server's image. Build it from the repository's root:
#   docker build -f deploy/wrapper/Dockerfile -t lanai-wrapper .
ARG PYTHON_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
COPY requirements.lock /src/
RUN python3 -m pip install --no-cache-dir --disable-pip-version-check --constraint /src/requirements.lock \
    googleapis-common-protos grpcio grpcio-health-checking grpcio-reflection protobuf
COPY libs /src/libs
COPY services/lanai_wrapper /src/services/lanai_wrapper
COPY deploy/wrapper/bundle.py /src/
RUN PYTHONPATH=/src/libs:/src/services python3 /src/bundle.py /bundle

FROM scratch
COPY --from=build /bundle /bundle
USER 65534:65534
ENTRYPOINT ["/bundle/lib/ld.so", "--library-path", "/bundle/lib", "/bundle/bin/python3", "-I", "-S", \
    "-m", "lanai_wrapper.install", "/wrapper-server-tools"]

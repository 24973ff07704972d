# Any image with Python 3.11 or later as python3, its venv module, and CA certificates.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
RUN python3 -m venv /opt/trimtab

FROM build AS libraries
# For a package mirror.
ARG PIP_INDEX_URL
ARG PIP_CERT
COPY requirements-image.lock .
RUN /opt/trimtab/bin/pip install --no-deps --only-binary=:all: --requirement requirements-image.lock \
 && /opt/trimtab/bin/pip uninstall --yes pip setuptools

FROM build AS code
ARG PIP_INDEX_URL
ARG PIP_CERT
COPY pyproject.toml README.md ./
COPY controller controller
RUN /opt/trimtab/bin/pip install --no-deps --no-warn-script-location --root /code .

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="Trimtab" \
      org.opencontainers.image.description="A Kubernetes horizontal autoscaler that explains every decision"
# Two layers, so that a release with the same libraries is a small download.
COPY --from=libraries /opt/trimtab /opt/trimtab
COPY --from=code /code/opt/trimtab /opt/trimtab
# With no search path, time zones come from the locked tzdata package, whatever the base image holds.
ENV PATH=/opt/trimtab/bin:$PATH PYTHONUNBUFFERED=1 PYTHONTZPATH=""
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["trimtab"]
CMD ["run", "--http-address=:8080"]

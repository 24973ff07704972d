# The image of the workloads that are scaled, and of their Redis. Its base is the controller's, which the node has anyway.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends redis-server && rm -r /var/lib/apt/lists/*
USER 65532:65532

name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # As root on Debian, .ci/run installs what some tests would otherwise be skipped for.
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .ci/run

  e2e:
    runs-on: ubuntu-24.04 # which has kind, kubectl and buildah
    timeout-minutes: 45
    env:
      KUBECONFIG: /tmp/kind.kubeconfig
      METRICS_SERVER: https://github.com/kubernetes-sigs/metrics-server/releases/download/v0.8.0/components.yaml
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # the upgrade starts from the last release
      - run: kind create cluster --wait 5m
      - name: Install metrics-server
        # kind's kubelet signs its own certificate.
        run: |
          kubectl apply -f "$METRICS_SERVER"
          kubectl -n kube-system patch deployment metrics-server --type json \
            -p '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--kubelet-insecure-tls"}]'
          kubectl -n kube-system rollout status deployment metrics-server --timeout 5m
      - run: make e2e E2E_KUBECONFIG="$KUBECONFIG" E2E_LOAD_IMAGE="kind load image-archive"

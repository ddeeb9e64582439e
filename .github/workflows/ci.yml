name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    container:
      image: golang:1.26-bookworm
      options: --privileged # some tests make network namespaces
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq bzip2 && git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: ${{ matrix.script }}
    runs-on: ubuntu-24.04
    # The tests use Debian's Chromium and PostgreSQL, and strace to inject faults.
    container:
      image: rust:1.95-bookworm
      options: --init --cap-add SYS_PTRACE --shm-size 1g
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        script: [lint, test]
    env:
      CARGO_INCREMENTAL: "0"
      CARGO_PROFILE_DEV_DEBUG: "false"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          package-manager-cache: false
      # The linters, and the tests' Node 24, Caddy and docker-compose, come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: scripts/system-packages
      # Others' vectors are not in this repository, so the tests that need them are listed as skipped.
      - run: scripts/${{ matrix.script }}

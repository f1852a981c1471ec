name: Release

# Builds and tests the packages of each platform, and keeps them as artifacts. It publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    env:
      EP_PACKAGES: ${{ github.workspace }}/target/packages
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - run: python scripts/package "$EP_PACKAGES"

      # The tests drive the gate with the command in target/release.
      - name: Unpack the command
        run: python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "target/release")' target/packages/ep-[0-9]*
      # The tests take Node 24, for npm 12, from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os != 'Windows'
        with:
          init-shell: none
      - name: Test the packages
        if: runner.os != 'Windows'
        env:
          EP_PROFILE: release
          EP_SKIP_NOTHING: "1"
        run: |
          "$(scripts/python-tools)/pytest" tests/bindings/test_packages.py tests/bindings/test_node_loading.py \
            -k 'wheel or packed or pipx or stand_alone or test_node_loading'
      # The tests' harness needs Unix.
      - name: Make a guarded call with each package
        if: runner.os == 'Windows'
        run: |
          ep=$PWD/target/release/ep
          mkdir "$RUNNER_TEMP/newcomer" && cp target/packages/* "$RUNNER_TEMP/newcomer" && cd "$RUNNER_TEMP/newcomer"
          export EP_HOME=$RUNNER_TEMP/home
          printf '[[rule]]\naction = "a"\ndecision = "allow"\n' | "$ep" policy apply - --replace
          pip install ./*.whl
          python -c 'import ep_sdk; ep_sdk.Client().guard("a")(lambda n: n)(1)'
          npm init --yes && npm install ./*.tgz
          node -e 'new (require("ep-sdk").Client)().guard("a", () => {})({ n: 2 })'
          test "$("$ep" --json log | grep -c succeeded)" = 2

      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: target/packages
          if-no-files-found: error

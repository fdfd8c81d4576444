name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: |
          read -ra packages < <(python -c 'from chatdesk import system; print(*system.missing_packages())')
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends nsis "${packages[@]}"
      - run: python run.py test

  installers:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        include:
          # A bundle needs a C library about as new as its builder's, so the builder is old.
          - {os: ubuntu-24.04, container: "python:3.15-bookworm"}
          - {os: windows-2025}
          - {os: macos-15}
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - run: python packaging/build.py
      - name: Start the bundle
        run: build/work/chatdesk/chatdesk search anything --json
      - uses: actions/upload-artifact@v6
        with:
          name: chatdesk-${{ runner.os }}
          path: dist/
          if-no-files-found: error
          compression-level: 0

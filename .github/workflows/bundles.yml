# Builds and tries the desktop bundles. See docs/install.md for what has been run.
name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle needs a system at least as new as the one that built it.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: python packaging/run.py bundle
      - name: Try it
        run: python packaging/bundle/check.py dist/Covey
      - uses: actions/upload-artifact@v4
        with:
          name: Covey-${{ runner.os }}
          path: dist/Covey-*
          if-no-files-found: error
          compression-level: 0

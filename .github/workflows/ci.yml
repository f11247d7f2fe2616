name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python-version: ["3.11", "3.12", "3.13", "3.14"]
    # The same Debian image for each version, because .ci/run installs Debian's Chromium and Firefox.
    container: python:${{ matrix.python-version }}
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

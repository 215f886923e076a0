name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Debian 12 has the oldest supported R and ggplot2, and fixes the versions of the linters.
  debian:
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - make -k test-plain test-sanitized test-memory test-arm test-windows coverage
    runs-on: ubuntu-latest
    container: debian:12
    env:
      LANG: C.UTF-8
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates r-base-dev
      - uses: actions/checkout@v4
      - run: ${{ matrix.command }}

  r-cmd-check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: any::rcmdcheck
      - uses: r-lib/actions/check-r-package@v2

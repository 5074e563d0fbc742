name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The released jar is built from history.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: |
            25
            17
          cache: maven
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the servers that the tests start
        run: |
          printf '#!/bin/sh\nexit 101\n' | sudo install /dev/stdin /usr/sbin/policy-rc.d
          sudo apt-get update -qq
          sudo DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends mariadb-server pgbouncer pgpool2 prometheus
      - run: .ci/run

  # On its own, so that a missing Docker fails here rather than skipping unseen.
  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: mvn -B --no-transfer-progress test -Dtest='ContainersTest*' -Dfairpool.requireDocker=true

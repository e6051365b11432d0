# Builds the wheel and the Maven artifacts from a tag such as v0.1.0, tests the installed wheel on
# each system, and drafts a release. This workflow has not been run.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(cat VERSION)"
      - name: Build the wheel
        run: python harness build --wheel dist
      # The full AAR needs an ExecuTorch that was built for Android. Without one it runs no model,
      # so it is left out. See docs/android-build.md.
      - name: Build the Maven artifacts
        run: |
          python harness build --publish build/maven
          tar -czf "dist/etprof-maven-$(cat VERSION).tar.gz" -C build \
            --exclude=etprof-android --exclude=etprof-firebase maven
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: python -m pip install dist/*.whl
      - run: python tests/release/check_installed.py

  draft:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

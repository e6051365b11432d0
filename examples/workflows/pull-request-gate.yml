# Fails a pull request whose model is slower, or gives other answers. Copy this file to
# .github/workflows/, change the paths of the model and the samples, and set the repository
# variable ETPROF_URL.
name: Model gate

on:
  pull_request:
    paths:
      - models/**

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
          lfs: true
      - uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install etprof
        env:
          ETPROF_URL: ${{ vars.ETPROF_URL }} # a wheel's address, or git+https://...
        run: pip install "etprof @ $ETPROF_URL"
      # Both models run on this one machine, in turns, so its speed and its neighbours cancel out.
      - name: Compare the models
        run: >-
          etprof compare old/models/model.pte new/models/model.pte --inputs new/models/samples
          --fail-above 10 --device host --format markdown >> "$GITHUB_STEP_SUMMARY"

# Judges the newest release of an app every night, from its users' uploads. Copy this file to
# .github/workflows/, and set the four repository variables that it names. The role needs to read
# the uploads, and to read, write and delete below parquet/.
name: Nightly verdict on the newest release

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  id-token: write

# One export at a time may write to a folder.
concurrency: etprof-export

jobs:
  verdict:
    runs-on: ubuntu-latest
    env:
      BUCKET: s3://${{ vars.TRACE_BUCKET }}
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install etprof
        env:
          ETPROF_URL: ${{ vars.ETPROF_URL }} # a wheel's address, or git+https://...
        run: pip install "etprof[fleet] @ $ETPROF_URL"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Add the new uploads to the export
        run: etprof export "$BUCKET/uploads" -o "$BUCKET/parquet"
      - name: Write the page
        run: etprof fleet "$BUCKET/parquet" --after newest --since 28d -o release.html
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release.html
      # A release that few people have yet cannot be judged, which is no reason to wake anyone.
      - name: Judge the release
        run: >-
          etprof fleet "$BUCKET/parquet" --after newest --since 28d --fail-above 10 --pass-unclear
          --format markdown >> "$GITHUB_STEP_SUMMARY"

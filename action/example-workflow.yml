# Copy this to .github/workflows/. It expects commfault's source in tools/commfault, as a submodule.
# comment-workflow.yml posts its report on the pull request.
name: commfault
on: pull_request

permissions:
  actions: read # the upload to code scanning needs it in a private repository
  contents: read
  security-events: write

jobs:
  leaks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
          fetch-depth: 2 # the merge commit and its parents
      - name: Write the diff
        run: git diff HEAD^1 HEAD >change.diff
      - name: Build the program, with -g
        run: |
          sudo apt-get update
          sudo apt-get install -y gcc make libopenmpi-dev openmpi-bin
          make CFLAGS=-g
      - uses: ./tools/commfault/action
        with:
          campaign: ci/campaign.yaml
          baseline: ci/baseline.json
          diff: change.diff
          token: ""
      - if: always() && hashFiles('commfault-out/report.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: commfault-out/report.sarif

# Copy this to .github/workflows/, beside the workflow that is named "commfault". It posts that one's
# report, also for a pull request from a fork, whose own token cannot write.
#
# Its token can write, so it must never run the pull request's code. It checks out the default branch,
# and takes nothing but the report's text from the other run.
name: commfault comment
on:
  workflow_run:
    workflows: [commfault]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
          persist-credentials: false
      - uses: actions/download-artifact@v4
        continue-on-error: true # the build may have failed before there was a report
        with:
          name: commfault
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Comment
        run: python3 tools/commfault/action/comment.py # for Open MPI: contrib/commfault
        env:
          INPUT_FOLDER: ${{ runner.temp }}/report
          INPUT_NAME: commfault
          INPUT_TOKEN: ${{ github.token }}

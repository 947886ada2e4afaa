name: commfault
description: Runs a commfault campaign, and reports on the pull request what the change leaks.

inputs:
  campaign:
    description: The campaign file.
    required: true
  baseline:
    description: A baseline file, a report.json or an output folder. Only new and grown findings then fail.
    default: ""
  diff:
    description: A unified diff of the change. The report then says which of its lines ran.
    default: ""
  output:
    description: The output folder.
    default: commfault-out
  name:
    description: Names the artifact and the comment. Give each use in one workflow its own.
    default: commfault
  token:
    description: For the comment; it needs pull-requests write. Leave it empty for no comment.
    default: ${{ github.token }}

outputs:
  status:
    description: The campaign's exit status.
    value: ${{ steps.campaign.outputs.status }}

runs:
  using: composite
  steps:
    - name: Install commfault
      shell: bash
      run: |
        if ! command -v commfault >/dev/null; then
          "$GITHUB_ACTION_PATH/../dev" install "$RUNNER_TEMP/commfault"
          echo "$RUNNER_TEMP/commfault/bin" >>"$GITHUB_PATH"
        fi
    - name: Run the campaign
      id: campaign
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py"
      env:
        INPUT_CAMPAIGN: ${{ inputs.campaign }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
    - name: Upload the reports
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: |
          ${{ inputs.output }}/report.*
          ${{ inputs.output }}/junit.xml
          ${{ inputs.output }}/commfault-journal.jsonl
    - name: Pass on the verdict
      shell: bash
      run: exit "$STATUS"
      env:
        STATUS: ${{ steps.campaign.outputs.status }}

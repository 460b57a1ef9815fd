name: hsync check
description: Judge a Claude Code harness, project, plugin or marketplace for Windows, macOS and Linux

inputs:
  path:
    description: The folder to judge
    default: .
  base:
    description: >-
      Fail only for what was added since this revision. In a pull request it is by default the target branch, which needs a
      checkout with fetch-depth 0. Pass an empty string to judge everything.
    default: ${{ github.base_ref && format('refs/remotes/origin/{0}', github.base_ref) || '' }}
  target:
    description: The stock systems, with commas. Any of windows, darwin, linux and all
    default: all
  fail-on:
    description: The lowest severity that fails the step. By default that of hsync.toml, or else high
    default: ""
  sarif-file:
    description: Also write SARIF to this file
    default: ""
  receipt:
    description: With true, also require a receipt that stands against the roster in base
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: 1.26.x
        cache: false

    # The program is built from the revision of hsync that the workflow names.
    - name: Build hsync
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$RUNNER_TEMP/hsync-action/" ./cmd/hsync

    - name: Check
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        TARGET: ${{ inputs.target }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        RECEIPT: ${{ inputs.receipt }}
      run: |
        if [[ $RECEIPT != true && $RECEIPT != false ]]; then
          echo "::error::The input receipt takes true or false."
          exit 2
        fi
        hsync=$RUNNER_TEMP/hsync-action/hsync
        flags=("--target=$TARGET")
        [[ -z $BASE ]] || flags+=("--base=$BASE")
        [[ -z $FAIL_ON ]] || flags+=("--fail-on=$FAIL_ON")
        status=0
        check() {
          "$hsync" check "${flags[@]}" "--format=$1" -- "$FOLDER" || status=$?
          ((status <= 1)) || exit "$status"
        }
        check github
        check markdown >>"$GITHUB_STEP_SUMMARY"
        [[ -z $SARIF_FILE ]] || check sarif >"$SARIF_FILE"
        [[ $RECEIPT == false ]] || "$hsync" receipt verify "--base=$BASE" -- "$FOLDER" || status=$?
        exit "$status"

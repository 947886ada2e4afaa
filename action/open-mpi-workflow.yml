# For Open MPI's own repository: builds a pull request and its base, and audits both. It expects
# commfault's source in contrib/commfault. comment-workflow.yml posts its report on the pull request.
name: commfault
on: pull_request

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive
          fetch-depth: 2 # the merge commit and its parents
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          submodules: recursive
      - name: Write the diff
        run: |
          git diff HEAD^1 HEAD >change.diff
          git diff HEAD HEAD^1 >reversed.diff
      - name: Install the tools
        run: |
          sudo apt-get update
          sudo apt-get install -y autoconf automake libtool flex gcc g++ make libevent-dev libhwloc-dev zlib1g-dev
          contrib/commfault/dev install "$RUNNER_TEMP/commfault"
          echo "$RUNNER_TEMP/commfault/bin" >>"$GITHUB_PATH"
      - name: Build both
        run: |
          build() (
            cd "$1"
            ./autogen.pl
            ./configure --prefix="$RUNNER_TEMP/$2" CFLAGS='-O1 -g' --with-pmix=internal --with-prrte=internal \
              --disable-mpi-fortran --disable-oshmem --disable-sphinx
            make -j "$(nproc)" install
          )
          build base base
          build . change
      - name: Audit the base
        run: |
          # Findings give 1. What gives 3 could not be judged in the base, and is not compared.
          # With the reversed diff, both audits fail the allocations of the same functions.
          commfault audit --mpirun "$RUNNER_TEMP/base/bin/mpirun" --source-root base --diff reversed.diff \
            -o base-audit || [ -e base-audit/report.json ]
          printf 'mode: audit\nmpirun: %s\n' "$RUNNER_TEMP/change/bin/mpirun" >audit.yaml
      - uses: ./contrib/commfault/action
        with:
          campaign: audit.yaml
          baseline: base-audit/report.json
          diff: change.diff
          token: ""

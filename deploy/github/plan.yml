# Plans each pull request through trueplan, and comments with what the rules did.
#
# Copy this to .github/workflows/ in a Terraform repository, add your cloud's login before "Plan",
# and set two repository or organisation variables:
#   TRUEPLAN_GIT   the URL of your copy of trueplan's repository
#   TRUEPLAN_REV   the full hash of the commit to build
name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency: plan-${{ github.ref }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    env:
      TF_IN_AUTOMATION: "1"
      TF_INPUT: "0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: hashicorp/setup-terraform@v4
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false

      - id: cache
        uses: actions/cache@v6
        with:
          path: ~/trueplan
          key: trueplan-${{ runner.os }}-${{ runner.arch }}-${{ vars.TRUEPLAN_REV }}

      - name: Build trueplan
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          TRUEPLAN_GIT: ${{ vars.TRUEPLAN_GIT }}
          TRUEPLAN_REV: ${{ vars.TRUEPLAN_REV }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --root ~/trueplan \
            --git "${TRUEPLAN_GIT:?}" --rev "${TRUEPLAN_REV:?}" trueplan

      - name: Set up trueplan
        run: |
          echo ~/trueplan/bin >>"$GITHUB_PATH"
          echo "TRUEPLAN_LOG=$RUNNER_TEMP/rewrites.jsonl" >>"$GITHUB_ENV"

      - name: Initialise
        run: trueplan run -- terraform init

      - name: Plan
        id: plan
        run: trueplan run --strict -- terraform plan -out=tfplan

      # Also after a failed plan, which may be a `deny`.
      - name: Report
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
          OUTCOME: ${{ steps.plan.outcome }}
          FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          trueplan log --format markdown >"$RUNNER_TEMP/report.md"
          cat "$RUNNER_TEMP/report.md" >>"$GITHUB_STEP_SUMMARY"
          # A fork's token may not comment.
          if [[ $FROM_FORK == false && (-s $TRUEPLAN_LOG || $OUTCOME != success) ]]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/report.md"
          fi

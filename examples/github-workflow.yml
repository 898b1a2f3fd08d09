# Copy to .github/workflows/evbench.yml in a plugin's repository, and set the repository variable
# EVBENCH to what pip should install: a git URL pinned to a commit, or a wheel.
name: evbench

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          # This checks out the pull request merged into its target, which is the first parent.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        env:
          EVBENCH: ${{ vars.EVBENCH }}
        run: |
          pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu
          pip install "${EVBENCH:?set the repository variable EVBENCH}" .
      - name: Compare with the target branch
        shell: bash  # named, so that the step fails when the left side of the pipe does
        run: evbench compare --revisions HEAD^1 HEAD ci --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

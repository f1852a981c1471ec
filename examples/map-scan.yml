# A GitHub Actions workflow. It fails a pull request that adds a HIGH or CRITICAL action or makes one
# worse, and puts the report in the run's summary. It runs none of the project's code.
name: What can the agents break?
on: pull_request
permissions:
  contents: read
jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { ref: "${{ github.event.pull_request.base.sha }}", path: base, persist-credentials: false }
      - uses: actions/checkout@v5
        with: { path: head, persist-credentials: false }
      # EP_GIT_URL is a repository variable with the URL of ep's Git repository.
      - run: cargo install --locked --debug --git "$EP_GIT_URL" ep-cli
        env: { EP_GIT_URL: "${{ vars.EP_GIT_URL }}" }
      - run: ep map scan base --json > baseline.json
      - run: ep map scan head --baseline baseline.json --fail-on high --share - >> "$GITHUB_STEP_SUMMARY"

name: Watch

on:
  schedule:
    # Off the hour, when scheduled runs are most often late or dropped.
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: watch
  cancel-in-progress: false

env:
  BRANCH: probe/snapshots

jobs:
  probe:
    name: Read the current releases
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      site: ${{ steps.site.outcome == 'success' }}
      proposal: ${{ steps.reports.outcome == 'success' && steps.probe.outputs.proposal != '' }}
      default-branch: ${{ github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # brings the pull request's branch
          persist-credentials: false
      - id: probe
        uses: ./ # zizmor: ignore[self-repository] the checkout above is this commit, untouched
        with:
          fail-on-drift: false
          update-snapshots: true
          branch: ${{ env.BRANCH }}
      # A package that could not be checked fails the job, but the rest are still published.
      - id: reports
        if: ${{ !cancelled() && steps.probe.outputs.folder != '' }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: reports
          path: ${{ steps.probe.outputs.folder }}
          overwrite: true
      - id: feed
        name: Build the feed
        if: ${{ !cancelled() && steps.probe.outputs.proposal != '' }}
        env:
          PROBE: ${{ steps.probe.outputs.probe }}
          CHECKED: ${{ steps.probe.outputs.json }}
          PAGES_URL: ${{ vars.PAGES_URL }}
        run: |
          usual="https://$GITHUB_REPOSITORY_OWNER.github.io/${GITHUB_REPOSITORY#*/}/"
          "$PROBE" feed --out site --checked "$CHECKED" --base-url "${PAGES_URL:-$usual}"
      - id: site
        if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: site

  deploy:
    name: Publish the feed
    needs: probe
    if: ${{ !cancelled() && needs.probe.outputs.site == 'true' && needs.probe.outputs.default-branch == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write # to deploy
      id-token: write # to show Pages which run is deploying
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0

  propose:
    name: Propose the new snapshots
    needs: probe
    if: ${{ !cancelled() && needs.probe.outputs.proposal == 'true' && needs.probe.outputs.default-branch == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to push the branch
      pull-requests: write # to open, update or close the pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: python
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - id: install
        name: Install probe
        env:
          PYTHON: ${{ steps.python.outputs.python-path }}
        run: bash .github/install.sh
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: reports
          path: ${{ runner.temp }}/reports
      - name: Open or update the pull request
        env:
          PROBE: ${{ steps.install.outputs.probe }}
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          "$PROBE" action propose "$RUNNER_TEMP/reports" --base "$GITHUB_REF_NAME" --branch "$BRANCH"

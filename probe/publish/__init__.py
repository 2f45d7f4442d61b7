"""`feed`: the snapshots as a JSON feed and a web page."""

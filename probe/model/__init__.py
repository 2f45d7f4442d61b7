"""Facts, readings, releases and changes: data only."""

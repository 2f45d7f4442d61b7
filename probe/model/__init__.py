"""Facts, readings and releases: the data that every feature shares."""

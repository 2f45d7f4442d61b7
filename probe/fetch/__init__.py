"""The index client, the cache, and a wheel as a read-only source tree."""

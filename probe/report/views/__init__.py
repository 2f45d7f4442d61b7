"""One module for each type of result. Each registers itself with `blocks.view`."""

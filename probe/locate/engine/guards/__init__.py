"""Code that may change a value after it is written."""

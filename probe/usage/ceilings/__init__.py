"""The most model calls that one run can make."""

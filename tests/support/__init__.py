"""What tests build and serve."""

"""A result's view is registered with `blocks.view` by the module named like the result's own."""
